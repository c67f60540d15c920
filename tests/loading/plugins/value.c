/* A plugin that leaves nothing behind. */
#include <stdbool.h>
#include <stdlib.h>

/* The test's hook comes by the environment, since to import it would keep this plugin mapped. */
static void report(bool opening)
{
    const char *address = getenv("LOADING_HOOK");
    if (address)
        ((void (*)(bool))strtoull(address, NULL, 16))(opening);
}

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
    report(true);
}

__attribute__((destructor)) static void closed(void)
{
    report(false);
}
