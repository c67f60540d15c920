/* Our libOpenCL.so.1 beside ocl-icd, both in this process, on the same three idle drivers. */
#include "adapters/opencl/api.h"
#include "bench/bench.h"

#include <plugreg/opencl.h>

#include <dlfcn.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define PLATFORMS 3
#define STARTS 7

struct loader {
    struct table calls;
    void *handle; /* a platform, which also serves as a kernel and a queue */
    const char *path;
};

static bool is_named(void *library, const char *part)
{
    void *find = dlsym(library, "clGetExtensionFunctionAddress");
    cl_int (*info)(cl_uint, size_t, void *, size_t *) =
        AS(__typeof__(info), AS(void *(*)(const char *), find)("clGetICDLoaderInfoOCLICD"));
    char vendor[128];
    return info && !info(4, sizeof vendor, vendor, NULL) && strstr(vendor, part);
}

static void *open_loader(struct loader *loader, const char *path, const char *vendor)
{
    setenv("OCL_ICD_VENDORS", FAKE_VENDORS, 1);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library || !is_named(library, vendor))
        return bench_skip("the system's libOpenCL.so.1 is not ocl-icd");
#define BIND(kind, version, result, name, ...) \
    loader->calls.name = AS(__typeof__(loader->calls.name), dlsym(library, #name));
    ENTRY_POINTS(BIND, IGNORE_ROW)
    cl_uint count;
    BENCH_CHECK(!loader->calls.clGetPlatformIDs(1, (cl_platform_id *)&loader->handle, &count));
    BENCH_CHECK(count == PLATFORMS);
    loader->path = path;
    return loader;
}

static void *ours(int64_t size)
{
    (void)size;
    static struct loader loader;
    BENCH_CHECK(open_loader(&loader, OUR_LOADER, "plugreg"));
    return &loader;
}

static void *ocl_icd(int64_t size)
{
    (void)size;
    static struct loader loader;
    return open_loader(&loader, OCL_ICD, "OCL Icd");
}

PLUGREG_INLINE void set_argument(struct bench_run *run)
{
    const struct loader *loader = run->fixture;
    BENCH_REPEAT (run)
        BENCH_KEEP(loader->calls.clSetKernelArg(loader->handle, 0, 0, NULL));
}

PLUGREG_INLINE void enqueue(struct bench_run *run)
{
    const struct loader *loader = run->fixture;
    BENCH_REPEAT (run)
        BENCH_KEEP(loader->calls.clEnqueueNDRangeKernel(loader->handle, loader->handle, 1, NULL,
                                                        NULL, NULL, 0, NULL, NULL));
}

PLUGREG_INLINE void platform_ids(struct bench_run *run)
{
    const struct loader *loader = run->fixture;
    cl_platform_id ids[PLATFORMS];
    cl_uint count;
    BENCH_REPEAT (run)
        BENCH_KEEP(loader->calls.clGetPlatformIDs(PLATFORMS, ids, &count));
}

PLUGREG_INLINE void look_up(struct bench_run *run, const char *name)
{
    const struct loader *loader = run->fixture;
    BENCH_REPEAT (run)
        BENCH_KEEP(loader->calls.clGetExtensionFunctionAddressForPlatform(loader->handle, name));
}

static double start_once(const char *loader, const char *vendors)
{
    int ends[2], status;
    posix_spawn_file_actions_t actions;
    BENCH_CHECK(!pipe(ends) && !posix_spawn_file_actions_init(&actions));
    BENCH_CHECK(!posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO));
    setenv("OCL_ICD_VENDORS", vendors, 1);
    char *argv[] = {START_PROGRAM, (char *)loader, NULL}, text[32] = "";
    pid_t child;
    BENCH_CHECK(!posix_spawn(&child, START_PROGRAM, &actions, NULL, argv, environ));
    BENCH_CHECK(waitpid(child, &status, 0) == child && !status);
    BENCH_CHECK(read(ends[0], text, sizeof text - 1) > 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]), close(ends[1]);
    return strtod(text, NULL);
}

/* The figure is the child's own, which leaves out exec and exit; the best of a few. */
static void start_up(struct bench_run *run, const char *vendors)
{
    const struct loader *loader = run->fixture;
    double best = start_once(loader->path, vendors);
    for (int64_t i = 1; i < run->iterations * STARTS; i++) {
        double next = start_once(loader->path, vendors);
        best = next < best ? next : best;
    }
    bench_counter(run, "start_ns", best);
}

/* clang-format off */
#define BOTH(group, case_flags, body) \
    BENCH(group "/plugreg", .flags = (case_flags), .setup = ours) { body; } \
    BENCH(group "/ocl_icd", .flags = (case_flags), .setup = ocl_icd) { body; }

BOTH("cl_set_kernel_arg", BENCH_READ, set_argument(run))
BOTH("cl_enqueue_kernel", BENCH_READ, enqueue(run))
BOTH("cl_platform_ids", BENCH_READ, platform_ids(run))
BOTH("cl_khr_function_of_vendor", BENCH_READ, look_up(run, "clTerminateContextKHR"))
BOTH("cl_khr_function_of_loader", BENCH_READ, look_up(run, "clGetKernelSubGroupInfoKHR"))
BOTH("cl_start_installed_drivers", 0, start_up(run, PLUGREG_OPENCL_VENDOR_FOLDER))
BOTH("cl_start_idle_drivers", 0, start_up(run, FAKE_VENDORS))
/* clang-format on */

BENCH_AT_MOST("cl_set_kernel_arg/plugreg", "cl_set_kernel_arg/ocl_icd", 1.05);
BENCH_AT_MOST("cl_enqueue_kernel/plugreg", "cl_enqueue_kernel/ocl_icd", 1.05);
BENCH_AT_MOST("cl_platform_ids/plugreg", "cl_platform_ids/ocl_icd", 1);
BENCH_FASTER("cl_khr_function_of_vendor/plugreg", "cl_khr_function_of_vendor/ocl_icd", 10);
BENCH_FASTER("cl_khr_function_of_loader/plugreg", "cl_khr_function_of_loader/ocl_icd", 10);
BENCH_AT_MOST("cl_start_installed_drivers/plugreg start_ns",
              "cl_start_installed_drivers/ocl_icd start_ns", 1.05);
BENCH_AT_MOST("cl_start_idle_drivers/plugreg start_ns", "cl_start_idle_drivers/ocl_icd start_ns",
              1.25);
