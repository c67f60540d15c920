/* Any text, as any type: what is accepted prints as a text that gives the same value again. */
#include "registry/params/values.h"

#include <stdlib.h>

static bool is_same(enum plugreg_param_type type, union plugreg_value a, union plugreg_value b)
{
    if (type == PLUGREG_TYPE_STRING)
        return !strcmp(a.string, b.string);
    if (type != PLUGREG_TYPE_LIST)
        return a.natural == b.natural;
    bool same = a.list->count == b.list->count && a.list->exclude == b.list->exclude &&
                a.list->exact == b.list->exact;
    for (size_t i = 0; same && i < a.list->count; i++)
        same = !strcmp(a.list->items[i].text, b.list->items[i].text) &&
               a.list->items[i].port == b.list->items[i].port;
    return same;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static struct choice choices[] = {{"RDMA", {0}}, {"sendrecv", {1}}};
    char *text = strndup((const char *)bytes, size);
    struct pool *pool = pool_create();
    for (enum plugreg_param_type type = PLUGREG_TYPE_INT; type <= PLUGREG_TYPE_LIST; type++) {
        struct domain domain = {
            .type = type, .choices = choices, .choice_count = type_is_text(type) ? 0 : 2};
        union plugreg_value value, again;
        if (value_parse(pool, &domain, text, &value))
            continue;
        const char *printed = value_print(pool, &domain, value);
        if (!printed || value_parse(pool, &domain, printed, &again) || !is_same(type, value, again))
            abort();
    }
    pool_free(pool);
    free(text);
    return 0;
}
