#include "adapters/opencl/start.h"

#include "adapters/opencl/layers.h"
#include "adapters/opencl/vendor.h"
#include "registry/base/failure.h"

#include <plugreg/adapter.h>

#include <stdlib.h>

struct loader *the_loader;
bool loader_started;

static enum plugreg_status create_platform_list(struct loader *loader, char **why)
{
    struct plugreg_vendor_source sources[] = {
        [SOURCE_FILENAMES] = {PLUGREG_VENDOR_NAMES, NULL, "OCL_ICD_FILENAMES"},
        loader->settings.vendors,
        {0},
    };
    struct plugreg_vendors_spec spec = {
        .size = sizeof spec,
        .name = LOG_NAME,
        .sources = sources,
        .manifest_suffix = ".icd",
        .filter_variable = PLUGREG_OPENCL_VENDOR_FILTER,
        .admit = vendor_admit,
        .priority = vendor_priority,
        .release = vendor_release,
        .user = loader,
        /* Lazy, as ocl-icd binds. vendor_admit keeps open all that do not say they clean up. */
        .library_flags = PLUGREG_LIBRARY_LAZY | PLUGREG_LIBRARY_CLEANS_UP,
        .unique_base_names = loader->settings.unique_base_names,
    };
    return plugreg_vendors_create(loader->lists.registry, &spec, &loader->lists.platforms, why);
}

static enum plugreg_status create_layer_list(struct loader *loader, char **why)
{
    static const struct plugreg_vendor_source sources[] = {
        {PLUGREG_VENDOR_MANIFESTS, PLUGREG_OPENCL_LAYER_FOLDER, "OPENCL_LAYER_PATH"},
        {PLUGREG_VENDOR_NAMES, NULL, "OPENCL_LAYERS"},
        {0},
    };
    struct plugreg_vendors_spec spec = {
        .size = sizeof spec,
        .name = LOG_NAME " layers",
        .sources = sources,
        .manifest_suffix = ".lay",
        .filter_variable = PLUGREG_OPENCL_LAYER_FILTER,
        .admit = layer_admit,
        .user = loader,
        .library_flags = PLUGREG_LIBRARY_LAZY | PLUGREG_LIBRARY_RESIDENT,
    };
    return plugreg_vendors_create(loader->lists.registry, &spec, &loader->lists.layers, why);
}

/* In the gate of `the_loader`. It loads nothing. */
static enum plugreg_status create_loader(void *unused, char **why)
{
    (void)unused;
    if (loader_get())
        return PLUGREG_OK;
    struct loader *loader = calloc(1, sizeof *loader);
    if (!loader)
        return PLUGREG_NO_MEMORY;
    enum plugreg_status status = settings_read(&loader->settings, why);
    struct plugreg_options options = {sizeof options, {.level = loader->settings.log_level}};
    if (!status)
        status = plugreg_create(&options, &loader->lists.registry, why);
    if (!status)
        status = create_platform_list(loader, why);
    if (!status)
        status = create_layer_list(loader, why);
    loader->lists.vendor_source = loader->settings.vendors.list;
    if (status) {
        free((char *)loader->settings.vendors.list);
        plugreg_destroy(loader->lists.registry);
        free(loader);
        return status;
    }
    PUBLISH(the_loader, loader);
    if (loader->settings.default_platform == NO_PLATFORM)
        plugreg_log(loader->lists.registry, PLUGREG_LOG_ERROR, LOG_NAME,
                    "OCL_ICD_DEFAULT_PLATFORM must be a platform's number, from 0; "
                    "there is no default platform");
    return PLUGREG_OK;
}

void loader_start(void)
{
    char *why = NULL;
    enum plugreg_status status = loader_get() ? PLUGREG_OK
                                              : plugreg_gate_run(&the_loader, 0, "starting OpenCL",
                                                                 create_loader, NULL, &why);
    if (!status)
        status = plugreg_vendors_ensure(loader_get()->lists.platforms, &why);
    if (!status)
        status = plugreg_vendors_ensure(loader_get()->lists.layers, &why);
    if (!status)
        PUBLISH(loader_started, true);
    else if (status != PLUGREG_WOULD_DEADLOCK)
        plugreg_log(NULL, PLUGREG_LOG_ERROR, LOG_NAME, "cannot start: %s",
                    message_or_text(why, status));
    free(why);
}

const struct plugreg_opencl_lists *loader_lists(void)
{
    loader_start();
    const struct loader *loader = loader_get();
    return loader ? &loader->lists : NULL;
}
