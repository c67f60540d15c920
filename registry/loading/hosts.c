#include "registry/loading/hosts.h"

#include <string.h>

/* An address in no library, such as a closure that an interpreter made, needs no holding. */
void hosts_set(struct hosts *hosts, int place, const void *address)
{
    struct loaded_object host;
    bool found = loader_identify(address, &host);
    hosts->address[place] = found ? address : NULL;
    hosts->identity[place] = found ? object_identity(&host.info) : 0;
}

static bool find(const void *address, uint64_t identity, struct loaded_object *host)
{
    return loader_identify(address, host) && object_identity(&host->info) == identity;
}

static void *hold(const void *address, uint64_t identity)
{
    struct loaded_object host;
    if (!find(address, identity, &host))
        return NULL;
    void *handle = loader_open(*host.name ? host.name : NULL, RTLD_LAZY | RTLD_NOLOAD, NULL);
    /* It may have been unloaded, and loaded elsewhere, while we waited for the loader's lock. */
    if (handle && !find(address, identity, &host)) {
        loader_close(handle);
        return NULL;
    }
    return handle;
}

static bool is_repeat(const struct hosts *hosts, int place)
{
    for (int earlier = 0; earlier < place; earlier++)
        if (hosts->identity[earlier] == hosts->identity[place])
            return true;
    return false;
}

bool hosts_hold(const struct hosts *hosts, void *handles[HOSTS_MAX])
{
    memset(handles, 0, HOSTS_MAX * sizeof *handles);
    for (int place = 0; place < HOSTS_MAX; place++) {
        if (!hosts->address[place] || is_repeat(hosts, place))
            continue;
        handles[place] = hold(hosts->address[place], hosts->identity[place]);
        if (!handles[place]) {
            hosts_release(handles);
            return false;
        }
    }
    return true;
}

void hosts_release(void *handles[HOSTS_MAX])
{
    for (int place = HOSTS_MAX - 1; place >= 0; place--)
        if (handles[place])
            loader_close(handles[place]);
}
