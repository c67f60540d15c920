/* Asks a vendor about one of its platforms. */
#ifndef ADAPTERS_OPENCL_DESCRIBE_H
#define ADAPTERS_OPENCL_DESCRIBE_H

#include "adapters/opencl/platforms.h"

/* What a vendor's library offers the loader. Only the first two are always there. */
struct vendor {
    void *(*find_extension)(const char *name);
    cl_int (*get_platform_ids)(cl_uint room, cl_platform_id *ids, cl_uint *count);
    cl_int (*get_platform_info)(cl_platform_id id, cl_platform_info key, size_t room, void *value,
                                size_t *size);
    void *(*get_function)(cl_platform_id id, const char *name);
    cl_int (*set_dispatch_data)(cl_platform_id id, void *data);
    bool names_platform_info; /* it can be had by name, if only from a dependency */
};

/* Makes the platform's record, and hands a vendor of cl_khr_icd 2 its table. */
enum plugreg_status platform_describe(const struct vendor *vendor, cl_platform_id id,
                                      struct platform **result, char **why);
void platform_free(struct platform *platform);

#endif
