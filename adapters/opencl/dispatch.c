/* The exported functions, and the routes that differ only in their signatures. */
#include "adapters/opencl/dispatch.h"
#include "atomics/publish.h"

#include <plugreg/adapter.h>

#include "adapters/opencl/parameters.h"
#include "adapters/opencl/start.h"

/*
 * NULL while there is no layer and no vendor of cl_khr_icd 2, so that one test covers both and a
 * call jumps straight to its vendor.
 */
static const struct table *front;

/* Under the lock, so that it cannot come between the two steps of dispatch_expect_icd2. */
void dispatch_through(const struct table *table)
{
    plugreg_lock();
    PUBLISH(front, table);
    plugreg_unlock();
}

void dispatch_expect_icd2(void)
{
    plugreg_lock();
    if (!front)
        PUBLISH(front, &routes);
    plugreg_unlock();
}

static inline const struct table *front_table(void)
{
    return FOLLOW(front);
}

/* clang-format off */
#define INVALID_HANDLE(handle) _Generic(handle, \
    cl_device_id: CL_INVALID_DEVICE, \
    cl_context: CL_INVALID_CONTEXT, \
    cl_command_queue: CL_INVALID_COMMAND_QUEUE, \
    cl_mem: CL_INVALID_MEM_OBJECT, \
    cl_sampler: CL_INVALID_SAMPLER, \
    cl_program: CL_INVALID_PROGRAM, \
    cl_kernel: CL_INVALID_KERNEL, \
    cl_event: CL_INVALID_EVENT)
/* clang-format on */

#define FAIL_STATUS(error) (error)
#define FAIL_OBJECT(error) no_object(error, p1)
#define OWN_TABLE(handle) (((const struct object *)(handle))->table)

#define FORWARD(FAIL, TABLE_OF, name, ...)               \
    if (!PLUGREG_LIKELY_(FIRST(__VA_ARGS__)))            \
        return FAIL(INVALID_HANDLE(FIRST(__VA_ARGS__))); \
    table = TABLE_OF(FIRST(__VA_ARGS__));                \
    return PLUGREG_LIKELY_(table->name) ? table->name(__VA_ARGS__) : FAIL(CL_INVALID_OPERATION)

#define DEFINE_BY_HANDLE(FAIL, result, name, ...)               \
    static result route_##name(PARAMETERS(__VA_ARGS__))         \
    {                                                           \
        const struct table *table;                              \
        FORWARD(FAIL, table_of, name, ARGUMENTS(__VA_ARGS__));  \
    }                                                           \
    result name(PARAMETERS(__VA_ARGS__))                        \
    {                                                           \
        const struct table *table = front_table();              \
        if (!PLUGREG_LIKELY_(!table))                           \
            return table->name(ARGUMENTS(__VA_ARGS__));         \
        FORWARD(FAIL, OWN_TABLE, name, ARGUMENTS(__VA_ARGS__)); \
    }

/* A call that may be a program's first. The first-use path is apart, to keep the other a jump. */
#define DEFINE_CUSTOM(result, name, ...)                                                \
    __attribute__((cold, noinline)) static result start_##name(PARAMETERS(__VA_ARGS__)) \
    {                                                                                   \
        loader_start();                                                                 \
        return first_table()->name(ARGUMENTS(__VA_ARGS__));                             \
    }                                                                                   \
    result name(PARAMETERS(__VA_ARGS__))                                                \
    {                                                                                   \
        if (!PLUGREG_LIKELY_(loader_is_started()))                                      \
            return start_##name(ARGUMENTS(__VA_ARGS__));                                \
        const struct table *table = front_table();                                      \
        if (!PLUGREG_LIKELY_(!table))                                                   \
            return table->name(ARGUMENTS(__VA_ARGS__));                                 \
        return route_##name(ARGUMENTS(__VA_ARGS__));                                    \
    }

static const struct table *first_table(void)
{
    const struct table *table = front_table();
    return table ? table : &routes;
}

#define DEFINE_STATUS(...) DEFINE_BY_HANDLE(FAIL_STATUS, __VA_ARGS__)
#define DEFINE_OBJECT(...) DEFINE_BY_HANDLE(FAIL_OBJECT, __VA_ARGS__)
#define DEFINE_MANUAL(...)
#define DEFINE(kind, version, ...) DEFINE_##kind(__VA_ARGS__)
ENTRY_POINTS(DEFINE, IGNORE_ROW)

cl_int clUnloadCompiler(void)
{
    return first_table()->clUnloadCompiler();
}

void clSVMFree(cl_context context, void *svm_pointer)
{
    first_table()->clSVMFree(context, svm_pointer);
}

#define ROUTE(kind, version, result, name, ...) .name = route_##name,
const struct table routes = {ENTRY_POINTS(ROUTE, IGNORE_ROW)};
