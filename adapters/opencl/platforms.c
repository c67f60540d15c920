#include "adapters/opencl/platforms.h"

typedef bool platform_test(const struct platform *platform, const void *key);

static ck_stack_t kept;

void platform_keep(struct platform *platform)
{
    platform->kept = true;
    platform->shown.unloadable = false;
    stack_push(&kept, &platform->link);
}

static struct platform *search_kept(platform_test *test, const void *key)
{
    STACK_EACH (struct platform, platform, &kept)
        if (test(platform, key))
            return platform;
    return NULL;
}

static bool any_platform(platform_test *test, const void *key)
{
    if (search_kept(test, key))
        return true;
    bool found = false;
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_vendor_view *view = platforms_read(guard);
    for (size_t i = 0; i < view->count && !found; i++)
        found = test(view->data[i], key);
    plugreg_read_end(guard);
    return found;
}

static bool has_id(const struct platform *platform, const void *id)
{
    return platform->shown.id == id;
}

static bool has_3_1_in(const struct platform *platform, const void *table)
{
    return platform->table == table && platform->has_3_1;
}

struct platform *platform_find_kept(cl_platform_id id)
{
    return search_kept(has_id, id);
}

bool platform_is_known(cl_platform_id id)
{
    return any_platform(has_id, id);
}

bool platform_table_has_3_1(const struct table *table)
{
    return any_platform(has_3_1_in, table);
}

cl_platform_id platform_default(void)
{
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_vendor_view *view = platforms_read(guard);
    size_t index = view->count ? loader_get()->settings.default_platform : NO_PLATFORM;
    const struct platform *platform = index < view->count ? view->data[index] : NULL;
    cl_platform_id id = platform ? platform->shown.id : NULL;
    plugreg_read_end(guard);
    return id;
}
