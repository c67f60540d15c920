/* Memory that lasts until the command ends. */
#include "cli/cli.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* So that a leak checker can tell these from what was lost. */
static struct kept {
    struct kept *next;
    void *block;
} * kept;

void *cli_keep(void *block)
{
    struct kept *entry = block ? malloc(sizeof *entry) : NULL;
    if (!entry) {
        cli_complain(plugreg_status_text(PLUGREG_NO_MEMORY));
        exit(ANSWER_NO);
    }
    *entry = (struct kept){kept, block};
    kept = entry;
    return block;
}

void *cli_alloc(size_t count, size_t size)
{
    return cli_keep(calloc(count ? count : 1, size));
}

void *cli_grow(void *items, size_t count, size_t size)
{
    if (count & (count - 1))
        return items;
    void *larger = cli_alloc(2 * count, size);
    return count ? memcpy(larger, items, count * size) : larger;
}

char *cli_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return cli_keep(length < 0 ? NULL : text);
}

const char *cli_reason(enum plugreg_status status, char *why)
{
    return why ? cli_keep(why) : plugreg_status_text(status);
}
