/* A layer that adds "+old" or "+new" to a platform's name, by how it was started. */
#include "adapters/opencl/api.h"

#include <stdio.h>
#include <string.h>

static const struct table *below;
static const char *mark;

static cl_int get_info(cl_platform_id id, cl_platform_info key, size_t room, void *value,
                       size_t *size)
{
    cl_int error = below->clGetPlatformInfo(id, key, room, value, size);
    if (!error && value && key == CL_PLATFORM_NAME)
        strncat(value, mark, room - strlen(value) - 1);
    return error;
}

cl_int clGetLayerInfo(cl_uint key, size_t room, void *value, size_t *size)
{
    (void)key, (void)room, (void)size;
    *(cl_uint *)value = CL_LAYER_API_VERSION_100;
    return CL_SUCCESS;
}

static cl_int start(const char *how, cl_uint slots, const struct table *target, cl_uint *own_slots,
                    const struct table **own)
{
    /* Shorter than the loader's, and with a gap. */
    static struct table table = {.clGetPlatformInfo = get_info};
    memset(&table.clGetDeviceIDs, 0xff, sizeof table.clGetDeviceIDs);
    below = target;
    mark = how;
    *own_slots = 2;
    *own = &table;
    /* A layer may ask through either door while it starts. */
    cl_uint inner, outer;
    if (slots != TABLE_SLOTS || below->clGetPlatformIDs(0, NULL, &inner) ||
        clGetPlatformIDs(0, NULL, &outer))
        return CL_INVALID_VALUE;
    return CL_SUCCESS;
}

#ifdef OLD_INIT
cl_int clInitLayer(cl_uint num_entries, const struct table *target_dispatch,
                   cl_uint *num_entries_ret, const struct table **layer_dispatch_ret)
{
    return start("+old", num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}
#endif

#ifdef NEW_INIT
cl_int clInitLayerWithProperties(cl_uint slots, const struct table *target, cl_uint *own_slots,
                                 const struct table **own, const cl_ulong *properties)
{
    (void)properties;
    return start("+new", slots, target, own_slots, own);
}

cl_int clDeinitLayer(void)
{
    puts("the layer ended");
    return CL_SUCCESS;
}
#endif
