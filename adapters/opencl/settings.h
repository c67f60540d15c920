/* What the environment asks for, through the variables of the Khronos loader and of ocl-icd. */
#ifndef ADAPTERS_OPENCL_SETTINGS_H
#define ADAPTERS_OPENCL_SETTINGS_H

#include <plugreg/log.h>
#include <plugreg/vendors_spec.h>

#define NO_PLATFORM SIZE_MAX

struct settings {
    enum plugreg_log_level log_level;
    size_t default_platform; /* NO_PLATFORM if the variable is not a number */
    bool sort_by_devices;
    bool assume_icd;
    bool never_unload;
    bool legacy_termination;
    bool unique_base_names;
    /* What OCL_ICD_VENDORS and OPENCL_VENDOR_PATH select. The caller frees its list. */
    struct plugreg_vendor_source vendors;
};

enum plugreg_status settings_read(struct settings *settings, char **why);

#endif
