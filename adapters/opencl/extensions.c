/* Extension functions by name: the loader's own, and else a vendor's. */
#include "adapters/opencl/dispatch.h"
#include "adapters/opencl/platforms.h"

#include <string.h>

#define BUCKETS 128 /* a power of two, and several times the names */

static cl_int get_loader_info(cl_uint key, size_t room, void *value, size_t *size)
{
    /* cl_loader_info's keys, from 1: the OpenCL version; our version, name and vendor. */
    static const char *const answers[] = {"OpenCL 3.1", PLUGREG_VERSION,
                                          "plugreg OpenCL ICD loader", "plugreg"};
    if (key < 1 || key > sizeof answers / sizeof *answers)
        return CL_INVALID_VALUE;
    size_t needed = strlen(answers[key - 1]) + 1;
    if (value && room < needed)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, answers[key - 1], needed);
    if (size)
        *size = needed;
    return CL_SUCCESS;
}

static struct own_name {
    const char *name;
    size_t length;
    void *address;
} own_names[BUCKETS];

static bool ends_with(const char *name, const char *suffix)
{
    size_t length = strlen(name), tail = strlen(suffix);
    return tail && tail <= length && !strcmp(name + length - tail, suffix);
}

/* The name's bucket, or the empty one where it would go. */
static inline struct own_name *bucket_for(const char *name, size_t length)
{
    for (size_t i = length * 31 + (unsigned char)name[length / 2];; i++) {
        struct own_name *bucket = &own_names[i % BUCKETS];
        if (!bucket->name || (bucket->length == length && !memcmp(bucket->name, name, length)))
            return bucket;
    }
}

static void own(const char *name, void *address)
{
    *bucket_for(name, strlen(name)) = (struct own_name){name, strlen(name), address};
}

static void own_if_extension(const char *name, void *address)
{
    if (strstr(name, "GL") || ends_with(name, "KHR") || ends_with(name, "EXT"))
        own(name, address);
}

__attribute__((constructor)) static void index_own_names(void)
{
#define OWN(kind, version, result, name, ...) own_if_extension(#name, AS(void *, name));
    ENTRY_POINTS(OWN, IGNORE_ROW)
    own("clGetICDLoaderInfoOCLICD", AS(void *, get_loader_info));
    own(PLUGREG_OPENCL_LISTS, AS(void *, loader_lists));
    /* These are between loader and vendor; a program that called them could break both. */
    own("clIcdGetPlatformIDsKHR", NULL);
    own("clIcdGetFunctionAddressForPlatformKHR", NULL);
    own("clIcdSetPlatformDispatchDataKHR", NULL);
}

/* Vendors can share a suffix, as Mesa's two do, so the first that has the function wins. */
static void *find_by_suffix(const char *name)
{
    void *address = NULL;
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_vendor_view *view = platforms_read(guard);
    for (size_t i = 0; i < view->count && !address; i++) {
        const struct platform *platform = view->data[i];
        if (ends_with(name, platform->shown.suffix))
            address = platform->find_extension(name);
    }
    plugreg_read_end(guard);
    return address;
}

void *route_clGetExtensionFunctionAddress(const char *name)
{
    if (!name)
        return NULL;
    const struct own_name *bucket = bucket_for(name, strlen(name));
    return bucket->name ? bucket->address : find_by_suffix(name);
}

void *route_clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    if (!name)
        return NULL;
    const struct own_name *bucket = bucket_for(name, strlen(name));
    if (bucket->name)
        return bucket->address;
    platform = platform_or_default(platform);
    if (!platform || !table_of(platform)->clGetExtensionFunctionAddressForPlatform)
        return NULL;
    return table_of(platform)->clGetExtensionFunctionAddressForPlatform(platform, name);
}
