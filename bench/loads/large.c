/* A plugin of 35 MB, all of which is used. */
const char tables[35 * 1000 * 1000] = {1};

int use_all(void)
{
    int sum = 0;
    for (unsigned long i = 0; i < sizeof tables; i += 4096)
        sum += ((const volatile char *)tables)[i];
    return sum;
}
