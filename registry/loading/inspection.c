/* Answers questions about a library's file without loading it. */
#include "registry/base/failure.h"
#include "registry/loading/loader_setup.h"
#include "registry/loading/search.h"
#include "registry/loading/tokens.h"

#include <plugreg/adapter.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* A larger section holds device code, and reading it would take seconds. */
#define SECTION_MAX (64 << 20)

struct plugreg_file {
    struct file file;
};

static struct own_folders own_folders_of(struct plugreg_file *from)
{
    struct own_folders own = {0};
    if (from)
        own_folders_add(&own, &from->file.elf, from->file.path);
    return own;
}

static enum plugreg_status search_from(struct plugreg_file *from, struct search search,
                                       struct file *file, char **why)
{
    struct own_folders own = own_folders_of(from);
    struct search_cache cache = {0};
    search.own = &own;
    search.cache = &cache;
    enum plugreg_status status = search_folders(&search, file, why);
    search_cache_release(&cache);
    own_folders_free(&own);
    return status;
}

static enum plugreg_status open_path(struct plugreg_file *from, const char *name, struct file *file,
                                     char **why)
{
    char *path = from ? tokens_expand(name, from->file.path) : strdup(name);
    enum plugreg_status status =
        path ? file_open(file, path, FILE_TO_CHECK, why) : fail_no_memory(why);
    free(path);
    return status;
}

enum plugreg_status plugreg_file_open(struct plugreg_file *from, const char *name,
                                      struct plugreg_file **result, char **why)
{
    struct plugreg_file *file = calloc(1, sizeof *file);
    enum plugreg_status status =
        !file               ? fail_no_memory(why)
        : strchr(name, '/') ? open_path(from, name, &file->file, why)
                            : search_from(from, (struct search){.name = name}, &file->file, why);
    if (status)
        plugreg_file_close(file);
    *result = status ? NULL : file;
    return status;
}

void plugreg_file_close(struct plugreg_file *file)
{
    if (file)
        file_close(&file->file);
    free(file);
}

struct path_visitor {
    void (*visit)(void *user, const char *path);
    void *user;
};

static bool visit_and_go_on(struct file *file, const void *user)
{
    const struct path_visitor *visit = user;
    visit->visit(visit->user, file->path);
    return false;
}

void plugreg_file_visit_namesakes(struct plugreg_file *from, const char *name,
                                  void (*visit)(void *user, const char *path), void *user)
{
    struct file none;
    struct search search = {
        .name = name, .accepts = visit_and_go_on, .user = &(struct path_visitor){visit, user}};
    search_from(from, search, &none, NULL);
}

void plugreg_file_visit_folders(struct plugreg_file *from,
                                void (*visit)(void *user, const char *folder), void *user)
{
    struct own_folders own = own_folders_of(from);
    own_folders_visit(&own, visit, user);
    for (size_t i = 0; !own.skips_system && i < loader_setup.system.count; i++)
        visit(user, loader_setup.system.at[i].dls_name);
    own_folders_free(&own);
}

const char *plugreg_file_path(const struct plugreg_file *file)
{
    return file->file.path;
}

const char *plugreg_file_next_needed(struct plugreg_file *file, size_t *cursor)
{
    return elf_next_needed(&file->file.elf, cursor);
}

static const char *content_of(struct elf *elf, const ElfW(Shdr) *section)
{
    return section->sh_type == SHT_NOBITS || section->sh_size > SECTION_MAX
               ? NULL
               : elf_at_offset(elf, section->sh_offset, section->sh_size, 1);
}

const char *plugreg_file_constants(struct plugreg_file *file, size_t *size)
{
    struct elf *elf = &file->file.elf;
    struct elf_sections sections = elf_sections(elf);
    for (size_t i = 0; i < sections.count; i++) {
        const char *content = elf_section_is_named(elf, sections, i, ".rodata")
                                  ? content_of(elf, &sections.at[i])
                                  : NULL;
        if (content) {
            *size = sections.at[i].sh_size;
            return content;
        }
    }
    *size = 0;
    return NULL;
}

static uint64_t hash_sections(struct elf *elf)
{
    struct elf_sections sections = elf_sections(elf);
    uint64_t hash = sections.count ? 0 : elf->size;
    for (const ElfW(Shdr) *at = sections.at; at && at < sections.at + sections.count; at++) {
        if (!(at->sh_flags & SHF_ALLOC))
            continue;
        const char *content = content_of(elf, at);
        hash = content ? XXH3_64bits_withSeed(content, at->sh_size, hash)
                       : XXH3_64bits_withSeed(&at->sh_size, sizeof at->sh_size, hash);
    }
    return hash;
}

char *plugreg_file_identify(struct plugreg_file *file)
{
    char id[ELF_BUILD_ID_TEXT_SIZE], *text;
    elf_build_id(&file->file.elf, id);
    int length = *id ? asprintf(&text, "build %s", id)
                     : asprintf(&text, "code %016" PRIx64, hash_sections(&file->file.elf));
    return length < 0 ? NULL : text;
}
