/*
 * A vendor list: finds the network providers in a folder, ranks them, and goes on using one that is
 * taken off the list. NET_PROVIDER filters them, and NET_PROVIDER_PATH names other folders.
 */
#include "examples/providers/provider.h"

#include <plugreg/plugreg.h>

#include <stdio.h>
#include <stdlib.h>

/* Called once for each library that is found. A failure refuses that library alone. */
static enum plugreg_status admit(void *user, struct plugreg_library *library,
                                 struct plugreg_admission *admission, char **why)
{
    (void)user;
    struct provider *provider = plugreg_library_symbol(library, "net_provider");
    if (!provider)
        return plugreg_fail(why, PLUGREG_MISSING_SYMBOL, "it has no net_provider");
    if (!provider->gigabits())
        return plugreg_fail(why, PLUGREG_REFUSED, "it found no device");
    return plugreg_admission_yield(admission, NULL, provider, why);
}

/* The priority hook: the fastest comes first. */
static int64_t speed_of(void *user, const struct plugreg_vendor *entry)
{
    (void)user;
    const struct provider *provider = entry->data;
    return provider->gigabits();
}

static void show(const char *step, struct plugreg_vendors *list)
{
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_vendor_view *view = plugreg_vendors_read(list, guard);
    printf("%s:", step);
    for (size_t i = 0; i < view->count; i++)
        printf(" %s", view->entries[i]->name);
    printf(" (%zu refused)\n", view->refusal_count);
    plugreg_read_end(guard);
}

/* The pin keeps the entry and its library after the section has ended. NULL if there is none. */
static const struct plugreg_vendor *pin_fastest(struct plugreg_vendors *list)
{
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_vendor_view *view = plugreg_vendors_read(list, guard);
    const struct plugreg_vendor *entry = view->count ? view->entries[0] : NULL;
    if (entry)
        plugreg_vendor_pin(entry);
    plugreg_read_end(guard);
    return entry;
}

static enum plugreg_status run(struct plugreg *registry, char **why)
{
    static const struct plugreg_vendor_source sources[] = {
        {PLUGREG_VENDOR_FOLDERS, PROVIDER_FOLDER, "NET_PROVIDER_PATH"},
        {0},
    };
    struct plugreg_vendors_spec spec = {
        .size = sizeof spec,
        .name = "providers",
        .sources = sources,
        .library_suffix = "-net.so", /* so libtcp-net.so is called tcp */
        .filter_variable = "NET_PROVIDER",
        .admit = admit,
        .priority = speed_of,
    };
    struct plugreg_vendors *list;
    enum plugreg_status status = plugreg_vendors_create(registry, &spec, &list, why);
    if (!status)
        status = plugreg_vendors_ensure(list, why);
    if (status)
        return status;
    show("found", list);

    const struct plugreg_vendor *fastest = pin_fastest(list);
    if (!fastest)
        return plugreg_fail(why, PLUGREG_NOT_FOUND, "there is no provider");
    status = plugreg_vendors_remove(list, fastest->name, why);
    if (!status) {
        show("after a remove", list);
        printf("still pinned: %s, at %d Gb/s\n", fastest->name, (int)speed_of(NULL, fastest));
        status = plugreg_vendors_rescan(list, why);
    }
    if (!status)
        show("after a rescan", list);
    plugreg_vendor_unpin(fastest);
    return status;
}

int main(void)
{
    struct plugreg *registry;
    char *why = NULL;
    enum plugreg_status status = plugreg_create(NULL, &registry, &why);
    if (!status)
        status = run(registry, &why);
    if (status)
        fprintf(stderr, "%s\n", why ? why : plugreg_status_text(status));
    free(why);
    return plugreg_destroy(registry) || status ? EXIT_FAILURE : EXIT_SUCCESS;
}
