/* The only calls of dlopen, dlsym and dlclose, and the questions about loaded objects. */
#include "registry/loading/loader.h"

#include "atomics/at_load.h"
#include "atomics/name_table.h"
#include "atomics/thread_sanitizer.h"
#include "registry/base/path.h"
#include "registry/loading/elf.h"
#include "registry/loading/spelling.h"
#include "registry/process/process.h"

#include <errno.h>
#include <gnu/lib-names.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

void *loader_open_from(plugreg_call_fn_ *call, const char *name, int mode, char **error)
{
    process_loader_enter();
    void *handle = call ? call(dlopen, name, mode) : dlopen(name, mode);
    /* Always read, so that the host's own next dlerror does not report our failure. */
    const char *text = handle ? NULL : dlerror();
    if (error)
        *error = text ? strdup(text) : NULL;
    process_loader_leave();
    return handle;
}

void *loader_open(const char *name, int mode, char **error)
{
    return loader_open_from(NULL, name, mode, error);
}

static bool sees_callers;

bool loader_sees_callers(void)
{
    return sees_callers;
}

static void find_owner_of_dlopen(void)
{
    struct loaded_object owner;
    const char *name =
        loader_identify(__extension__(const void *) dlopen, &owner) ? basename(owner.name) : "";
    sees_callers = !strcmp(name, LIBC_SO) || !strcmp(name, LIBDL_SO);
}
AT_LOAD(STAGE_SERVICES, find_owner_of_dlopen);

void loader_close(void *handle)
{
    process_loader_enter();
    /*
     * dlclose replaces the loader's records of the dependencies that stay, under a lock that
     * ThreadSanitizer cannot see. Hiding that also hides the reads of the library's destructors.
     */
    TSAN_LOADER_BEGIN();
    dlclose(handle);
    TSAN_LOADER_END();
    process_loader_leave();
}

void *loader_symbol(void *handle, const char *name)
{
    process_loader_enter();
    void *address = dlsym(handle, name);
    /* Clear the error with a call that succeeds. dlerror would translate and format it first. */
    struct link_map *unused;
    if (!address)
        dlinfo(handle, RTLD_DI_LINKMAP, &unused);
    process_loader_leave();
    return address;
}

static int visit_objects(int (*visit)(struct dl_phdr_info *object, size_t size, void *user),
                         void *user)
{
    process_loader_enter();
    TSAN_LOADER_BEGIN();
    int result = dl_iterate_phdr(visit, user);
    TSAN_LOADER_END();
    process_loader_leave();
    return result;
}

int loader_visit_objects(int (*visit)(struct dl_phdr_info *object, size_t size, void *user),
                         void *user)
{
    return process_loader_usable() ? visit_objects(visit, user) : 0;
}

bool object_needs(const struct dl_phdr_info *object, const struct dl_phdr_info *other)
{
    struct elf elf = elf_of_object(object);
    const char *file = basename(other->dlpi_name);
    size_t cursor = 0;
    for (const char *name; (name = elf_next_needed(&elf, &cursor));)
        if (!strcmp(basename(name), file))
            return true;
    return false;
}

uint64_t object_identity(const struct dl_phdr_info *object)
{
    return name_hash_long(object->dlpi_name, strlen(object->dlpi_name)) ^ object->dlpi_addr;
}

struct address_search {
    const void *address;
    struct loaded_object *found;
};

static int match_address(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    const struct address_search *search = user;
    if (!object_contains(object, search->address))
        return 0;
    struct loaded_object *found = search->found;
    found->info = *object;
    found->info.dlpi_name = found->name;
    /* It fits: the loader opened the file by this name. */
    *(char *)mempcpy(found->name, object->dlpi_name, strnlen(object->dlpi_name, PATH_MAX - 1)) = 0;
    return 1;
}

bool loader_identify(const void *address, struct loaded_object *object)
{
    return address &&
           loader_visit_objects(match_address, &(struct address_search){address, object});
}

bool loader_find_object(const void *address, struct dl_phdr_info *object)
{
    struct loaded_object found;
    if (!loader_identify(address, &found))
        return false;
    *object = found.info;
    object->dlpi_name = NULL;
    return true;
}

void loader_describe(void *handle, struct loaded_object *object)
{
    struct link_map *map;
    process_loader_enter();
    dlinfo(handle, RTLD_DI_LINKMAP, &map);
    TSAN_LOADER_BEGIN();
    const void *address = map->l_ld;
    TSAN_LOADER_END();
    /* Without asking whether the loader is usable: it has just given us this handle. */
    if (!visit_objects(match_address, &(struct address_search){address, object})) {
        /*
         * The walk missed it. Inside dlmopen it leaves out the program; and a library is missed if
         * its file was written over.
         */
        object->info =
            *map->l_name ? (struct dl_phdr_info){.dlpi_addr = map->l_addr} : loader_program();
        object->info.dlpi_name = object->name;
        stpcpy(object->name, map->l_name);
    }
    process_loader_leave();
}

struct dl_phdr_info loader_program(void)
{
    return (struct dl_phdr_info){.dlpi_addr = _r_debug.r_map->l_addr,
                                 .dlpi_name = "",
                                 .dlpi_phdr = (const void *)getauxval(AT_PHDR),
                                 .dlpi_phnum = (ElfW(Half))getauxval(AT_PHNUM)};
}

/* For a relative name, the loader noted the working folder of that time. */
static char *ask_for_origin(const char *name)
{
    char folder[PATH_MAX] = "";
    void *handle = loader_open(*name ? name : NULL, RTLD_LAZY | RTLD_NOLOAD, NULL);
    if (!handle)
        return NULL;
    process_loader_enter();
    dlinfo(handle, RTLD_DI_ORIGIN, folder);
    process_loader_leave();
    loader_close(handle);
    return path_join(folder, basename(name));
}

bool loader_origin(const char *name, char **path)
{
    /* In a setuid process, the program's $ORIGIN may lead only to the system's folders. */
    *path = NULL;
    if (!*name && getauxval(AT_SECURE))
        return true;
    bool was_run_by_the_kernel = !*name && getauxval(AT_BASE); /* and not as ld.so's argument */
    *path = *name == '/'            ? strdup(name)
            : was_run_by_the_kernel ? path_of_program()
                                    : ask_for_origin(name);
    return *path || errno != ENOMEM;
}

Dl_serinfo *loader_list_folders(void)
{
    Dl_serinfo size, *folders = NULL;
    Dl_info unused;
    void *map; /* which is what glibc's handles are */
    process_loader_enter();
    if (dladdr1((const void *)_r_debug.r_ldbase, &unused, &map, RTLD_DL_LINKMAP) &&
        !dlinfo(map, RTLD_DI_SERINFOSIZE, &size) &&
        (folders = malloc(sizeof size + size.dls_size))) {
        *folders = size;
        dlinfo(map, RTLD_DI_SERINFO, folders);
    }
    process_loader_leave();
    return folders;
}

static int match_name(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    const char *name = user;
    if (!strcmp(object->dlpi_name, name))
        return 1;
    if (strchr(name, '/') || is_name_of_copy(object->dlpi_name))
        return 0;
    struct elf elf = elf_of_object(object);
    return !strcmp(basename(object->dlpi_name), name) ||
           (elf.dynamic_count && elf.soname && !strcmp(elf_string(&elf, elf.soname), name));
}

/* Even with RTLD_NOLOAD dlopen searches the disk, so it is asked only when a match is likely. */
void *loader_open_loaded(plugreg_call_fn_ *call, const char *name)
{
    return loader_visit_objects(match_name, (void *)name)
               ? loader_open_from(call, name, RTLD_LAZY | RTLD_NOLOAD, NULL)
               : NULL;
}

/* Not RTLD_DEFAULT, which would make what it finds a dependency of ours. */
void *loader_global_symbol(const char *name)
{
    void *program = loader_open(NULL, RTLD_LAZY, NULL);
    return program ? loader_symbol(program, name) : NULL;
}
