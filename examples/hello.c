#include <plugreg/plugreg.h>
#include <stdlib.h>

struct codec {
    const char *(*name)(void);
};
static const struct plugreg_symbol symbols[] = {PLUGREG_SYMBOL(struct codec, name, "codec_name"),
                                                PLUGREG_SYMBOLS_END};

int main(int argc, char **argv)
{
    struct plugreg *registry;
    struct plugreg_slot *slot;
    struct plugreg_slot_spec spec = {.size = sizeof spec, .name = "codec", .live = true};
    spec.symbols = symbols;
    spec.table_size = sizeof(struct codec);
    if (plugreg_create(NULL, &registry, NULL) || plugreg_slot_create(registry, &spec, &slot, NULL))
        return EXIT_FAILURE;

    for (int i = 1; i < argc; i++) {
        plugreg_slot_load(slot, argv[i], NULL); /* a failure is logged, and changes nothing */

        struct plugreg_guard guard = plugreg_read_begin(); /* on any thread, with no lock */
        const struct codec *codec = plugreg_slot_table(slot, guard);
        printf("serving: %s\n", codec ? codec->name() : "nothing");
        plugreg_read_end(guard);
    }
    plugreg_destroy(registry);
    return EXIT_SUCCESS;
}
