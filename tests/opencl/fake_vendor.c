#include "tests/opencl/fake_vendor.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct fake_platform platform, second;
static struct table functions, tagged;
static void *pages;

static bool is(const char *word)
{
    return strstr(platform.name, word);
}

/* A name such as "devices-hang" says when to do what. */
static void misbehave(const char *moment)
{
    if (strncmp(platform.name, moment, strlen(moment)) != 0)
        return;
    if (is("-print"))
        puts("{ noise");
    /* As two users of LLVM do, where the second finds what the first has set up. */
    if (is("-clash") && getenv("FAKE_VENDOR_CLASH"))
        abort();
    if (is("-clash"))
        setenv("FAKE_VENDOR_CLASH", "1", 1);
    if (is("-once") && !unlink("once"))
        abort();
    if (is("-abort"))
        abort();
    if (is("-segv"))
        raise(SIGSEGV);
    if (is("-exit"))
        _exit(is("-exit0") ? 0 : 3);
    for (int descriptor = 0; is("-close") && descriptor < 1024; descriptor++)
        close(descriptor);
    while (is("-hang"))
        pause();
}

/* Nothing defines it, so this library loads only with lazy binding. */
void opencl_vendor_unresolved(void);
void opencl_vendor_never_called(void)
{
    opencl_vendor_unresolved();
}

#define AS_WORD(type, name) (uintptr_t) name
#define RECORDER(result, name, ...)                                              \
    static result record_##name(PARAMETERS(__VA_ARGS__))                         \
    {                                                                            \
        const uintptr_t arguments[ARGUMENTS_MAX] = {EACH(AS_WORD, __VA_ARGS__)}; \
        memcpy(platform.arguments, arguments, sizeof arguments);                 \
        platform.called = #name;                                                 \
        return (result)0;                                                        \
    }
#define RECORDER_STATUS RECORDER
#define RECORDER_OBJECT RECORDER
#define RECORDER_CUSTOM RECORDER
#define RECORDER_MANUAL(...)
#define DEFINE_RECORDER(kind, version, ...) RECORDER_##kind(__VA_ARGS__)
ENTRY_POINTS(DEFINE_RECORDER, IGNORE_ROW)

static void record_clSVMFree(cl_context context, void *memory)
{
    (void)context, (void)memory;
    platform.called = "clSVMFree";
}

static cl_int record_clUnloadCompiler(void)
{
    abort();
}

static cl_int get_info(cl_platform_id id, cl_platform_info key, size_t room, void *value,
                       size_t *size)
{
    const char *text = ((struct fake_platform *)id)->name;
    misbehave(key == CL_PLATFORM_EXTENSIONS ? "extensions" : "info");
    if (is("icd2") && !((struct fake_platform *)id)->object.loader_table)
        abort();
    if (key == CL_PLATFORM_EXTENSIONS && is("mute"))
        return CL_INVALID_VALUE;
    if (key == CL_PLATFORM_UNLOADABLE_KHR) {
        *(cl_bool *)value = !is("declines");
        return CL_SUCCESS;
    }
    if (key == CL_PLATFORM_ICD_SUFFIX_KHR && is("nosuffix") && !getenv("FAKE_VENDOR_MENDED"))
        return CL_INVALID_VALUE;
    if (key == CL_PLATFORM_ICD_SUFFIX_KHR && is("emptysuffix"))
        text = "";
    if (key == CL_PLATFORM_EXTENSIONS)
        text = is("unloadable") ? "cl_khr_icd cl_khr_icd_unloadable"
               : is("noicd")    ? ""
                                : "cl_khr_icd";
    if (key == CL_PLATFORM_VERSION)
        text = is("v31") ? "OpenCL 3.1 fake" : "OpenCL 3.0 fake";
    if (size)
        *size = strlen(text) + 1;
    if (value)
        snprintf(value, room, "%s", text);
    return CL_SUCCESS;
}

static cl_int get_devices(cl_platform_id id, cl_device_type type, cl_uint room,
                          cl_device_id *devices, cl_uint *count)
{
    (void)room, (void)devices;
    misbehave("devices");
    __atomic_add_fetch(&((struct fake_platform *)id)->device_queries, 1, __ATOMIC_RELAXED);
    *count = (type & CL_DEVICE_TYPE_GPU && is("gpu")) || (type & CL_DEVICE_TYPE_CPU && is("cpu"));
    return *count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static void call_the_loader(void)
{
    cl_uint count = 0;
    cl_int error = clGetPlatformIDs(0, NULL, &count);
    printf("%s saw %u platforms (%d)\n", platform.name, count, error);
}

static cl_int get_ids(cl_uint room, cl_platform_id *ids, cl_uint *count)
{
    misbehave("ids");
    if (is("reenters"))
        call_the_loader();
    if (is("nohardware"))
        return CL_PLATFORM_NOT_FOUND_KHR;
    struct fake_platform *all[] = {is("null") ? NULL : &platform, &second};
    if (count)
        *count = is("countless") ? UINT32_MAX : is("pair") ? 2 : 1;
    for (cl_uint i = 0; i < room && i < 2; i++)
        ids[i] = (cl_platform_id)all[i];
    return CL_SUCCESS;
}

static void *get_function(cl_platform_id id, const char *wanted)
{
    (void)id;
#define MATCH(kind, version, result, name, ...) {#name, AS(void *, functions.name)},
    const struct {
        const char *name;
        void *address;
    } all[] = {ENTRY_POINTS(MATCH, IGNORE_ROW)};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        if (!strcmp(wanted, all[i].name))
            return all[i].address;
    return NULL;
}

static cl_int set_dispatch_data(cl_platform_id id, void *data)
{
    ((struct fake_platform *)id)->object.loader_table = data;
    return CL_SUCCESS;
}

void *clGetExtensionFunctionAddress(const char *func_name)
{
    if (!strcmp(func_name, "clIcdGetPlatformIDsKHR"))
        return is("noids") ? NULL : AS(void *, get_ids);
    if (!strcmp(func_name, "clIcdGetFunctionAddressForPlatformKHR"))
        return AS(void *, get_function);
    if (!strcmp(func_name, "clIcdSetPlatformDispatchDataKHR"))
        return is("nosetter") ? NULL : AS(void *, set_dispatch_data);
    if (!strcmp(func_name, "clGetPlatformInfo"))
        return is("unnamed") ? NULL : AS(void *, get_info);
    return strstr(func_name, "clExtra") ? platform.name : NULL;
}

/* An OpenCL 3.0 table, followed by memory that cannot be read. */
static const struct table *table_without_3_1(void)
{
    size_t page = (size_t)getpagesize();
    size_t size = offsetof(struct table, clGetKernelSuggestedLocalWorkSize);
    pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect((char *)pages + page, page, PROT_NONE))
        abort();
    return memcpy((char *)pages + page - size, &functions, size);
}

__attribute__((constructor)) static void start(void)
{
    Dl_info self;
    if (!dladdr(&platform, &self) ||
        sscanf(basename(self.dli_fname), "lib%200[^.]", platform.name) != 1)
        abort();
    misbehave("load");
#define SLOT(kind, version, result, name, ...) .name = record_##name,
    if (!is("sparse"))
        functions = (struct table){ENTRY_POINTS(SLOT, IGNORE_ROW)};
    functions.clGetPlatformInfo = get_info;
    if (is("interposed"))
        functions.clGetPlatformInfo =
            AS(__typeof__(&get_info), dlsym(RTLD_DEFAULT, "clGetPlatformInfo"));
    if (!is("sparse"))
        functions.clGetDeviceIDs = get_devices;
    tagged.clGetPlatformIDs = (__typeof__(tagged.clGetPlatformIDs))CL_ICD2_TAG_KHR;
    if (!is("halftag"))
        tagged.clUnloadCompiler = (__typeof__(tagged.clUnloadCompiler))CL_ICD2_TAG_KHR;
    platform.object.table = is("icd2") ? &tagged : is("v31") ? &functions : table_without_3_1();
    second.object = platform.object;
    snprintf(second.name, sizeof second.name, "%.200s#2", platform.name);
    if (is("reenters"))
        call_the_loader();
}

__attribute__((destructor)) static void end(void)
{
    misbehave("end");
    if (pages && is("unloadable"))
        munmap(pages, 2 * (size_t)getpagesize());
}
