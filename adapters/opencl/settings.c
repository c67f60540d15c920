#include "adapters/opencl/settings.h"

#include <plugreg/adapter.h>
#include <plugreg/opencl.h>

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define VARIABLES(X)                             \
    X(OCL_ICD_ASSUME_ICD_EXTENSION)              \
    X(OCL_ICD_DEBUG)                             \
    X(OCL_ICD_ENABLE_TRACE)                      \
    X(OCL_ICD_DEFAULT_PLATFORM)                  \
    X(OCL_ICD_PLATFORM_SORT)                     \
    X(OCL_ICD_DISABLE_DYNAMIC_LIBRARY_UNLOADING) \
    X(OCL_ICD_FORCE_LEGACY_TERMINATION)          \
    X(OCL_ICD_VENDORS)                           \
    X(OPENCL_VENDOR_PATH)                        \
    X(PLUGREG_OPENCL_UNIQUE_NAMES)
#define CONSTANT(name) name,
#define NAME(name) #name,

enum {
    VARIABLES(CONSTANT) VARIABLE_COUNT
};

static bool is_on(const char *text)
{
    static const char *const words[] = {"1", "t", "true", "yes", "on"};
    for (size_t i = 0; text && i < sizeof words / sizeof *words; i++)
        if (plugreg_text_alike(text, words[i]))
            return true;
    return false;
}

/* Quiet by default, as the loaders that we stand in for are: `plugreg vendors` has the reasons. */
static enum plugreg_log_level log_level(const char *debug, const char *trace)
{
    long mask = debug ? strtol(debug, NULL, 0) : 0; /* 1 is for warnings */
    if (is_on(trace) || mask > 1)
        return PLUGREG_LOG_DEBUG;
    return mask ? PLUGREG_LOG_WARNING : PLUGREG_LOG_ERROR;
}

static size_t default_platform(const char *text)
{
    if (!text)
        return 0;
    char *end;
    long index = strtol(text, &end, 10);
    return end == text || end[strspn(end, " \t\r\n")] || index < 0 ? NO_PLATFORM : (size_t)index;
}

/* Its list is NULL if memory ran out. */
static struct plugreg_vendor_source vendor_source(const char *chosen, const char *folder)
{
    folder = folder ? folder : PLUGREG_OPENCL_VENDOR_FOLDER;
    struct stat info;
    if (!chosen || (!stat(chosen, &info) && S_ISDIR(info.st_mode)))
        return (struct plugreg_vendor_source){PLUGREG_VENDOR_MANIFESTS,
                                              strdup(chosen ? chosen : folder), NULL};
    const char *extension = strrchr(chosen, '.');
    if (!extension || !plugreg_text_alike(extension, ".icd"))
        return (struct plugreg_vendor_source){PLUGREG_VENDOR_NAMES, strdup(chosen), NULL};
    char path[PATH_MAX];
    bool is_in_folder =
        !strchr(chosen, '/') &&
        (unsigned)snprintf(path, sizeof path, "%s/%s", folder, chosen) < sizeof path &&
        !stat(path, &info);
    return (struct plugreg_vendor_source){PLUGREG_VENDOR_MANIFESTS,
                                          strdup(is_in_folder ? path : chosen), NULL};
}

enum plugreg_status settings_read(struct settings *settings, char **why)
{
    static const char *const names[] = {VARIABLES(NAME)};
    char *text[VARIABLE_COUNT] = {0};
    enum plugreg_status status = PLUGREG_OK;
    for (size_t i = 0; i < VARIABLE_COUNT && !status; i++)
        status = plugreg_variable_text(NULL, names[i], &text[i], why);
    *settings = (struct settings){
        .log_level = log_level(text[OCL_ICD_DEBUG], text[OCL_ICD_ENABLE_TRACE]),
        .default_platform = default_platform(text[OCL_ICD_DEFAULT_PLATFORM]),
        .sort_by_devices = !text[OCL_ICD_PLATFORM_SORT] ||
                           !plugreg_text_alike(text[OCL_ICD_PLATFORM_SORT], "none"),
        .assume_icd = text[OCL_ICD_ASSUME_ICD_EXTENSION], /* even "0", as in ocl-icd */
        .never_unload = is_on(text[OCL_ICD_DISABLE_DYNAMIC_LIBRARY_UNLOADING]),
        .legacy_termination = is_on(text[OCL_ICD_FORCE_LEGACY_TERMINATION]),
        .unique_base_names = is_on(text[PLUGREG_OPENCL_UNIQUE_NAMES]),
        .vendors = vendor_source(text[OCL_ICD_VENDORS], text[OPENCL_VENDOR_PATH]),
    };
    for (size_t i = 0; i < VARIABLE_COUNT; i++)
        free(text[i]);
    return status || settings->vendors.list ? status : PLUGREG_NO_MEMORY;
}
