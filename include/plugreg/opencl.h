/**
 * @file
 * What plugreg's libOpenCL.so.1 offers beyond OpenCL: its vendor lists.
 *
 * The library exports only OpenCL's symbols, so ask clGetExtensionFunctionAddress for
 * PLUGREG_OPENCL_LISTS. Other loaders give NULL for it.
 */
#ifndef PLUGREG_OPENCL_H
#define PLUGREG_OPENCL_H

#include <plugreg/vendors.h>

PLUGREG_BEGIN_DECLS

/**
 * The name to ask clGetExtensionFunctionAddress for.
 *
 * The result is a plugreg_opencl_lists_fn(3), or NULL under another loader.
 */
#define PLUGREG_OPENCL_LISTS "clGetVendorListsPLUGREG"

/** Where OpenCL's vendors are looked for by default. */
#define PLUGREG_OPENCL_VENDOR_FOLDER "/etc/OpenCL/vendors"

/** Where OpenCL's layers are looked for by default. */
#define PLUGREG_OPENCL_LAYER_FOLDER "/etc/OpenCL/layers"

/** The variable that filters OpenCL's vendors. */
#define PLUGREG_OPENCL_VENDOR_FILTER "PLUGREG_OPENCL_VENDORS"

/** The variable that filters OpenCL's layers. */
#define PLUGREG_OPENCL_LAYER_FILTER "PLUGREG_OPENCL_LAYERS"

/**
 * The data of an entry in the list of OpenCL's platforms.
 *
 * The entry's name is the platform's.
 */
struct plugreg_opencl_platform {
    void *id;           /**< The cl_platform_id. */
    const char *suffix; /**< The suffix of its extension functions' names. */
    int icd_version;    /**< The version of cl_khr_icd that it follows: 1 or 2. */
    bool unloadable;    /**< Taking it out of the list also unmaps it. */
};

/**
 * The vendor lists of plugreg's OpenCL loader.
 *
 * They are filled already, and last as long as the process.
 */
struct plugreg_opencl_lists {
    /** Their registry, to drain but never to destroy. */
    struct plugreg *registry;
    /** The platforms, to read, rescan, add to and remove from. */
    struct plugreg_vendors *platforms;
    /** The layers, only to read. The one nearest the vendors comes first. */
    struct plugreg_vendors *layers;
    /** The vendor folder, or what OCL_ICD_VENDORS chose. */
    const char *vendor_source;
};

/**
 * The type of the function that PLUGREG_OPENCL_LISTS names.
 *
 * It returns a plugreg_opencl_lists(3) that lasts as long as the process, or NULL if memory ran
 * out.
 *
 * @threads Any thread. It loads the vendors if that has not been done yet.
 */
typedef const struct plugreg_opencl_lists *plugreg_opencl_lists_fn(void);

PLUGREG_END_DECLS

#endif
