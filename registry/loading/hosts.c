/* Finds the library that a hook is in, and holds it: by one more use, or by a dlopen. */
#include "registry/loading/hosts.h"

#include "atomics/at_load.h"
#include "registry/loading/image.h"
#include "registry/process/process.h"

#include <stdlib.h>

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
    bool is_permanent = search->index++ < permanent_objects;
    if (!object_contains(object, search->host.address))
        return 0;
    search->host.identity = is_permanent ? 0 : object_identity(object);
    return 1;
}

bool hosts_include(const struct plugreg_hosts *hosts, struct host host)
{
    for (size_t i = 0; hosts && i < PLUGREG_HOSTS_MAX; i++)
        if (hosts->at[i].identity == host.identity)
            return true;
    return false;
}

struct host host_of(const void *address, const struct plugreg_hosts *besides)
{
    struct host_search search = {{address, 0}, 0};
    if (address)
        loader_visit_objects(find_host, &search);
    return search.host.identity && !hosts_include(besides, search.host) ? search.host
                                                                        : (struct host){0};
}

struct plugreg_hosts hosts_of(const void *const addresses[PLUGREG_HOSTS_MAX],
                              const struct plugreg_hosts *besides)
{
    struct plugreg_hosts hosts = {0};
    for (size_t i = 0; i < PLUGREG_HOSTS_MAX; i++) {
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

/* During exit nothing is held: a dlopen would run a finalised library's constructors again. */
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
    /*
     * We hold the loader's lock, so no other thread can unload it. This may be its own dlclose,
     * during which a dlopen is unsafe.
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

bool hosts_hold_unlocking(struct holds *holds, const struct plugreg_hosts *hosts,
                          const struct plugreg_hosts *more)
{
    holds->count = 0;
    for (size_t i = 0; i < 2 * PLUGREG_HOSTS_MAX; i++) {
        const struct plugreg_hosts *group = i < PLUGREG_HOSTS_MAX ? hosts : more;
        if (group && group->at[i % PLUGREG_HOSTS_MAX].identity)
            holds->at[holds->count++] = (struct hold){.host = group->at[i % PLUGREG_HOSTS_MAX]};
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

static bool holds_any(const struct plugreg_hosts *hosts)
{
    for (size_t i = 0; i < PLUGREG_HOSTS_MAX; i++)
        if (hosts->at[i].identity)
            return true;
    return false;
}

enum plugreg_status plugreg_hosts_find(const struct plugreg *registry,
                                       const void *const hooks[PLUGREG_HOSTS_MAX],
                                       struct plugreg_hosts **result, char **why)
{
    struct plugreg_hosts hosts = hosts_of(hooks, &registry->hosts);
    *result = holds_any(&hosts) ? malloc(sizeof hosts) : NULL;
    if (*result)
        **result = hosts;
    return *result || !holds_any(&hosts) ? PLUGREG_OK : fail_no_memory(why);
}

enum plugreg_status plugreg_hosts_run(const struct plugreg_hosts *hosts, const void *caller,
                                      enum plugreg_status (*work)(void *user, char **why),
                                      void *user, char **why)
{
    if (!hosts)
        return work(user, why);
    struct plugreg_hosts others = *hosts;
    uint64_t running = host_of(caller, NULL).identity;
    for (size_t i = 0; i < PLUGREG_HOSTS_MAX; i++)
        if (others.at[i].identity == running)
            others.at[i] = (struct host){0};
    struct holds holds;
    writer_lock();
    bool present = hosts_hold_unlocking(&holds, &others, NULL);
    writer_unlock();
    enum plugreg_status status =
        present
            ? work(user, why)
            : plugreg_fail(why, PLUGREG_UNAVAILABLE, "the library of the hooks has been unloaded");
    writer_lock();
    hosts_release_unlocking(&holds);
    writer_unlock();
    return status;
}

/* Walks up to `wanted`, and gives 1 if an object before it needs it. */
static int needs_object(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    const struct dl_phdr_info *wanted = user;
    if (object->dlpi_phdr == wanted->dlpi_phdr)
        return -1;
    return object_needs(object, wanted);
}

/* All up to ld.so came with the program. After it, the first that nothing needs was dlopened. */
static int count_permanent(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    bool *is_past_loader = user;
    if (!permanent_objects && *object->dlpi_name) /* inside dlmopen, where all may be unloaded */
        return 1;
    if (*is_past_loader && loader_visit_objects(needs_object, object) != 1)
        return 1;
    *is_past_loader |= object->dlpi_addr == _r_debug.r_ldbase;
    permanent_objects++;
    return 0;
}

static void count_permanent_objects(void)
{
    loader_visit_objects(count_permanent, &(bool){false});
}
AT_LOAD(STAGE_SERVICES, count_permanent_objects);
