/* A driver that does no work, so that only the loader is timed. Both loaders accept it. */
#include "adapters/opencl/api.h"

#include <stdio.h>
#include <string.h>

static cl_int get_info(cl_platform_id id, cl_platform_info key, size_t room, void *value,
                       size_t *size)
{
    (void)id;
    const char *text = key == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : "BENCH";
    if (size)
        *size = strlen(text) + 1;
    if (value)
        snprintf(value, room, "%s", text);
    return CL_SUCCESS;
}

static cl_int get_devices(cl_platform_id id, cl_device_type type, cl_uint room,
                          cl_device_id *devices, cl_uint *count)
{
    (void)id, (void)type, (void)room, (void)devices;
    *count = 0;
    return CL_DEVICE_NOT_FOUND;
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    (void)kernel, (void)index, (void)size, (void)value;
    return CL_SUCCESS;
}

static cl_int enqueue(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                      const size_t *offset, const size_t *global, const size_t *local,
                      cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    (void)queue, (void)kernel, (void)dimensions, (void)offset, (void)global, (void)local;
    (void)wait_count, (void)wait_list, (void)event;
    return CL_SUCCESS;
}

static void *find_for_platform(cl_platform_id id, const char *name)
{
    (void)name;
    return id;
}

static const struct table table = {
    .clGetPlatformInfo = get_info,
    .clGetDeviceIDs = get_devices,
    .clSetKernelArg = set_argument,
    .clEnqueueNDRangeKernel = enqueue,
    .clGetExtensionFunctionAddressForPlatform = find_for_platform,
};

static cl_int get_ids(cl_uint room, cl_platform_id *ids, cl_uint *count)
{
    static struct object platform = {.table = &table};
    if (count)
        *count = 1;
    if (room)
        *ids = (cl_platform_id)&platform;
    return CL_SUCCESS;
}

void *clGetExtensionFunctionAddress(const char *func_name)
{
    if (!strcmp(func_name, "clIcdGetPlatformIDsKHR"))
        return AS(void *, get_ids);
    return strcmp(func_name, "clGetPlatformInfo") != 0 ? NULL : AS(void *, get_info);
}
