/* What we know of each platform: the listed ones, and the unlisted ones that are still mapped. */
#ifndef ADAPTERS_OPENCL_PLATFORMS_H
#define ADAPTERS_OPENCL_PLATFORMS_H

#include "adapters/opencl/api.h"
#include "adapters/opencl/start.h"
#include "atomics/stack.h"

/* Which of the loaders that we stand in for would list a platform. */
enum standing {
    LISTED_BY_BOTH,
    LISTED_BY_KHRONOS, /* ocl-icd wants cl_khr_icd, and clGetPlatformInfo by name */
    LISTED_BY_NEITHER, /* both want an answer to CL_PLATFORM_EXTENSIONS */
};

/* It never moves: a vendor of cl_khr_icd 2 copies the address of `built` into all its objects. */
struct platform {
    struct plugreg_opencl_platform shown;
    const struct table *table; /* the vendor's, or `built` */
    void *(*find_extension)(const char *name);
    char *name;
    enum standing standing;
    bool has_3_1;
    bool kept;
    ck_stack_entry_t link; /* among those that are kept */
    struct refusal {
        ck_stack_entry_t link; /* among those that were once refused */
        struct platform *platform;
    } refusal;
    struct table built[];
};

static inline const struct plugreg_vendor_view *platforms_read(struct plugreg_guard guard)
{
    static const struct plugreg_vendor_view none;
    const struct loader *loader = loader_get();
    return PLUGREG_LIKELY_(loader) ? plugreg_vendors_read(loader->lists.platforms, guard) : &none;
}

/* For a platform whose library is never closed: its record lasts, and serves if it is relisted. */
void platform_keep(struct platform *platform);
struct platform *platform_find_kept(cl_platform_id id);

bool platform_is_known(cl_platform_id id);
bool platform_table_has_3_1(const struct table *table);

/* NULL if there is none. */
cl_platform_id platform_default(void);

static inline cl_platform_id platform_or_default(cl_platform_id id)
{
    return PLUGREG_LIKELY_(id) ? id : platform_default();
}

#endif
