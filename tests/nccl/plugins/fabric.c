/* What a plugin depends on. */
int fabric_devices(void)
{
    return 1;
}
