/* Turns a vendor's library into platforms, and decides whether it may ever be unmapped. */
#include "adapters/opencl/vendor.h"

#include "adapters/opencl/describe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A count of devices fills this many bits of a priority. */
#define COUNT_BITS 20

/*
 * Asking another loader anything would start its own scan, which may never return. Some embedded
 * vendors do name their library libOpenCL.so, but they export the function that a loader lacks.
 */
static bool is_a_loader(struct plugreg_library *library)
{
    const char *file = basename(plugreg_library_describe(library).path);
    return !strncmp(file, "libOpenCL.so", strlen("libOpenCL.so")) &&
           plugreg_library_own_symbol(library, "clGetPlatformIDs") &&
           !plugreg_library_own_symbol(library, "clIcdGetPlatformIDsKHR");
}

static void *find_function(const struct vendor *vendor, struct plugreg_library *library,
                           const char *name)
{
    void *address = vendor->find_extension(name);
    return address ? address : plugreg_library_own_symbol(library, name);
}

#define BIND(member, address) (vendor->member = AS(__typeof__(vendor->member), address))

static enum plugreg_status bind_entry(struct vendor *vendor, struct plugreg_library *library,
                                      char **why)
{
    BIND(find_extension, plugreg_library_symbol(library, "clGetExtensionFunctionAddress"));
    if (is_a_loader(library))
        return plugreg_fail(why, PLUGREG_REFUSED,
                            "%s is an OpenCL loader itself; name a vendor's driver instead",
                            plugreg_library_describe(library).path);
    /* A library that only links to us finds our function. */
    if (!vendor->find_extension || vendor->find_extension == clGetExtensionFunctionAddress)
        return plugreg_fail(why, PLUGREG_MISSING_SYMBOL,
                            "%s is not an OpenCL driver: it has no clGetExtensionFunctionAddress",
                            plugreg_library_describe(library).path);
    return PLUGREG_OK;
}

/* The caller frees *ids. */
static enum plugreg_status get_ids(struct vendor *vendor, struct plugreg_library *library,
                                   cl_platform_id **ids, cl_uint *count, char **why)
{
    BIND(get_platform_ids, find_function(vendor, library, "clIcdGetPlatformIDsKHR"));
    if (!vendor->get_platform_ids)
        return plugreg_fail(why, PLUGREG_MISSING_SYMBOL,
                            "the library has no clIcdGetPlatformIDsKHR");
    BIND(get_platform_info, find_function(vendor, library, "clGetPlatformInfo"));
    vendor->names_platform_info =
        vendor->get_platform_info || plugreg_library_symbol(library, "clGetPlatformInfo");
    BIND(get_function, find_function(vendor, library, "clIcdGetFunctionAddressForPlatformKHR"));
    BIND(set_dispatch_data, find_function(vendor, library, "clIcdSetPlatformDispatchDataKHR"));

    cl_int error = vendor->get_platform_ids(0, NULL, count);
    if (error ? error == CL_PLATFORM_NOT_FOUND_KHR : !*count)
        return plugreg_fail(why, PLUGREG_INIT_FAILED,
                            "the driver has no platform; its hardware may be absent");
    if (!error && *count > PLUGREG_VENDORS_MAX)
        return plugreg_fail(why, PLUGREG_LIMIT, "the driver claims %u platforms; the limit is %d",
                            *count, PLUGREG_VENDORS_MAX);
    if (!error) {
        *ids = calloc(*count, sizeof **ids);
        if (!*ids)
            return PLUGREG_NO_MEMORY;
        error = vendor->get_platform_ids(*count, *ids, NULL);
    }
    return error ? plugreg_fail(why, PLUGREG_INIT_FAILED,
                                "clIcdGetPlatformIDsKHR failed with error %d", error)
                 : PLUGREG_OK;
}

/* Leaves NULL in `platforms` for each that is skipped. */
static enum plugreg_status describe_all(const struct vendor *vendor, const cl_platform_id *ids,
                                        struct platform **platforms, cl_uint count,
                                        struct plugreg_admission *admission)
{
    for (cl_uint i = 0; i < count; i++) {
        char *why = NULL, *reason;
        platforms[i] = platform_find_kept(ids[i]);
        enum plugreg_status status =
            platforms[i] ? PLUGREG_OK : platform_describe(vendor, ids[i], &platforms[i], &why);
        if (!status)
            continue;
        bool explained =
            why && status != PLUGREG_NO_MEMORY && asprintf(&reason, "platform %u: %s", i, why) >= 0;
        free(why);
        if (!explained)
            return PLUGREG_NO_MEMORY;
        plugreg_admission_skip(admission, status, reason);
        free(reason);
    }
    return PLUGREG_OK;
}

static void release_platform(struct platform *platform)
{
    if (!platform->kept)
        platform_free(platform);
}

static enum plugreg_status yield(const struct loader *loader, struct platform *platform,
                                 struct plugreg_admission *admission, char **why)
{
    const char *name = platform->name;
    if (name && (!*name || strlen(name) > PLUGREG_NAME_MAX))
        name = NULL;
    plugreg_log(loader->lists.registry, PLUGREG_LOG_DEBUG, LOG_NAME,
                "found the platform '%s', with suffix '%s' and cl_khr_icd %d", name ? name : "",
                platform->shown.suffix, platform->shown.icd_version);
    return plugreg_admission_yield(admission, name, platform, why);
}

enum plugreg_status vendor_admit(void *user, struct plugreg_library *library,
                                 struct plugreg_admission *admission, char **why)
{
    const struct loader *loader = user;
    struct vendor vendor = {0};
    cl_platform_id *ids = NULL;
    cl_uint count = 0;
    enum plugreg_status status = bind_entry(&vendor, library, why);
    if (!status)
        status = get_ids(&vendor, library, &ids, &count, why);
    struct platform **platforms = status ? NULL : calloc(count, sizeof *platforms);
    if (!status)
        status =
            platforms ? describe_all(&vendor, ids, platforms, count, admission) : PLUGREG_NO_MEMORY;

    /* A driver that has run may have left threads and handlers, and may not survive a reload. */
    bool unloadable = !status && !loader->settings.never_unload;
    for (cl_uint i = 0; unloadable && i < count; i++)
        unloadable = platforms[i] && platforms[i]->shown.unloadable;
    if (!unloadable)
        plugreg_library_retain(library);

    for (cl_uint i = 0; platforms && i < count; i++) {
        if (!platforms[i])
            continue;
        if (!unloadable && !platforms[i]->kept)
            platform_keep(platforms[i]);
        if (!status)
            status = yield(loader, platforms[i], admission, why);
        if (status)
            release_platform(platforms[i]);
    }
    free(platforms);
    free(ids);
    return status;
}

static int64_t count_devices(const struct platform *platform, cl_device_type type)
{
    cl_uint count = 0;
    if (!platform->table->clGetDeviceIDs ||
        platform->table->clGetDeviceIDs(platform->shown.id, type, 0, NULL, &count))
        return 0;
    return count >> COUNT_BITS ? (1 << COUNT_BITS) - 1 : count;
}

/*
 * OCL_ICD_FILENAMES as the Khronos loader orders it, and the rest as ocl-icd does: by GPUs, then by
 * CPUs, then by devices of any kind. What that loader would drop comes last, where it moves
 * nothing.
 */
int64_t vendor_priority(void *user, const struct plugreg_vendor *entry)
{
    const struct loader *loader = user;
    const struct platform *platform = entry->data;
    if (entry->source == SOURCE_FILENAMES && platform->standing != LISTED_BY_NEITHER)
        return INT64_MAX;
    if (platform->standing != LISTED_BY_BOTH)
        return -(int64_t)platform->standing;
    if (!loader->settings.sort_by_devices)
        return 0;
    static const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_CPU,
                                           CL_DEVICE_TYPE_ALL};
    int64_t priority = 0;
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        priority = priority << COUNT_BITS | count_devices(platform, types[i]);
    return priority;
}

void vendor_release(void *user, const struct plugreg_vendor *entries, size_t count)
{
    (void)user;
    for (size_t i = 0; i < count; i++)
        release_platform(entries[i].data);
}
