#include "registry/loading/hosts.h"
#include "registry/loading/image.h"
#include "registry/process/process.h"

/* The first objects on the loader's list came with the program, and are never unloaded. */
static size_t permanent_objects;

struct host_search {
    struct host host;
    size_t index;
};

static int find_host(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    struct host_search *search = user;
    bool is_permanent = search->index++ < permanent_objects || !*object->dlpi_name;
    if (!object_contains(object, search->host.address))
        return 0;
    search->host.identity = is_permanent ? 0 : object_identity(object);
    return 1;
}

bool hosts_include(const struct hosts *hosts, struct host host)
{
    for (size_t i = 0; hosts && i < HOSTS_MAX; i++)
        if (hosts->at[i].identity == host.identity)
            return true;
    return false;
}

struct host host_of(const void *address, const struct hosts *besides)
{
    struct host_search search = {{address, 0}, 0};
    if (address)
        loader_visit_objects(find_host, &search);
    return search.host.identity && !hosts_include(besides, search.host) ? search.host
                                                                        : (struct host){0};
}

struct hosts hosts_of(const void *const addresses[HOSTS_MAX], const struct hosts *besides)
{
    struct hosts hosts = {0};
    for (size_t i = 0; i < HOSTS_MAX; i++) {
        struct host host = host_of(addresses[i], besides);
        if (!hosts_include(&hosts, host))
            hosts.at[i] = host;
    }
    return hosts;
}

static bool is_present(struct host host, struct loaded_object *object)
{
    return loader_identify(host.address, object) && object_identity(&object->info) == host.identity;
}

/* Then a dlopen would run the constructors of a finalised library again. */
static bool is_exiting(void)
{
    writer_lock();
    bool exiting = process_exiting_locked();
    writer_unlock();
    return exiting;
}

bool host_hold(struct hold *hold, struct host host)
{
    *hold = (struct hold){host, NULL, image_use_if_open(host.identity)};
    if (hold->library || !process_loader_usable() || is_exiting())
        return true;
    struct loaded_object object;
    if (!is_present(host, &object))
        return false;
    /* No other thread can unload it now, and a dlopen in the middle of its own dlclose is unsafe.
     */
    if (loader_lock_is_own())
        return true;
    hold->handle = loader_open(object.name, RTLD_LAZY | RTLD_NOLOAD, NULL);
    /* It may have been unloaded, and loaded elsewhere, while we waited for the loader's lock. */
    return hold->handle && is_present(host, &object);
}

void host_release(const struct hold *hold)
{
    if (is_exiting())
        return;
    plugreg_library_close(hold->library);
    if (hold->handle)
        loader_close(hold->handle);
}

bool hosts_hold_unlocking(struct holds *holds, const struct hosts *hosts, const struct hosts *more)
{
    holds->count = 0;
    for (size_t i = 0; i < 2 * HOSTS_MAX; i++) {
        const struct hosts *group = i < HOSTS_MAX ? hosts : more;
        if (group && group->at[i % HOSTS_MAX].identity)
            holds->at[holds->count++] = (struct hold){.host = group->at[i % HOSTS_MAX]};
    }
    if (!holds->count)
        return true;
    bool present = true;
    process_work_begin_locked();
    writer_unlock();
    for (size_t i = 0; i < holds->count; i++)
        present &= host_hold(&holds->at[i], holds->at[i].host);
    writer_lock();
    process_work_end_locked();
    return present;
}

void hosts_release_unlocking(const struct holds *holds)
{
    if (!holds->count)
        return;
    process_work_begin_locked();
    writer_unlock();
    for (size_t i = holds->count; i--;)
        host_release(&holds->at[i]);
    writer_lock();
    process_work_end_locked();
}

/* Unless dlopen is loading us, all that is loaded so far came with the program. */
__attribute__((constructor)) static void count_permanent_objects(void)
{
    struct host_search search = {0};
    if (!loader_lock_is_own())
        loader_visit_objects(find_host, &search);
    permanent_objects = search.index;
}
