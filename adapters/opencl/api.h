/* OpenCL's declarations, with what is newer than the headers that distributions ship. */
#ifndef ADAPTERS_OPENCL_API_H
#define ADAPTERS_OPENCL_API_H

#include "adapters/opencl/entry_points.h"

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_1_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#pragma GCC visibility push(default)
#include <CL/cl_egl.h>
#include <CL/opencl.h>
#pragma GCC visibility pop

#ifndef CL_VERSION_3_0
typedef cl_ulong cl_mem_properties;
#endif
/* From CL/cl_layer.h, which the headers of RHEL 8 and 9 lack. */
#define CL_LAYER_API_VERSION 0x4240
#define CL_LAYER_API_VERSION_100 100
#ifndef CL_ICD2_TAG_KHR
#define CL_ICD2_TAG_KHR ((intptr_t)(sizeof(intptr_t) == 4 ? 0x434C3331 : 0x4F50454E434C3331))
#endif
#ifndef CL_PLATFORM_UNLOADABLE_KHR
#define CL_PLATFORM_UNLOADABLE_KHR 0x0921
#endif

typedef void (*context_error_callback)(const char *, const void *, size_t, void *);
typedef void (*context_callback)(cl_context, void *);
typedef void (*event_callback)(cl_event, cl_int, void *);
typedef void (*memory_callback)(cl_mem, void *);
typedef void (*program_callback)(cl_program, void *);
typedef void (*svm_free_callback)(cl_command_queue, cl_uint, void **, void *);
typedef void (*native_kernel)(void *);

/* Declares what the headers lack. The compiler checks the other rows against them. */
#pragma GCC visibility push(default)
#define PROTOTYPE(kind, version, result, name, ...) result name(__VA_ARGS__);
ENTRY_POINTS(PROTOTYPE, IGNORE_ROW)
#undef PROTOTYPE
#pragma GCC visibility pop

/* A vendor's own table ends with the last slot of its OpenCL version. */
struct table {
#define FUNCTION_SLOT(kind, version, result, name, ...) result (*name)(__VA_ARGS__); /* NOLINT */
#define UNUSED_SLOT(name) void *name;                                                /* NOLINT */
    ENTRY_POINTS(FUNCTION_SLOT, UNUSED_SLOT)
#undef FUNCTION_SLOT
#undef UNUSED_SLOT
};

#define TABLE_SLOTS (sizeof(struct table) / sizeof(void *))

/* How every handle starts. Only a vendor of cl_khr_icd 2 has the second word, which is ours. */
struct object {
    const struct table *table;
    const struct table *loader_table;
};

/* ISO C has no cast between function pointers and void *; POSIX requires it to work. */
#define AS(type, pointer) (__extension__(type)(pointer))

#endif
