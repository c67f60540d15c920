/* What the environment asks for, through the variables of the Khronos loader and of ocl-icd. */
#ifndef ADAPTERS_OPENCL_SETTINGS_H
#define ADAPTERS_OPENCL_SETTINGS_H

#include <plugreg/log.h>
#include <plugreg/vendors_spec.h>

#include <limits.h>

#define NO_PLATFORM SIZE_MAX

struct settings {
    enum plugreg_log_level log_level;
    size_t default_platform; /* NO_PLATFORM if the variable is not a number */
    bool sort_by_devices;
    bool never_unload;
    bool legacy_termination;
    bool unique_base_names;
};

struct settings settings_read(void);

/* What OCL_ICD_VENDORS and OPENCL_VENDOR_PATH select. The result may point into `buffer`. */
struct plugreg_vendor_source settings_vendor_source(char buffer[PATH_MAX]);

#endif
