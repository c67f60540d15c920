/* The way from an exported function to a vendor: through the layers, and then a route. */
#ifndef ADAPTERS_OPENCL_DISPATCH_H
#define ADAPTERS_OPENCL_DISPATCH_H

#include "adapters/opencl/api.h"

#include <stdbool.h>

#pragma GCC visibility push(hidden)

/* What the innermost layer calls. Each route finds the vendor, of either cl_khr_icd version. */
extern const struct table routes;

#define DECLARE_ROUTE_STATUS(...)
#define DECLARE_ROUTE_OBJECT(...)
#define DECLARE_ROUTE_CUSTOM(result, name, ...) result route_##name(__VA_ARGS__);
#define DECLARE_ROUTE_MANUAL DECLARE_ROUTE_CUSTOM
#define DECLARE_ROUTE(kind, version, ...) DECLARE_ROUTE_##kind(__VA_ARGS__)
ENTRY_POINTS(DECLARE_ROUTE, IGNORE_ROW)

/* Sends every call to `table` from now on. It must last as long as the process. */
void dispatch_through(const struct table *table);

/* Call before any handle of a cl_khr_icd 2 vendor is given out. */
void dispatch_expect_icd2(void);

#pragma GCC visibility pop

static inline bool is_icd2(const struct table *table)
{
    return (intptr_t)table->clGetPlatformIDs == CL_ICD2_TAG_KHR;
}

/* `handle` is not NULL. */
static inline const struct table *table_of(const void *handle)
{
    const struct object *object = handle;
    return is_icd2(object->table) ? object->loader_table : object->table;
}

/* The result of a call that fails to make an object. */
static inline void *no_object(cl_int error, cl_int *result)
{
    if (result)
        *result = error;
    return NULL;
}

#endif
