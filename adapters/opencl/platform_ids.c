/*
 * clGetPlatformIDs. It does so little that a read section would be a third of its cost, so it
 * answers from a copy of the ids, under a sequence lock whose count is the list's serial.
 */
#include "adapters/opencl/dispatch.h"
#include "adapters/opencl/platforms.h"

#define COPIED_MAX 64
#define BEING_WRITTEN UINT64_MAX

/* Each store is a release and each load an acquire: who sees a new id sees the serial change. */
static struct {
    _Alignas(64) uint64_t serial; /* 0 before the first copy */
    size_t count;
    cl_platform_id ids[COPIED_MAX];
} copy;

#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define STORE(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)

static cl_platform_id id_at(const struct plugreg_vendor_view *view, size_t index)
{
    return ((const struct platform *)view->data[index])->shown.id;
}

/* Nobody waits: while one thread writes the copy, the others read the list. */
static void renew_copy(const struct plugreg_vendor_view *view, uint64_t serial)
{
    uint64_t old = LOAD(copy.serial);
    if (view->count > COPIED_MAX || old >= serial ||
        !__atomic_compare_exchange_n(&copy.serial, &old, BEING_WRITTEN, false, __ATOMIC_ACQUIRE,
                                     __ATOMIC_RELAXED))
        return;
    for (size_t i = 0; i < view->count; i++)
        STORE(copy.ids[i], id_at(view, i));
    STORE(copy.count, view->count);
    STORE(copy.serial, serial);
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
    uint64_t serial = LOAD(copy.serial);
    if (!PLUGREG_LIKELY_(serial && serial == plugreg_vendors_serial(loader_get()->lists.platforms)))
        return read_list(room, ids, count);
    size_t listed = LOAD(copy.count), wanted = room < listed ? room : listed;
    for (size_t i = 0; ids && i < wanted; i++)
        ids[i] = LOAD(copy.ids[i]);
    if (!PLUGREG_LIKELY_(LOAD(copy.serial) == serial))
        return read_list(room, ids, count);
    return answer(listed, count);
}
