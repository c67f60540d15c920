/* From a stem and a range of versions to a table. */
#include "adapters/nccl/adapter.h"

#include <stdlib.h>

const char *table_name(const void *table)
{
    const char *name = *(const char *const *)table;
    return name ? name : "";
}

static size_t version_count(const struct plugreg_nccl_symbols *symbols)
{
    return symbols && symbols->stem ? (size_t)(symbols->newest - symbols->oldest) + 1 : 0;
}

/* With sprintf, spelling the symbols takes longer than looking them up. */
static char *put_number(char *end, int number)
{
    if (number >= 10)
        end = put_number(end, number / 10);
    *end = (char)('0' + number % 10);
    return end + 1;
}

struct plugreg_version *versions_list(const struct plugreg_nccl_symbols *first,
                                      const struct plugreg_nccl_symbols *second)
{
    const struct plugreg_nccl_symbols *ranges[] = {first, second};
    size_t count = version_count(first) + version_count(second), text_size = 0;
    for (size_t i = 0; i < 2; i++)
        if (version_count(ranges[i]))
            text_size +=
                version_count(ranges[i]) * (strlen(ranges[i]->stem) + sizeof "_v2147483647");
    struct plugreg_version *list = malloc((count + 1) * sizeof *list + text_size);
    if (!list)
        return NULL;
    struct plugreg_version *entry = list;
    char *text = (char *)&list[count + 1];
    for (size_t i = 0; i < 2; i++) {
        for (size_t age = 0; age < version_count(ranges[i]); age++) {
            int number = ranges[i]->newest - (int)age;
            *entry++ = (struct plugreg_version){text, number};
            text = put_number(stpcpy(stpcpy(text, ranges[i]->stem), "_v"), number);
            *text++ = '\0';
        }
    }
    *entry = (struct plugreg_version){NULL, 0};
    return list;
}

struct plugreg_nccl_table table_of(struct plugreg_export found)
{
    if (!found.table)
        return (struct plugreg_nccl_table){NULL, "", "", 0};
    return (struct plugreg_nccl_table){found.table, table_name(found.table), found.version->symbol,
                                       found.version->number};
}
