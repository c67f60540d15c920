#include "tests/params/plugins/versioned.h"

#include <stdlib.h>

int64_t versioned_depth(void)
{
    return v_depth();
}

const char *versioned_name(void)
{
    return v_name();
}

__attribute__((constructor)) static void greet(void)
{
    if (getenv("T_GREET"))
        puts("hello");
}

__attribute__((destructor)) static void read_late(void)
{
    if (getenv("T_READ_LATE"))
        printf("late %s\n", v_name());
}
