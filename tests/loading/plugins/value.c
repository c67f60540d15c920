/* A plugin that leaves nothing behind. */
#include <stdbool.h>

void loading_hook(bool opening) __attribute__((weak));

const int value_data = VALUE;

int value(void)
{
    return VALUE;
}

/* Starts at 1 in each new image. */
int count_calls(void)
{
    static int calls;
    return ++calls;
}

__attribute__((constructor)) static void opened(void)
{
    if (loading_hook)
        loading_hook(true);
}

__attribute__((destructor)) static void closed(void)
{
    if (loading_hook)
        loading_hook(false);
}
