/*
 * Any bytes as a settings file; and any bytes as a value, which must survive being written to one.
 */
#include "registry/params/conf.h"

#include <stdlib.h>

static struct conf parse(struct pool *pool, const void *bytes, size_t size)
{
    struct conf conf = {.path = "fuzz", .prefix = "T_", .first_wins = size % 2};
    char *text = pool_alloc(pool, size + 1);
    conf_parse(&conf, pool, memcpy(text, bytes, size), size);
    return conf;
}

static void check_round_trip(struct pool *pool, const char *value)
{
    char *line;
    size_t size;
    FILE *stream = open_memstream(&line, &size);
    plugreg_setting_print("T_A", value, stream);
    fclose(stream);
    struct conf conf = parse(pool, line, size);
    const struct conf_setting *setting = conf_find(&conf, "T_A");
    if (!setting || setting->refusal || setting->next || strcmp(setting->text, value) != 0)
        abort();
    free(line);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct pool *pool = pool_create();
    struct conf conf = parse(pool, bytes, size);
    for (const struct conf_setting *setting = conf.settings; setting; setting = setting->next)
        if ((conf_find(&conf, setting->name.text) == setting) == setting->lost)
            abort();
    char *value = strndup((const char *)bytes, size);
    check_round_trip(pool, value);
    free(value);
    pool_free(pool);
    return 0;
}
