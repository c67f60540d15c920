#include "adapters/opencl/layers.h"

#include "adapters/opencl/dispatch.h"
#include "adapters/opencl/start.h"

#include <stdlib.h>
#include <string.h>

typedef cl_int layer_info(cl_uint key, size_t room, void *value, size_t *size);
typedef cl_int layer_init(cl_uint slots, const struct table *below, cl_uint *own_slots,
                          const struct table **own);
typedef cl_int layer_init_with_properties(cl_uint slots, const struct table *below,
                                          cl_uint *own_slots, const struct table **own,
                                          const cl_ulong *properties);
typedef cl_int layer_deinit(void);

/* Never freed: a call may be passing through it at any time. */
struct layer {
    struct table table; /* its own functions, and those from below in the gaps */
    const struct layer *below;
    const struct plugreg_library *library;
    layer_deinit *deinit;
};

/* The list admits one layer at a time. */
static const struct layer *outermost;

static const struct layer *outermost_layer(void)
{
    return FOLLOW(outermost);
}

static const struct table *table_below(const struct layer *layer)
{
    return layer->below ? &layer->below->table : &routes;
}

#define FUNCTION(type, library, name) AS(__typeof__(type) *, plugreg_library_symbol(library, name))

static enum plugreg_status check_version(const struct plugreg_library *library, char **why)
{
    layer_info *info = FUNCTION(layer_info, library, "clGetLayerInfo");
    if (!info)
        return plugreg_fail(why, PLUGREG_MISSING_SYMBOL, "the library has no clGetLayerInfo");
    cl_uint version = 0;
    if (info(CL_LAYER_API_VERSION, sizeof version, &version, NULL) ||
        version != CL_LAYER_API_VERSION_100)
        return plugreg_fail(why, PLUGREG_WRONG_VERSION,
                            "the layer's interface version is %u, and only %d is known", version,
                            CL_LAYER_API_VERSION_100);
    return PLUGREG_OK;
}

static void merge_tables(struct layer *layer, const struct table *own, size_t own_slots)
{
    void *slots[TABLE_SLOTS] = {0}, *below[TABLE_SLOTS];
    if (own)
        memcpy(slots, own, (own_slots < TABLE_SLOTS ? own_slots : TABLE_SLOTS) * sizeof *slots);
    memcpy(below, table_below(layer), sizeof below);
    for (size_t i = 0; i < TABLE_SLOTS; i++)
        slots[i] = slots[i] ? slots[i] : below[i];
    memcpy(&layer->table, slots, sizeof slots);
}

/* A layer that is started the old way cleans up by itself; the new way promises it a deinit. */
static enum plugreg_status initialise(struct layer *layer, bool legacy, char **why)
{
    layer_init *old_init = FUNCTION(layer_init, layer->library, "clInitLayer");
    layer_init_with_properties *new_init =
        FUNCTION(layer_init_with_properties, layer->library, "clInitLayerWithProperties");
    const struct table *own = NULL;
    cl_uint own_slots = 0;
    cl_int error;
    if (old_init && (legacy || !new_init))
        error = old_init(TABLE_SLOTS, table_below(layer), &own_slots, &own);
    else if (new_init)
        error = new_init(TABLE_SLOTS, table_below(layer), &own_slots, &own, NULL);
    else
        return plugreg_fail(why, PLUGREG_MISSING_SYMBOL,
                            "the library has neither clInitLayerWithProperties nor clInitLayer");
    if (error)
        return plugreg_fail(why, PLUGREG_INIT_FAILED, "the layer failed to start, with error %d",
                            error);
    if (new_init && !legacy)
        layer->deinit = FUNCTION(layer_deinit, layer->library, "clDeinitLayer");
    merge_tables(layer, own, own_slots);
    return PLUGREG_OK;
}

enum plugreg_status layer_admit(void *user, struct plugreg_library *library,
                                struct plugreg_admission *admission, char **why)
{
    const struct loader *loader = user;
    enum plugreg_status status = check_version(library, why);
    if (!status)
        status = plugreg_admission_yield(admission, NULL, NULL, why);
    if (status)
        return status;
    /* A fill that met a shortage is repeated, with the layers that it started still running. */
    for (const struct layer *layer = outermost_layer(); layer; layer = layer->below)
        if (layer->library == library)
            return PLUGREG_OK;

    struct layer *layer = malloc(sizeof *layer);
    if (!layer)
        return PLUGREG_NO_MEMORY;
    *layer = (struct layer){.below = outermost_layer(), .library = library};
    status = initialise(layer, loader->settings.legacy_termination, why);
    if (status) {
        free(layer);
        return status;
    }
    plugreg_library_retain(library);
    PUBLISH(outermost, layer);
    dispatch_through(&layer->table);
    return PLUGREG_OK;
}

/* At exit, after the program's own handlers. Later calls still work, without the ended layers. */
__attribute__((destructor)) static void end_layers(void)
{
    for (const struct layer *layer = outermost_layer(); layer; layer = layer->below) {
        if (layer->deinit) {
            dispatch_through(table_below(layer));
            layer->deinit();
        }
    }
}
