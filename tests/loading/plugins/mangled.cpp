// It was meant to export these for C, and to call base_value from C.
#ifdef CALLS_BASE
int base_value();
#endif

int value()
{
#ifdef CALLS_BASE
    return base_value();
#else
    return 1;
#endif
}

namespace vendor
{
int table_v2()
{
    return 2;
}
} // namespace vendor
