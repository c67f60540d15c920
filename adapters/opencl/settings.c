#include "adapters/opencl/settings.h"

#include <plugreg/opencl.h>
#include <plugreg/text.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* An empty variable counts as unset. */
static const char *variable(const char *name, const char *fallback)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : fallback;
}

static bool is_on(const char *name)
{
    static const char *const words[] = {"1", "t", "true", "yes", "on"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (plugreg_text_alike(variable(name, ""), words[i]))
            return true;
    return false;
}

/* Quiet by default, as the loaders that we stand in for are: `plugreg vendors` has the reasons. */
static enum plugreg_log_level log_level(void)
{
    long mask = strtol(variable("OCL_ICD_DEBUG", "0"), NULL, 0); /* 1 is for warnings */
    if (is_on("OCL_ICD_ENABLE_TRACE") || mask > 1)
        return PLUGREG_LOG_DEBUG;
    return mask ? PLUGREG_LOG_WARNING : PLUGREG_LOG_ERROR;
}

static size_t default_platform(void)
{
    const char *text = variable("OCL_ICD_DEFAULT_PLATFORM", "0");
    char *end;
    long index = strtol(text, &end, 10);
    return end == text || end[strspn(end, " \t\r\n")] || index < 0 ? NO_PLATFORM : (size_t)index;
}

struct settings settings_read(void)
{
    return (struct settings){
        .log_level = log_level(),
        .default_platform = default_platform(),
        .sort_by_devices = !plugreg_text_alike(variable("OCL_ICD_PLATFORM_SORT", ""), "none"),
        .never_unload = is_on("OCL_ICD_DISABLE_DYNAMIC_LIBRARY_UNLOADING"),
        .legacy_termination = is_on("OCL_ICD_FORCE_LEGACY_TERMINATION"),
        .unique_base_names = is_on("PLUGREG_OPENCL_UNIQUE_NAMES"),
    };
}

struct plugreg_vendor_source settings_vendor_source(char buffer[PATH_MAX])
{
    const char *folder = variable("OPENCL_VENDOR_PATH", PLUGREG_OPENCL_VENDOR_FOLDER);
    const char *chosen = variable("OCL_ICD_VENDORS", folder), *extension = strrchr(chosen, '.');
    struct plugreg_vendor_source source = {PLUGREG_VENDOR_MANIFESTS, chosen, NULL};
    struct stat info;
    if (chosen == folder || (!stat(chosen, &info) && S_ISDIR(info.st_mode)))
        return source;
    if (!extension || !plugreg_text_alike(extension, ".icd"))
        source.kind = PLUGREG_VENDOR_NAMES;
    else if (!strchr(chosen, '/') &&
             (unsigned)snprintf(buffer, PATH_MAX, "%s/%s", folder, chosen) < PATH_MAX &&
             !stat(buffer, &info))
        source.list = buffer;
    return source;
}
