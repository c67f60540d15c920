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
    uint64_t serial; /* the list's; 0 before the first copy */
    size_t count;
    cl_platform_id ids[COPIED_MAX];
} copy;

static cl_platform_id id_at(const struct plugreg_vendor_view *view, size_t index)
{
    return ((const struct platform *)view->data[index])->shown.id;
}

static void renew_copy(const struct plugreg_vendor_view *view, uint64_t serial)
{
    if (view->count > COPIED_MAX || SEQUENCE_LOAD(copy.serial) >= serial)
        return;
    plugreg_lock();
    if (copy.serial < serial) {
        ck_sequence_write_begin(&copy.sequence);
        for (size_t i = 0; i < view->count; i++)
            SEQUENCE_STORE(copy.ids[i], id_at(view, i));
        SEQUENCE_STORE(copy.count, view->count);
        SEQUENCE_STORE(copy.serial, serial);
        ck_sequence_write_end(&copy.sequence);
    }
    plugreg_unlock();
}

static cl_int answer(size_t listed, cl_uint *count)
{
    if (count)
        *count = (cl_uint)listed;
    return PLUGREG_LIKELY_(listed) ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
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
    return answer(listed, count);
}

cl_int route_clGetPlatformIDs(cl_uint room, cl_platform_id *ids, cl_uint *count)
{
    if (!PLUGREG_LIKELY_(ids ? room : count != NULL))
        return CL_INVALID_VALUE;
    unsigned version = sequence_read_begin(&copy.sequence);
    uint64_t serial = SEQUENCE_LOAD(copy.serial);
    if (!PLUGREG_LIKELY_(serial && serial == plugreg_vendors_serial(loader_get()->lists.platforms)))
        return read_list(room, ids, count);
    size_t listed = SEQUENCE_LOAD(copy.count), wanted = room < listed ? room : listed;
    for (size_t i = 0; ids && i < wanted; i++)
        ids[i] = SEQUENCE_LOAD(copy.ids[i]);
    if (!PLUGREG_LIKELY_(!ck_sequence_read_retry(&copy.sequence, version)))
        return read_list(room, ids, count);
    return answer(listed, count);
}
