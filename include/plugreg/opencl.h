/*
 * What plugreg's libOpenCL.so.1 offers beyond OpenCL: its vendor list. It exports only OpenCL's
 * symbols, so ask clGetExtensionFunctionAddress for PLUGREG_OPENCL_LISTS; other loaders give NULL.
 */
#ifndef PLUGREG_OPENCL_H
#define PLUGREG_OPENCL_H

#include <plugreg/vendors.h>

PLUGREG_BEGIN_DECLS

#define PLUGREG_OPENCL_LISTS "clGetVendorListsPLUGREG"
/* Where vendors and layers are looked for by default. */
#define PLUGREG_OPENCL_VENDOR_FOLDER "/etc/OpenCL/vendors"
#define PLUGREG_OPENCL_LAYER_FOLDER "/etc/OpenCL/layers"
/* The variables that filter them. */
#define PLUGREG_OPENCL_VENDOR_FILTER "PLUGREG_OPENCL_VENDORS"
#define PLUGREG_OPENCL_LAYER_FILTER "PLUGREG_OPENCL_LAYERS"

/* The `data` of an entry in `platforms`. The entry's name is the platform's. */
struct plugreg_opencl_platform {
    void *id; /* a cl_platform_id */
    const char *suffix;
    int icd_version; /* of cl_khr_icd: 1 or 2 */
    bool unloadable; /* unlisting it also unmaps it */
};

/* They last as long as the process, and are filled. */
struct plugreg_opencl_lists {
    struct plugreg *registry;          /* to drain; never to destroy */
    struct plugreg_vendors *platforms; /* to read, rescan, add to and remove from */
    struct plugreg_vendors *layers;    /* only to read; nearest the vendors first */
    const char *vendor_source;         /* the vendor folder, or what OCL_ICD_VENDORS chose */
};

/* The type of PLUGREG_OPENCL_LISTS. Any thread may call it. NULL if memory ran out. */
typedef const struct plugreg_opencl_lists *plugreg_opencl_lists_fn(void);

PLUGREG_END_DECLS

#endif
