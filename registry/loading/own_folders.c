/* Gathers RPATH and RUNPATH folders by the loader's rules. */
#include "registry/loading/own_folders.h"

#include "registry/loading/loader.h"
#include "registry/loading/loader_setup.h"
#include "registry/loading/tokens.h"

#include <argz.h>
#include <stdlib.h>
#include <string.h>

/* Split before it is expanded, since $ORIGIN may have a colon in it. */
static void add_list(struct own_folders *own, struct folder_list *list, const char *text,
                     const char *path)
{
    char *copy = text && *text ? strdup(text) : NULL;
    own->failed |= text && *text && !copy;
    for (char *rest = copy; rest && !own->failed;) {
        char *folder = tokens_expand(strsep(&rest, ":"), path);
        for (size_t length = folder ? strlen(folder) : 0; length > 1 && folder[length - 1] == '/';)
            folder[--length] = '\0';
        own->failed = !folder || (!tokens_origin_is_in(folder) &&
                                  argz_add(&list->texts, &list->size, *folder ? folder : "."));
        free(folder);
    }
    free(copy);
}

void own_folders_add(struct own_folders *own, struct elf *elf, const char *path)
{
    const char *runpath = elf_text(elf, DT_RUNPATH);
    if (!own->has_begun) {
        own->has_runpath = runpath;
        own->skips_system = elf_value(elf, DT_FLAGS_1) & DF_1_NODEFLIB;
        add_list(own, &own->later, runpath, path);
    }
    own->has_begun = true;
    if (!own->has_runpath && !runpath)
        add_list(own, &own->first, elf_text(elf, DT_RPATH), path);
}

static bool uses_origin(struct elf *elf, long tag)
{
    return elf_text(elf, tag) && tokens_origin_is_in(elf_text(elf, tag));
}

void own_folders_add_program(struct own_folders *own)
{
    struct dl_phdr_info program = loader_program();
    struct elf elf = elf_of_object(&program);
    char *path = NULL;
    if (!own->has_runpath &&
        (uses_origin(&elf, DT_RPATH) || (!own->has_begun && uses_origin(&elf, DT_RUNPATH))))
        own->failed |= !loader_origin("", &path);
    own_folders_add(own, &elf, path);
    free(path);
}

struct ancestry {
    struct own_folders *own;
    struct dl_phdr_info child;
};

/* A library was loaded for the first one before it that needs it, if there is any. */
static int add_parent(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    struct ancestry *ancestry = user;
    if (object->dlpi_phdr == ancestry->child.dlpi_phdr)
        return 1;
    if (!*object->dlpi_name || !object_needs(object, &ancestry->child))
        return 0;
    struct elf elf = elf_of_object(object);
    own_folders_add(ancestry->own, &elf, object->dlpi_name);
    ancestry->child = *object;
    return loader_visit_objects(add_parent, ancestry);
}

void own_folders_add_loaded(struct own_folders *own, const struct dl_phdr_info *object,
                            const char *path)
{
    struct elf elf = elf_of_object(object);
    own_folders_add(own, &elf, path);
    if (own->has_runpath)
        return;
    loader_visit_objects(add_parent, &(struct ancestry){own, *object});
    own_folders_add_program(own);
}

void own_folders_free(struct own_folders *own)
{
    free(own->first.texts);
    free(own->later.texts);
}

static void visit_list(struct folder_list list, void (*visit)(void *user, const char *folder),
                       void *user)
{
    for (char *folder = NULL; (folder = argz_next(list.texts, list.size, folder));)
        visit(user, folder);
}

void own_folders_visit(const struct own_folders *own, void (*visit)(void *user, const char *folder),
                       void *user)
{
    visit_list(own->first, visit, user);
    for (size_t i = 0; i < loader_setup.environment.count; i++)
        visit(user, loader_setup.environment.at[i].dls_name);
    visit_list(own->later, visit, user);
}
