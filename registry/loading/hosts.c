#include "registry/loading/hosts.h"

#include <limits.h>
#include <string.h>

struct host {
    const void *address;
    uint64_t identity;
    char name[PATH_MAX]; /* copied under the loader's lock: the library may be on its way out */
};

static int identify(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    struct host *host = user;
    size_t length = strlen(object->dlpi_name);
    if (!object_contains(object, host->address) || length >= sizeof host->name)
        return 0;
    memcpy(host->name, object->dlpi_name, length + 1);
    host->identity = object_identity(object);
    return 1;
}

static bool find(const void *address, struct host *host)
{
    host->address = address;
    return address && loader_visit_objects(identify, host);
}

/* An address in no library, such as a closure that an interpreter made, needs no holding. */
void hosts_set(struct hosts *hosts, int place, const void *address)
{
    struct host host;
    bool found = find(address, &host);
    hosts->address[place] = found ? address : NULL;
    hosts->identity[place] = found ? host.identity : 0;
}

static void *hold(const void *address, uint64_t identity)
{
    struct host host;
    if (!find(address, &host) || host.identity != identity)
        return NULL;
    void *handle = loader_open(*host.name ? host.name : NULL, RTLD_LAZY | RTLD_NOLOAD, NULL);
    /* It may have been unloaded, and loaded elsewhere, while we waited for the loader's lock. */
    if (handle && (!find(address, &host) || host.identity != identity)) {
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
