/*
 * Finds out how the loader was set up. dlinfo lists its folders, but takes no lock against another
 * thread's dlopen, so it is asked once, in a constructor. It does not say where each folder came
 * from, nor where the cache is; the texts in the loader's own image do.
 */
#include "registry/loading/loader_setup.h"

#include "atomics/at_load.h"
#include "registry/loading/loader.h"
#include "registry/loading/own_folders.h"

#include <argz.h>
#include <string.h>

struct loader_setup loader_setup = {.cache_path = "/etc/ld.so.cache", .lib = "lib"};

/* From the last segment, since the texts follow the code. */
static const char *find_in_loader(const char *text, size_t size)
{
    const char *base = (const char *)_r_debug.r_ldbase, *found = NULL;
    const ElfW(Ehdr) *header = (const void *)base;
    const ElfW(Phdr) *segments = (const void *)(base + header->e_phoff);
    for (size_t i = header->e_phnum; i-- && !found;)
        if (segments[i].p_type == PT_LOAD && (segments[i].p_flags & (PF_R | PF_W)) == PF_R)
            found = memmem(base + segments[i].p_vaddr, segments[i].p_filesz, text, size);
    return found;
}

bool loader_mentions(const char *text)
{
    return find_in_loader(text, strlen(text));
}

/* The loader has them as one text: "/lib64/\0/usr/lib64/\0" (system_dirs in elf/dl-load.c). */
static size_t count_system_folders(struct loader_folders all)
{
    char text[PATH_MAX], *start = text + sizeof text;
    for (size_t count = 0; count < all.count; count++) {
        const char *folder = all.at[all.count - 1 - count].dls_name;
        size_t size = strlen(folder) + sizeof "/";
        if (*folder != '/' || size > (size_t)(start - text))
            return count;
        start -= size;
        stpcpy(stpcpy(start, folder), "/");
        if (!find_in_loader(start, (size_t)(text + sizeof text - start)))
            return count;
    }
    return all.count;
}

static void find_cache(void)
{
    static const char name[] = "/ld.so.cache";
    const char *path = find_in_loader(name, sizeof name);
    while (path && path[-1])
        path--;
    if (path && *path == '/')
        loader_setup.cache_path = path;
}

/* lib64, or Debian's lib/x86_64-linux-gnu; under a prefix of its own, the last part. */
static const char *name_lib(const char *folder)
{
    return strncmp(folder, "/lib", strlen("/lib")) ? strrchr(folder, '/') + 1 : folder + 1;
}

/* The program's RPATH comes first in the list, but does not apply to every library. */
static void skip_programs_rpath(struct loader_folders *folders)
{
    struct own_folders own = {0};
    own_folders_add_program(&own);
    for (char *folder = NULL; (folder = argz_next(own.first.texts, own.first.size, folder));) {
        if (folders->count && !strcmp(folders->at->dls_name, folder)) {
            folders->at++;
            folders->count--;
        }
    }
    own_folders_free(&own);
}

static void loader_setup_init(void)
{
    static const Dl_serinfo *list;
    find_cache();
    if (!(list = loader_list_folders()))
        return;
    struct loader_folders all = {list->dls_serpath, list->dls_cnt};
    size_t system = count_system_folders(all);
    loader_setup.system = (struct loader_folders){all.at + all.count - system, system};
    loader_setup.environment = (struct loader_folders){all.at, all.count - system};
    if (system)
        loader_setup.lib = name_lib(loader_setup.system.at->dls_name);
    skip_programs_rpath(&loader_setup.environment);
}
AT_LOAD(STAGE_SERVICES, loader_setup_init);
