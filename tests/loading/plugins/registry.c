/* A dependency that keeps pointers into its plugins, as UCX does with its modules. */
static const int *numbers[16];
static int count;

int registry_add(const int *number)
{
    numbers[count++] = number;
    return 0;
}

int registry_sum(void)
{
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum += *numbers[i];
    return sum;
}

int namesake(const int *number) __asm__("listen");
int namesake(const int *number)
{
    return registry_add(number);
}
