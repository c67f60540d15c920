/* The end of a chain of dependencies: top needs middle, which needs this. */
int base_value(void)
{
    return 7;
}
