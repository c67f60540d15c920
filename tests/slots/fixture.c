#include "tests/slots/fixture.h"

struct plugreg *registry;

int registry_setup(void **state)
{
    (void)state;
    struct plugreg_options options = {sizeof options, log_capture(PLUGREG_LOG_DEFAULT)};
    return (int)plugreg_create(&options, &registry, NULL);
}

int registry_teardown(void **state)
{
    (void)state;
    plugreg_destroy(registry);
    registry = NULL;
    return 0;
}

struct plugreg_slot_spec codec_spec(struct plugreg_slot_spec spec)
{
    static const struct plugreg_symbol symbols[] = {
        PLUGREG_SYMBOL(struct codec, encode, "codec_encode"),
        PLUGREG_OPTIONAL_SYMBOL(struct codec, flush, "codec_flush"),
        PLUGREG_SYMBOL(struct codec, id, "codec_id"),
        PLUGREG_SYMBOLS_END,
    };
    spec.size = sizeof spec;
    spec.table_size = sizeof(struct codec);
    if (!spec.name)
        spec.name = "codec";
    if (!spec.symbols && !spec.versions)
        spec.symbols = symbols;
    return spec;
}

struct plugreg_slot *make_slot(struct plugreg_slot_spec spec)
{
    spec = codec_spec(spec);
    struct plugreg_slot *slot;
    assert_ok(plugreg_slot_create(registry, &spec, &slot, &last_why));
    return slot;
}

int serving(const struct plugreg_slot *slot)
{
    struct plugreg_guard guard = plugreg_read_begin();
    const struct codec *codec = plugreg_slot_table(slot, guard);
    int id = codec ? codec->encode(0) : 0;
    plugreg_read_end(guard);
    return id;
}

static const int builtin_id = 9;

static int builtin_encode(int value)
{
    return value + builtin_id;
}

const struct plugreg_builtin codec_builtins[] = {
    {"plain", &(const struct codec){builtin_encode, NULL, &builtin_id}},
    {0},
};

const char *listing(void)
{
    const struct plugreg_item *items;
    assert_ok(plugreg_list(registry, &items, &last_why));
    const char *path = scratch("listing");
    FILE *file = fopen(path, "we");
    plugreg_list_print(items, file);
    fclose(file);
    plugreg_list_free(items);
    return read_bytes(path, NULL);
}
