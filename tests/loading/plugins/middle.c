#include <plugreg/detail/base.h>

#include <dlfcn.h>

int base_value(void);

int middle_value(void)
{
    return base_value() + 10;
}

const void *here(void)
{
    return plugreg_here();
}

/* Not a tail call, which would search as our caller does. */
void open_later(const char *name, void **handle)
{
    *handle = dlopen(name, RTLD_NOW);
}
