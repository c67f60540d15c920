/*
 * Finds the cause of a failed dlopen in the files themselves. The loader's text may be translated,
 * so it serves only to confirm a cause: in any language it has the name of what is missing.
 */
#include "registry/loading/diagnosis.h"

#include "registry/base/failure.h"
#include "registry/loading/dependencies.h"
#include "registry/loading/mangled.h"
#include "registry/loading/needs.h"

#include <errno.h>
#include <gnu/lib-names.h>
#include <gnu/libc-version.h>
#include <libintl.h>
#include <stdlib.h>

/* One file that may be at fault, `need`, in the list that starts at `first`. */
struct suspect {
    struct need *first, *need;
    const char *error;
    struct search_cache *cache;
    char **why;
};

/* The library that the loader took for a name from DT_NEEDED. */
struct provider {
    const char *name, *path; /* the path is NULL if there is none */
    struct elf *elf;
    void *handle; /* if it was loaded before */
    struct loaded_object object;
    struct elf mapped;
};

static void provider_find(struct provider *provider, const struct suspect *suspect,
                          const char *name)
{
    const struct need *need = needs_find(suspect->first, name);
    provider->name = name;
    provider->path = need && need->file ? need->file->path : NULL;
    provider->elf = need && need->file ? &need->file->elf : NULL;
    if ((provider->handle = need ? NULL : loader_open_loaded(NULL, name))) {
        loader_describe(provider->handle, &provider->object);
        provider->mapped = elf_of_object(&provider->object.info);
        provider->path = provider->object.name;
        provider->elf = &provider->mapped;
    }
}

static void provider_release(const struct provider *provider)
{
    if (provider->handle)
        loader_close(provider->handle);
}

static void say_if_loaded_before(const struct provider *provider, char **why)
{
    const struct dependency *dependency = dependency_find(provider->name);
    if (provider->handle)
        plugreg_why_append(why, "; that one is loaded already%s%s%s", dependency ? " (" : "",
                           dependency ? dependency->reason : "",
                           dependency ? "), and is never replaced" : "");
}

static bool says(const char *error, const char *english)
{
    return strstr(error, dgettext("libc", english));
}

/* The loader's text starts with the name that it was given only if it found no file for that. */
static bool found_nothing(const char *name, const char *error)
{
    size_t length = strlen(name);
    return !strncmp(error, name, length) && error[length] == ':' &&
           (says(error, "cannot open shared object file") ||
            says(error, "wrong ELF class: ELFCLASS32") ||
            says(error, "DST not allowed in SUID/SGID programs") ||
            says(error, "empty dynamic string token substitution"));
}

#define NOT_SEEN                                                                               \
    "is there, but the loader does not find it, as happens when its folder was absent at the " \
    "first search; "

static enum plugreg_status blame_file(const struct suspect *suspect)
{
    const struct need *need = suspect->need;
    if (need->needed_by && need->file && found_nothing(need->name, suspect->error)) {
        needs_describe(need->needed_by, suspect->why);
        plugreg_why_append(suspect->why,
                           " needs %s, which " NOT_SEEN
                           "open it first by its path, or restart the process",
                           need->file->path);
        return PLUGREG_MISSING_DEPENDENCY;
    }
    const char *slash = need->status ? strrchr(need->name, '/') : NULL;
    if (!need->status || !strstr(suspect->error, slash ? slash : need->name))
        return PLUGREG_OK;
    return needs_fail(need, suspect->why);
}

static bool blame_one_version(void *user, const ElfW(Verneed) *dependency,
                              const ElfW(Vernaux) *wanted)
{
    const struct suspect *suspect = user;
    struct file *file = suspect->need->file;
    const char *version = elf_string(&file->elf, wanted->vna_name);
    if (wanted->vna_flags & VER_FLG_WEAK || !strstr(suspect->error, version))
        return false;
    struct provider provider;
    provider_find(&provider, suspect, elf_string(&file->elf, dependency->vn_file));
    bool lacks = provider.path && !elf_defines_version(provider.elf, version);
    if (lacks) {
        needs_describe(suspect->need, suspect->why);
        plugreg_why_append(suspect->why, " needs version %s of %s, and %s is too old to have it",
                           version, provider.name, provider.path);
        say_if_loaded_before(&provider, suspect->why);
    }
    provider_release(&provider);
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
    bool found = elf_exports(elf, symbol);
    size_t cursor = 0;
    for (const char *name; !found && (name = elf_next_needed(elf, &cursor));) {
        void *handle = loader_open_loaded(NULL, name);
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
    return loader_global_symbol(symbol);
}

static bool has_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = text; length && (at = strstr(at, word)); at++)
        if (at > text && at[-1] == ' ' && (!at[length] || at[length] == ','))
            return true;
    return false;
}

static bool exports(struct file *file, const void *symbol)
{
    return elf_exports(&file->elf, symbol);
}

/*
 * If the search has a later file of the provider's name that does export the symbol, then the
 * loader took the wrong one, and the message names both.
 */
static bool blame_provider(const struct suspect *suspect, const struct provider *provider,
                           const char *symbol)
{
    struct search search = {
        .name = provider->name, .cache = suspect->cache, .accepts = exports, .user = symbol};
    struct file other;
    if (strchr(provider->name, '/') || needs_search(suspect->need, search, &other, NULL))
        return mangled_explain(provider->elf, provider->path, symbol, suspect->why);
    plugreg_why_append(suspect->why, "; %s has it, but the loader took %s", other.path,
                       provider->path);
    say_if_loaded_before(provider, suspect->why);
    file_close(&other);
    return true;
}

static void name_providers(const struct suspect *suspect, const char *symbol)
{
    char *taken = NULL;
    bool is_found = false;
    size_t cursor = 0;
    for (const char *name;
         !is_found && (name = elf_next_needed(&suspect->need->file->elf, &cursor));) {
        struct provider provider;
        provider_find(&provider, suspect, name);
        if (provider.path && strcmp(name, LIBC_SO) != 0 && strcmp(name, LD_SO) != 0) {
            is_found = blame_provider(suspect, &provider, symbol);
            plugreg_why_append(&taken, "%s%s%s", taken ? ", " : "", provider.path,
                               provider.handle ? " (loaded already)" : "");
        }
        provider_release(&provider);
    }
    if (!is_found && taken)
        plugreg_why_append(suspect->why, "; the loader took %s", taken);
    free(taken);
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
        name_providers(suspect, name);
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

/*
 * A shortage leaves no trace in the files, and may be over by now, so only the loader's text shows
 * it. That gives no errno for a mapping that failed (elf/dl-load.h).
 */
static enum plugreg_status blame_process(const struct need *first, const char *path,
                                         const char *error, char **why)
{
    enum plugreg_status status = status_in_text(error);
    const char *cause = status == PLUGREG_SYSTEM ? "no descriptor was left, or reading failed"
                                                 : "memory or address space ran short";
    bool mapping_failed = says(error, "failed to map segment from shared object");
    for (const struct need *need = first; need && mapping_failed; need = need->next)
        if (need->file && !file_may_run(need->file->elf.descriptor))
            return file_fail_to_run(need->file->path, why);
    if (says(error, "cannot allocate memory in static TLS block")) {
        status = PLUGREG_LIMIT;
        cause =
            strverscmp(gnu_get_libc_version(), "2.32") < 0
                ? "static TLS is used up; build it without initial-exec TLS"
                : "static TLS is used up; build it without initial-exec TLS, or start the process "
                  "with a larger GLIBC_TUNABLES=glibc.rtld.optional_static_tls";
    } else if (says(error, "out of memory") || says(error, "cannot map zero-fill pages") ||
               mapping_failed) {
        status = PLUGREG_NO_MEMORY;
    }
    return status ? plugreg_fail(why, status, "%s was found, but %s", path, cause) : PLUGREG_OK;
}

/* With the file's path wherever the loader names the copy. */
static void append_error(const char *path, const char *opened_as, const char *error, char **why)
{
    plugreg_why_append(why, " (dlopen: ");
    for (const char *at; *opened_as == '/' && (at = strstr(error, opened_as));
         error = at + strlen(opened_as))
        plugreg_why_append(why, "%.*s%s", (int)(at - error), error, path);
    plugreg_why_append(why, "%s)", error);
}

enum plugreg_status diagnose(struct file *file, const char *opened_as, const char *error,
                             struct search_cache *cache, char **why)
{
    /* In the order in which the loader would meet them. */
    static enum plugreg_status (*const blames[])(const struct suspect *) = {
        blame_file, blame_version, blame_symbol};
    if (!error)
        return fail_no_memory(why);
    struct need first = {0};
    const char *path = file->path ? file->path : opened_as;
    enum plugreg_status status = file->path ? needs_list(file, cache, &first, why) : PLUGREG_OK;
    if (!status)
        status = blame_process(&first, path, error, why);
    for (size_t i = 0; i < sizeof blames / sizeof *blames; i++)
        for (struct need *need = &first; need && !status; need = need->next)
            status = blames[i](&(struct suspect){&first, need, error, cache, why});
    needs_free(&first);
    if (!status && !file->path && found_nothing(opened_as, error))
        return PLUGREG_NOT_FOUND;
    if (!status && !strchr(opened_as, '/') && found_nothing(opened_as, error))
        status = plugreg_fail(why, PLUGREG_NOT_FOUND, "%s " NOT_SEEN "give its path", path);
    if (!status)
        status = plugreg_fail(why, PLUGREG_LOAD_FAILED, "%s was found, but did not load", path);
    append_error(path, opened_as, error, why);
    return status;
}
