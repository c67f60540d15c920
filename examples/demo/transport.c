#include "examples/demo/codec_table.h"

#include <stdlib.h>

PLUGREG_PARAMS(demo, "DEMO_");
PLUGREG_PARAM_INT(demo, level, "LEVEL", 1, "How hard frames are compressed.", PLUGREG_RANGE(1, 9),
                  PLUGREG_LIVE);

struct frame {
    struct plugreg_plugin
        *maker; /* pinned: only it can decode the bytes, whatever serves by then */
    size_t size;
    char bytes[FRAME_MAX + FRAME_MAX / 8];
};

static struct plugreg *registry;
static struct plugreg_slot *slot;

static bool succeeded(enum plugreg_status status, char **why)
{
    if (status)
        fprintf(stderr, "transport: %s\n", *why ? *why : plugreg_status_text(status));
    free(*why);
    return !status;
}

static bool transport_open(void)
{
    static const struct plugreg_symbol symbols[] = {
        PLUGREG_SYMBOL(struct codec, name, "codec_name"),
        PLUGREG_SYMBOL(struct codec, encode, "codec_encode"),
        PLUGREG_SYMBOL(struct codec, decode, "codec_decode"),
        PLUGREG_SYMBOLS_END,
    };
    struct plugreg_slot_spec spec = {
        .size = sizeof spec,
        .name = "codec",
        .symbols = symbols,
        .table_size = sizeof(struct codec),
        .prefixes = (const char *[]){"libcodec-", NULL},
        .variable = "DEMO_CODEC",
        .candidates = (const char *[]){"zstd", "lz4", "zlib", NULL},
        .live = true,
    };
    char *why = NULL;
    enum plugreg_status status = plugreg_create(NULL, &registry, &why);
    if (!status)
        status = plugreg_params_attach(registry, &demo_params, &why);
    if (!status)
        status = plugreg_slot_create(registry, &spec, &slot, &why);
    if (!status)
        status = plugreg_slot_ensure(slot, &why);
    if (status)
        plugreg_destroy(registry);
    return succeeded(status, &why);
}

static bool transport_close(void)
{
    char *why = NULL;
    enum plugreg_status status = plugreg_drain(registry, 10000, &why);
    plugreg_destroy(registry);
    return succeeded(status, &why);
}

static struct frame *transport_send(const void *data, size_t size, int *level)
{
    struct frame *frame = malloc(sizeof *frame);
    if (!frame)
        return NULL;
    frame->maker = plugreg_slot_pin(slot);
    const struct codec *codec = plugreg_plugin_table(frame->maker);
    *level = (int)demo_level();
    frame->size = codec->encode(frame->bytes, sizeof frame->bytes, data, size, *level);
    return frame;
}

static size_t transport_receive(struct frame *frame, void *data, char name[static 16])
{
    const struct codec *codec = plugreg_plugin_table(frame->maker);
    size_t size = codec->decode(data, FRAME_MAX, frame->bytes, frame->size);
    snprintf(name, 16, "%s", codec->name());
    plugreg_plugin_unpin(frame->maker);
    free(frame);
    return size;
}

static bool transport_use_codec(const char *name)
{
    return plugreg_slot_load(slot, name, NULL) == PLUGREG_OK;
}

static bool transport_use_level(const char *level)
{
    char *why = NULL;
    return succeeded(plugreg_param_update(registry, "DEMO_LEVEL", level, &why), &why);
}

static struct call_cost transport_measure(void)
{
    return measure_calls(slot);
}

const struct transport demo_transport = {
    .open = transport_open,
    .close = transport_close,
    .send = transport_send,
    .receive = transport_receive,
    .use_codec = transport_use_codec,
    .use_level = transport_use_level,
    .measure = transport_measure,
};
