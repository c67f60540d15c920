/*
 * clGetPlatformIDs. It does so little that a read section would be a third of its cost, so it
 * answers from a copy of the ids, under a sequence lock.
 */
#include "adapters/opencl/dispatch.h"
#include "adapters/opencl/platforms.h"
#include "atomics/sequence.h"

#include <plugreg/adapter.h>

#define COPIED_MAX 64
/* Written under the writer lock. */
static struct {
    _Alignas(64) ck_sequence_t sequence;
    const struct plugreg_vendors *list; /* NULL before the first copy */
    uint64_t serial;
    cl_uint count; /* an empty list is not copied */
    cl_platform_id ids[COPIED_MAX];
} copy;

static cl_platform_id id_at(const struct plugreg_vendor_view *view, size_t index)
{
    return ((const struct platform *)view->data[index])->shown.id;
}

static void renew_copy(const struct plugreg_vendor_view *view, uint64_t serial)
{
    if (!view->count || view->count > COPIED_MAX || SEQUENCE_LOAD(copy.serial) >= serial)
        return;
    plugreg_lock();
    if (copy.serial < serial) {
        ck_sequence_write_begin(&copy.sequence);
        for (size_t i = 0; i < view->count; i++)
            SEQUENCE_STORE(copy.ids[i], id_at(view, i));
        SEQUENCE_STORE(copy.count, (cl_uint)view->count);
        SEQUENCE_STORE(copy.serial, serial);
        PUBLISH(copy.list, loader_get()->lists.platforms);
        ck_sequence_write_end(&copy.sequence);
    }
    plugreg_unlock();
}

__attribute__((noinline)) static cl_int read_list(cl_uint room, cl_platform_id *ids, cl_uint *count)
{
    const struct loader *loader = loader_get();
    uint64_t serial = loader ? plugreg_vendors_serial(loader->lists.platforms) : 0;
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_vendor_view *view = platforms_read(guard);
    size_t listed = view->count;
    for (size_t i = 0; ids && i < room && i < listed; i++)
        ids[i] = id_at(view, i);
    renew_copy(view, serial);
    plugreg_read_end(guard);
    if (count)
        *count = (cl_uint)listed;
    return listed ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

cl_int route_clGetPlatformIDs(cl_uint room, cl_platform_id *ids, cl_uint *count)
{
    if (!PLUGREG_LIKELY_(ids ? room : count != NULL))
        return CL_INVALID_VALUE;
    unsigned version = sequence_read_begin(&copy.sequence);
    const struct plugreg_vendors *list = FOLLOW(copy.list);
    if (!PLUGREG_LIKELY_(list && SEQUENCE_LOAD(copy.serial) == plugreg_vendors_serial(list)))
        return read_list(room, ids, count);
    cl_uint listed = SEQUENCE_LOAD(copy.count);
    if (ids) {
        size_t i = 0, wanted = room < listed ? room : listed;
        do
            ids[i] = SEQUENCE_LOAD(copy.ids[i]);
        while (++i < wanted);
    }
    if (!PLUGREG_LIKELY_(!ck_sequence_read_retry(&copy.sequence, version)))
        return read_list(room, ids, count);
    if (count)
        *count = listed;
    return CL_SUCCESS;
}
