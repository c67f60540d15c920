/* The rules of NCCL 2.30, with RCCL's prefixes after NCCL's. */
#include <plugreg/nccl.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define KIND(lower, UPPER)                                \
    .name = (lower), .variable = "NCCL_" UPPER "_PLUGIN", \
    .prefixes = LIST("libnccl-" lower, "librccl-" lower)

/* NCCL calls these kinds' init and finalize under a mutex, and their plugins may rely on that. */
#define TRANSPORT (PLUGREG_NCCL_LIST | PLUGREG_NCCL_SERIAL)

static const struct plugreg_nccl_kind default_kinds[] = {
    {
        KIND("net", "NET"),
        .choice_variable = "NCCL_NET",
        .keep_variable = "NCCL_NET_PLUGIN_REF_COUNT",
        .symbols = {"ncclNetPlugin", 12, 6},
        .companion_symbols = {"ncclCollNetPlugin", 12, 6},
        /* NCCL converts a net plugin's table into static storage, which has room for one. */
        .rules = TRANSPORT | PLUGREG_NCCL_REQUIRED | PLUGREG_NCCL_ONE_EXTERNAL,
    },
    {
        KIND("gin", "GIN"),
        .keep_variable = "NCCL_GIN_PLUGIN_REF_COUNT",
        .symbols = {"ncclGinPlugin", 14, 13},
        .lenders = LIST("net"),
        .rules = TRANSPORT | PLUGREG_NCCL_ALWAYS_BORROW,
    },
    {
        KIND("rma", "RMA"),
        .keep_variable = "NCCL_RMA_PLUGIN_REF_COUNT",
        .symbols = {"ncclRmaPlugin", 14, 13},
        .other_symbols = {"ncclGinPlugin", 13, 13},
        .lenders = LIST("gin", "net"),
        .rules = TRANSPORT | PLUGREG_NCCL_ALWAYS_BORROW,
    },
    {
        KIND("tuner", "TUNER"),
        .symbols = {"ncclTunerPlugin", 6, 2},
        .lenders = LIST("net"),
    },
    {
        KIND("profiler", "PROFILER"),
        .symbols = {"ncclProfiler", 6, 1},
        .lenders = LIST("net"),
    },
    {
        KIND("env", "ENV"),
        .symbols = {"ncclEnvPlugin", 2, 1},
        .rules = PLUGREG_NCCL_PLAIN_VARIABLE,
    },
};

const char *plugreg_nccl_default_kind_name(size_t index)
{
    return index < sizeof default_kinds / sizeof *default_kinds ? default_kinds[index].name : NULL;
}

bool plugreg_nccl_default_kind_n(const char *name, struct plugreg_nccl_kind *kind, size_t size)
{
    for (size_t i = 0; name && kind && plugreg_nccl_default_kind_name(i); i++) {
        if (strcmp(name, default_kinds[i].name) != 0)
            continue;
        memset(kind, 0, size);
        memcpy(kind, &default_kinds[i], size < sizeof *kind ? size : sizeof *kind);
        kind->size = size;
        return true;
    }
    return false;
}
