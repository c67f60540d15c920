/*
 * A GPU that does nothing: its memory is the host's, and kernels do not run. That is enough for all
 * of NCCL's host code, which loads and calls the plugins.
 *
 * libnccl links the CUDA runtime statically, so its cuda* functions are redirected in this
 * process's memory, at the addresses that its symbol table gives. The file is not changed. This
 * library also stands in for libnvidia-ml.so.1. x86-64 only.
 */
#include "mock-gpu.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The little that we need of CUDA's binary interface. */
enum {
    CUDA_NOT_SUPPORTED = 801,
    CUDA_DEVICE_MEMORY = 2
};
enum {
    PROCESSOR_COUNT = 16,
    COMPUTE_MAJOR = 75,
    SHARED_MEMORY_PER_BLOCK = 97
};
enum {
    NVML_NOT_SUPPORTED = 3,
    NVML_NO_PEER_ACCESS = 5
};

struct device_properties {
    char name[288];
    size_t memory;
    char unused_1[64];
    int compute_major;
    char unused_2[24];
    int processor_count;
    char unused_3[336];
};

struct pointer_attributes {
    int type, device;
    void *device_pointer, *host_pointer;
};

static int current_device;
static bool entry_points_have_status; /* from CUDA 12 on */

/* The runtime and the driver. A function ignores the arguments that it does not declare. */

static int succeed(void)
{
    return 0;
}

static int unsupported(void)
{
    return CUDA_NOT_SUPPORTED;
}

static int give_zero(int *out)
{
    *out = 0;
    return 0;
}

static int give_handle(void **out)
{
    static uintptr_t last;
    *out = (void *)__atomic_add_fetch(&last, 0x1000, __ATOMIC_RELAXED);
    return 0;
}

static int give_context(void **out)
{
    *out = &current_device;
    return 0;
}

static int get_version(int *version)
{
    *version = 12090;
    return 0;
}

static int get_device_count(int *count)
{
    *count = MOCK_GPUS;
    return 0;
}

static int get_device(int *device)
{
    *device = current_device;
    return 0;
}

static int set_device(int device)
{
    current_device = device;
    return 0;
}

static int get_device_by_number(int *device, int number)
{
    *device = number;
    return 0;
}

/* In a PCI domain that no host has, so that NCCL finds nothing about it in sysfs. */
static int get_bus_id(char *text, int size, int device)
{
    snprintf(text, size, "7e57:%02x:00.0", device + 1);
    return 0;
}

static int get_uuid(char uuid[16], int device)
{
    memset(uuid, device + 1, 16);
    return 0;
}

static int get_attribute(int *value, int attribute)
{
    *value = attribute == COMPUTE_MAJOR             ? 8
             : attribute == PROCESSOR_COUNT         ? 108
             : attribute == SHARED_MEMORY_PER_BLOCK ? 166912
                                                    : 0;
    return 0;
}

static int get_properties(struct device_properties *properties)
{
    *properties = (struct device_properties){
        .name = "mock", .memory = 40ul << 30, .compute_major = 8, .processor_count = 108};
    return 0;
}

static int allocate(void **memory, size_t size)
{
    *memory = mmap(NULL, size ? size : 1, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return *memory == MAP_FAILED;
}

static int copy(void *to, const void *from, size_t size)
{
    memmove(to, from, size);
    return 0;
}

/* Large buffers are only cleared when they are new, and so are left untouched. */
static int fill(void *memory, int byte, size_t size)
{
    if (byte || size < 1 << 20)
        memset(memory, byte, size);
    return 0;
}

static int get_device_pointer(void **device_pointer, void *host_pointer)
{
    *device_pointer = host_pointer;
    return 0;
}

static int get_pointer_attributes(struct pointer_attributes *attributes)
{
    *attributes = (struct pointer_attributes){.type = CUDA_DEVICE_MEMORY, .device = current_device};
    return 0;
}

static int get_capture_status(void *stream, int *status)
{
    return give_zero(status);
}

static int get_stream_id(void *stream, unsigned long long *id)
{
    *id = (uintptr_t)stream;
    return 0;
}

static int run_host_function(void *stream, void (*function)(void *), void *argument)
{
    function(argument);
    return 0;
}

static const char *error_text(void)
{
    return "mock error";
}

static int get_error_text(int error, const char **text)
{
    *text = error_text();
    return 0;
}

static bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

static void *find_function(const char *name);

static int get_entry_point(const char *name, void **function, uint64_t flags, int *status)
{
    *function = find_function(name);
    if (entry_points_have_status && status)
        *status = 0;
    return 0;
}

static int get_entry_point_by_version(const char *name, void **function, unsigned version,
                                      uint64_t flags, int *status)
{
    return get_entry_point(name, function, flags, status);
}

static const struct {
    const char *name;
    void *function;
} functions[] = {
    {"cuCtxGetCurrent", give_context},
    {"cuCtxGetDevice", get_device},
    {"cuDeviceGet", get_device_by_number},
    {"cuDeviceGetAttribute", give_zero},
    {"cuDeviceGetUuid", get_uuid},
    {"cuGetErrorName", get_error_text},
    {"cuGetErrorString", get_error_text},
    {"cudaDeviceCanAccessPeer", give_zero},
    {"cudaDeviceGetAttribute", get_attribute},
    {"cudaDeviceGetPCIBusId", get_bus_id},
    {"cudaDriverGetVersion", get_version},
    {"cudaEventCreate", give_handle},
    {"cudaEventCreateWithFlags", give_handle},
    {"cudaGetDevice", get_device},
    {"cudaGetDeviceCount", get_device_count},
    {"cudaGetDeviceProperties", get_properties},
    {"cudaGetDeviceProperties_v2", get_properties},
    {"cudaGetDriverEntryPoint", get_entry_point},
    {"cudaGetDriverEntryPointByVersion", get_entry_point_by_version},
    {"cudaGetErrorString", error_text},
    {"cudaGetFuncBySymbol", give_context},
    {"cudaHostAlloc", allocate},
    {"cudaHostGetDevicePointer", get_device_pointer},
    {"cudaLaunchHostFunc", run_host_function},
    {"cudaMalloc", allocate},
    {"cudaMallocAsync", allocate},
    {"cudaMallocFromPoolAsync", allocate},
    {"cudaMemPoolCreate", give_handle},
    {"cudaMemcpy", copy},
    {"cudaMemcpyAsync", copy},
    {"cudaMemset", fill},
    {"cudaMemsetAsync", fill},
    {"cudaPointerGetAttributes", get_pointer_attributes},
    {"cudaRuntimeGetVersion", get_version},
    {"cudaSetDevice", set_device},
    {"cudaStreamCreateWithFlags", give_handle},
    {"cudaStreamCreateWithPriority", give_handle},
    {"cudaStreamGetCaptureInfo", get_capture_status},
    {"cudaStreamGetCaptureInfo_v2", get_capture_status},
    {"cudaStreamGetCaptureInfo_v3", get_capture_status},
    {"cudaStreamGetId", get_stream_id},
    {"cudaStreamIsCapturing", get_capture_status},
};

static void *find_function(const char *name)
{
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        if (!strcmp(name, functions[i].name))
            return functions[i].function;
    if (starts_with(name, "cuda") || starts_with(name, "cuCtx") ||
        starts_with(name, "cuLaunchKernel"))
        return succeed;
    return unsupported;
}

/* Redirecting the runtime. */

enum {
    JUMP_SIZE = 12,
    PAGE = 4096
};

static bool is_runtime_function(const Elf64_Sym *symbol, const char *name)
{
    return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
           symbol->st_size >= JUMP_SIZE && starts_with(name, "cuda") && name[4] >= 'A' &&
           name[4] <= 'Z' && !strchr(name, '.');
}

static bool redirect(uintptr_t from, void *to)
{
    unsigned char jump[JUMP_SIZE] = {0x48, 0xb8, [10] = 0xff, 0xe0}; /* mov $to, %rax; jmp *%rax */
    memcpy(jump + 2, &to, sizeof to);

    uintptr_t page = from / PAGE * PAGE;
    size_t size = from + JUMP_SIZE - page;
    if (mprotect((void *)page, size, PROT_READ | PROT_WRITE | PROT_EXEC))
        return false;
    memcpy((void *)from, jump, JUMP_SIZE);
    return !mprotect((void *)page, size, PROT_READ | PROT_EXEC);
}

/* Calls `visit` with each entry of the library's symbol table, and the entry's address. */
static void visit_symbols(void *libnccl,
                          void (*visit)(void *user, const Elf64_Sym *symbol, const char *name,
                                        uintptr_t address),
                          void *user)
{
    struct link_map *map;
    struct stat status;
    if (dlinfo(libnccl, RTLD_DI_LINKMAP, &map) || stat(map->l_name, &status))
        return;
    int descriptor = open(map->l_name, O_RDONLY);
    char *file = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (file == MAP_FAILED)
        return;

    const Elf64_Ehdr *header = (void *)file;
    const Elf64_Shdr *sections = (void *)(file + header->e_shoff);
    for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++) {
        if (section->sh_type != SHT_SYMTAB)
            continue;
        const Elf64_Sym *symbols = (void *)(file + section->sh_offset);
        const char *names = file + sections[section->sh_link].sh_offset;
        for (size_t i = 0; i < section->sh_size / sizeof *symbols; i++)
            visit(user, &symbols[i], names + symbols[i].st_name, map->l_addr + symbols[i].st_value);
    }
    munmap(file, status.st_size);
}

static void redirect_runtime(void *count, const Elf64_Sym *symbol, const char *name,
                             uintptr_t address)
{
    if (!is_runtime_function(symbol, name))
        return;
    if (!strcmp(name, "cudaGetDeviceProperties_v2") ||
        !strcmp(name, "cudaGetDriverEntryPointByVersion"))
        entry_points_have_status = true;
    *(int *)count += redirect(address, find_function(name));
}

int mock_gpu_attach(void *libnccl, int device)
{
    int redirected = 0;
    current_device = device;
    visit_symbols(libnccl, redirect_runtime, &redirected);
    return redirected;
}

/* The tables for older versions have the same name, and are larger. */
static void find_profiler(void *found, const Elf64_Sym *symbol, const char *name, uintptr_t address)
{
    if (!strcmp(name, "_ZL12ncclProfiler") && symbol->st_size == sizeof(void *))
        *(uintptr_t *)found = address;
}

void **mock_find_profiler(void *libnccl)
{
    uintptr_t found = 0;
    visit_symbols(libnccl, find_profiler, &found);
    return (void **)found;
}

/* NCCL names its shared memory with mkstemp. The rig removes what is listed here. */
int mkstemp(char *template)
{
    int descriptor = mkostemp(template, 0);
    if (descriptor >= 0 && starts_with(template, "/dev/shm/nccl-")) {
        int list = open(SHM_LIST, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
        dprintf(list, "%s\n", template);
        close(list);
    }
    return descriptor;
}

/* NVML. A device's handle is its bus number, which is its index plus one. */

#define ALIAS(name, function) __typeof__(function)(name) __attribute__((alias(#function)))

static int nvml_unsupported(void)
{
    return NVML_NOT_SUPPORTED;
}

ALIAS(nvmlInit, succeed);
ALIAS(nvmlInit_v2, succeed);
ALIAS(nvmlShutdown, succeed);
ALIAS(nvmlErrorString, error_text);
ALIAS(nvmlDeviceGetCount, get_device_count);
ALIAS(nvmlDeviceGetCount_v2, get_device_count);
ALIAS(nvmlDeviceGetFieldValues, nvml_unsupported);
ALIAS(nvmlDeviceGetNvLinkCapability, nvml_unsupported);
ALIAS(nvmlDeviceGetNvLinkRemotePciInfo, nvml_unsupported);
ALIAS(nvmlDeviceGetNvLinkState, nvml_unsupported);

int nvmlDeviceGetHandleByIndex(unsigned index, size_t *handle)
{
    *handle = index + 1;
    return 0;
}

int nvmlDeviceGetHandleByPciBusId(const char *bus_id, size_t *handle)
{
    *handle = strtoul(strchr(bus_id, ':') + 1, NULL, 16);
    return 0;
}

int nvmlDeviceGetIndex(size_t handle, unsigned *index)
{
    *index = handle - 1;
    return 0;
}

int nvmlDeviceGetCudaComputeCapability(size_t handle, int *major, int *minor)
{
    *major = 8;
    *minor = 0;
    return 0;
}

int nvmlDeviceGetP2PStatus(size_t first, size_t second, int capability, int *status)
{
    *status = NVML_NO_PEER_ACCESS;
    return 0;
}
