/*
 * Each cause is found in the files. The loader's text may be translated, so it serves only to
 * confirm one: in any language it has the name of what is missing.
 */
#include "registry/loading/diagnosis.h"

#include "registry/base/failure.h"
#include "registry/loading/loader.h"
#include "registry/loading/needs.h"

#include <errno.h>
#include <libintl.h>
#include <stdlib.h>
#include <sys/mman.h>

struct suspect {
    struct need *first, *need;
    const char *error;
    char **why;
};

static enum plugreg_status blame_file(const struct suspect *suspect)
{
    const struct need *need = suspect->need;
    const char *slash = need->status ? strrchr(need->name, '/') : NULL;
    if (!need->status || !strstr(suspect->error, slash ? slash : need->name))
        return PLUGREG_OK;
    return needs_fail(need, suspect->why);
}

static bool lacks_version(const struct suspect *suspect, const char *name, const char *version,
                          struct elf *elf, const char *path)
{
    if (elf_defines_version(elf, version))
        return false;
    needs_describe(suspect->need, suspect->why);
    plugreg_why_append(suspect->why, " needs version %s of %s, and %s is too old to have it",
                       version, name, path);
    return true;
}

static bool blame_one_version(void *user, const ElfW(Verneed) *dependency,
                              const ElfW(Vernaux) *wanted)
{
    const struct suspect *suspect = user;
    struct file *file = suspect->need->file;
    const char *version = elf_string(&file->elf, wanted->vna_name);
    if (wanted->vna_flags & VER_FLG_WEAK || !strstr(suspect->error, version))
        return false;
    const char *name = elf_string(&file->elf, dependency->vn_file);
    const struct need *provider = needs_find(suspect->first, name);
    if (provider)
        return provider->file &&
               lacks_version(suspect, name, version, &provider->file->elf, provider->file->path);
    void *handle = loader_open_loaded(name);
    if (!handle)
        return false;
    struct loaded_object object;
    loader_describe(handle, &object);
    struct elf elf = elf_of_object(&object.info);
    bool lacks = lacks_version(suspect, name, version, &elf, object.name);
    if (lacks)
        plugreg_why_append(suspect->why, "; that one is loaded already");
    loader_close(handle);
    return lacks;
}

static enum plugreg_status blame_version(const struct suspect *suspect)
{
    struct file *file = suspect->need->file;
    return file && elf_visit_needed_versions(&file->elf, blame_one_version, (void *)suspect)
               ? PLUGREG_MISSING_DEPENDENCY
               : PLUGREG_OK;
}

/* In the file, or in one of its dependencies that is loaded. */
static bool provides(struct elf *elf, const char *symbol)
{
    struct elf_symbols symbols = elf_symbols(elf);
    elf_read_strings(elf);
    for (size_t i = 0; i < symbols.count; i++)
        if (elf_symbol_is_export(&symbols.at[i]) &&
            !strcmp(elf_string(elf, symbols.at[i].st_name), symbol))
            return true;
    bool found = false;
    size_t cursor = 0;
    for (const char *name; !found && (name = elf_next_needed(elf, &cursor));) {
        void *handle = loader_open_loaded(name);
        if (handle) {
            found = loader_symbol(handle, symbol);
            loader_close(handle);
        }
    }
    return found;
}

static bool is_defined(const struct need *first, const char *symbol)
{
    for (const struct need *need = first; need; need = need->next)
        if (need->file && provides(&need->file->elf, symbol))
            return true;
    /* Not RTLD_DEFAULT, which would make what it finds a dependency of ours. */
    void *program = loader_open(NULL, RTLD_LAZY, NULL);
    return program && loader_symbol(program, symbol);
}

static bool has_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = text; length && (at = strstr(at, word)); at++)
        if (at > text && at[-1] == ' ' && (!at[length] || at[length] == ','))
            return true;
    return false;
}

static enum plugreg_status blame_symbol(const struct suspect *suspect)
{
    if (!suspect->need->file)
        return PLUGREG_OK;
    struct elf *elf = &suspect->need->file->elf;
    struct elf_symbols imports = elf_imports(elf);
    for (const ElfW(Sym) *symbol = imports.at; imports.count--; symbol++) {
        const char *name = elf_string(elf, symbol->st_name);
        if (symbol->st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) != STB_GLOBAL ||
            !has_word(suspect->error, name) || is_defined(suspect->first, name))
            continue;
        needs_describe(suspect->need, suspect->why);
        plugreg_why_append(suspect->why,
                           " needs the symbol %s, which neither its dependencies nor the program "
                           "define",
                           name);
        return PLUGREG_UNDEFINED_SYMBOL;
    }
    return PLUGREG_OK;
}

/* The loader's text ends with what strerror gives, in the same language. */
static enum plugreg_status status_in_text(const char *error)
{
    for (const int *known = shortage_errors; *known; known++)
        if (strstr(error, strerror(*known)))
            return status_of_errno(*known);
    return PLUGREG_OK;
}

static bool says(const char *error, const char *english)
{
    return strstr(error, dgettext("libc", english));
}

/* A noexec mount or a security policy refuses even the first page. */
static bool may_all_be_run(const struct need *first)
{
    for (const struct need *need = first; need; need = need->next) {
        void *page = need->file ? mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE,
                                       need->file->elf.descriptor, 0)
                                : NULL;
        if (page == MAP_FAILED && (errno == EPERM || errno == EACCES))
            return false;
        if (page && page != MAP_FAILED)
            munmap(page, 1);
    }
    return true;
}

/*
 * A shortage leaves no trace in the files, and may be over by now, so only the loader's text shows
 * it. That gives no errno for a mapping that failed (elf/dl-load.h).
 */
static enum plugreg_status blame_process(const struct need *first, const char *error, char **why)
{
    enum plugreg_status status = status_in_text(error);
    const char *cause = status == PLUGREG_SYSTEM ? "no descriptor was left, or reading failed"
                                                 : "memory or address space ran short";
    if (says(error, "cannot allocate memory in static TLS block")) {
        status = PLUGREG_LIMIT;
        cause = "static TLS is used up; raise GLIBC_TUNABLES=glibc.rtld.optional_static_tls";
    } else if (says(error, "out of memory") || says(error, "cannot map zero-fill pages") ||
               (says(error, "failed to map segment from shared object") && may_all_be_run(first))) {
        status = PLUGREG_NO_MEMORY;
    }
    return status ? plugreg_fail(why, status, "%s was found, but %s", first->file->path, cause)
                  : PLUGREG_OK;
}

/* With the file's path wherever the loader names the copy. */
static void append_error(const struct file *file, const char *opened_as, const char *error,
                         char **why)
{
    plugreg_why_append(why, " (dlopen: ");
    for (const char *at; (at = strstr(error, opened_as)); error = at + strlen(opened_as))
        plugreg_why_append(why, "%.*s%s", (int)(at - error), error, file->path);
    plugreg_why_append(why, "%s)", error);
}

enum plugreg_status diagnose(struct file *file, const char *opened_as, const char *error,
                             char **why)
{
    /* In the order in which the loader would meet them. */
    static enum plugreg_status (*const blames[])(const struct suspect *) = {
        blame_file, blame_version, blame_symbol};
    if (!error)
        return fail_no_memory(why);
    struct need first;
    enum plugreg_status status = needs_list(file, &first, why);
    if (!status)
        status = blame_process(&first, error, why);
    for (size_t i = 0; i < sizeof blames / sizeof *blames; i++)
        for (struct need *need = &first; need && !status; need = need->next)
            status = blames[i](&(struct suspect){&first, need, error, why});
    needs_free(&first);
    if (!status)
        status =
            plugreg_fail(why, PLUGREG_LOAD_FAILED, "%s was found, but did not load", file->path);
    append_error(file, opened_as, error, why);
    return status;
}
