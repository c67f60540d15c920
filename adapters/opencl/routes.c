/* The calls that do not find their vendor simply by their first argument. */
#include "adapters/opencl/dispatch.h"
#include "adapters/opencl/platforms.h"

/* The error for a call that cannot be forwarded to `platform`, or else its result. */
#define ON_PLATFORM(platform, name, ...)                \
    (!(platform)                 ? CL_INVALID_PLATFORM  \
     : !table_of(platform)->name ? CL_INVALID_OPERATION \
                                 : table_of(platform)->name(__VA_ARGS__))

cl_int route_clGetPlatformInfo(cl_platform_id platform, cl_platform_info key, size_t room,
                               void *value, size_t *size)
{
    platform = platform_or_default(platform);
    return ON_PLATFORM(platform, clGetPlatformInfo, platform, key, room, value, size);
}

cl_int route_clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                            cl_device_id *devices, cl_uint *count)
{
    platform = platform_or_default(platform);
    return ON_PLATFORM(platform, clGetDeviceIDs, platform, type, room, devices, count);
}

cl_int route_clUnloadPlatformCompiler(cl_platform_id platform)
{
    platform = platform_or_default(platform);
    return ON_PLATFORM(platform, clUnloadPlatformCompiler, platform);
}

/* Whether the properties name a platform. *platform is NULL if what they name is not one. */
static bool find_platform(const cl_context_properties *properties, cl_platform_id *platform)
{
    *platform = NULL;
    for (; properties && properties[0]; properties += 2) {
        if (properties[0] == CL_CONTEXT_PLATFORM) {
            cl_platform_id named = (cl_platform_id)properties[1];
            *platform = platform_is_known(named) ? named : NULL;
            return true;
        }
    }
    return false;
}

static cl_platform_id platform_from(const cl_context_properties *properties)
{
    cl_platform_id platform;
    find_platform(properties, &platform);
    return properties ? platform : platform_or_default(NULL);
}

cl_context route_clCreateContext(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *devices, context_error_callback notify,
                                 void *user, cl_int *error)
{
    cl_platform_id platform;
    if (find_platform(properties, &platform) && !platform)
        return no_object(CL_INVALID_PLATFORM, error);
    if (!count || !devices)
        return no_object(CL_INVALID_VALUE, error);
    if (!devices[0])
        return no_object(CL_INVALID_DEVICE, error);
    const struct table *table = platform ? table_of(platform) : table_of(devices[0]);
    if (!table->clCreateContext)
        return no_object(CL_INVALID_OPERATION, error);
    return table->clCreateContext(properties, count, devices, notify, user, error);
}

cl_context route_clCreateContextFromType(const cl_context_properties *properties,
                                         cl_device_type type, context_error_callback notify,
                                         void *user, cl_int *error)
{
    cl_platform_id platform = platform_from(properties);
    if (!platform)
        return no_object(CL_INVALID_PLATFORM, error);
    const struct table *table = table_of(platform);
    if (!table->clCreateContextFromType)
        return no_object(CL_INVALID_OPERATION, error);
    return table->clCreateContextFromType(properties, type, notify, user, error);
}

cl_int route_clGetGLContextInfoKHR(const cl_context_properties *properties, cl_gl_context_info key,
                                   size_t room, void *value, size_t *size)
{
    cl_platform_id platform = platform_from(properties);
    return ON_PLATFORM(platform, clGetGLContextInfoKHR, properties, key, room, value, size);
}

cl_int route_clWaitForEvents(cl_uint count, const cl_event *events)
{
    if (!count || !events)
        return CL_INVALID_VALUE;
    if (!events[0])
        return CL_INVALID_EVENT;
    const struct table *table = table_of(events[0]);
    return table->clWaitForEvents ? table->clWaitForEvents(count, events) : CL_INVALID_OPERATION;
}

/* It names no vendor, and is only a hint. */
cl_int route_clUnloadCompiler(void)
{
    return CL_SUCCESS;
}

void *route_clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    if (!context || !table_of(context)->clSVMAlloc)
        return NULL;
    return table_of(context)->clSVMAlloc(context, flags, size, alignment);
}

void route_clSVMFree(cl_context context, void *memory)
{
    if (context && table_of(context)->clSVMFree)
        table_of(context)->clSVMFree(context, memory);
}

/* An older vendor's table ends before this slot, so not even a test for NULL may read it. */
cl_int route_clGetKernelSuggestedLocalWorkSize(cl_command_queue queue, cl_kernel kernel,
                                               cl_uint dimensions, const size_t *offset,
                                               const size_t *global_size, size_t *local_size)
{
    if (!queue)
        return CL_INVALID_COMMAND_QUEUE;
    const struct table *table = table_of(queue);
    if (!platform_table_has_3_1(table) || !table->clGetKernelSuggestedLocalWorkSize)
        return CL_INVALID_OPERATION;
    return table->clGetKernelSuggestedLocalWorkSize(queue, kernel, dimensions, offset, global_size,
                                                    local_size);
}
