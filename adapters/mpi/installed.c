/*
 * The loader looks for one name in every folder, so asking it for each soname in turn would let the
 * system's MPI beat a module's of another name. Here the folder comes first, and then the name.
 */
#include "adapters/mpi/installed.h"

#include "adapters/mpi/launcher.h"
#include "registry/base/failure.h"

#include <plugreg/adapter.h>

#include <argz.h>
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>

/* What an MPI's main library is called, best first. The names that tell a family lead. */
static const struct name {
    const char *pattern;
    const struct abi *family; /* NULL if the name does not tell */
    bool is_usual;            /* the system's folders are asked for it too */
} names[] = {
    {"libmpi.so.40", &abis[ABI_OPEN_MPI], true},
    {"libmpi_ibm.so.[0-9]*", &abis[ABI_OPEN_MPI], false}, /* Spectrum MPI */
    {"libmpi.so.12", &abis[ABI_MPICH], true},
    {"libmpich.so.12", &abis[ABI_MPICH], true},
    {"libmpi_*.so.12", &abis[ABI_MPICH], false}, /* Cray's, named for a compiler */
    {"libmpich.so*", &abis[ABI_MPICH], false},
    {"libmpi.so.[0-9]*", NULL, false}, /* MVAPICH 4.1, or any that is built from git */
    {"libmpi_abi.so.1", NULL, true},
    {"libmpi.so", NULL, true},
    {"libmpi_abi.so*", NULL, false},
};
#define NAMES_END (names + sizeof names / sizeof *names)

struct hunt {
    struct plugreg_search search;
    const void *caller;
    const struct abi *family; /* the launcher's; NULL if any will do */
    struct binding *found;
    struct binding *misfit; /* the first that proved to be of another family */
    bool met_misfit;        /* in the folder at hand */
};

enum plugreg_status installed_bind(const void *caller, const char *name, const char *origin,
                                   struct binding **binding, char **why)
{
    struct plugreg_library *file;
    enum plugreg_status status = plugreg_library_open_from(
        caller, name, PLUGREG_LIBRARY_LAZY | PLUGREG_LIBRARY_AS_LOADED, &file, why);
    if (status)
        return status;
    status = binding_create(file, file, origin, binding, why);
    plugreg_library_close(file);
    return status;
}

static bool fits(const struct hunt *hunt, const struct abi *family)
{
    return !hunt->family || !family || family == hunt->family || family == &abis[ABI_STANDARD];
}

/*
 * Shortens a path to its bare name if that leads to the same file, since only then does the
 * caller's RPATH serve the library's own needs. A file that the loader would pass over is not
 * found.
 */
static enum plugreg_status shorten(const void *caller, const char **name, char **why)
{
    char *by_path, *by_name = NULL;
    enum plugreg_status status = plugreg_library_locate_from(caller, *name, &by_path, why);
    if (status)
        return status == PLUGREG_WRONG_ARCHITECTURE || status == PLUGREG_UNREADABLE
                   ? PLUGREG_NOT_FOUND
                   : status;
    status = plugreg_library_locate_from(caller, basename(*name), &by_name, NULL);
    if (!status && !strcmp(by_path, by_name))
        *name = basename(*name);
    free(by_path);
    free(by_name);
    return status == PLUGREG_NO_MEMORY ? fail_no_memory(why) : PLUGREG_OK;
}

static enum plugreg_status attempt(void *user, const char *name, bool *served, char **why)
{
    struct hunt *hunt = user;
    struct binding *binding;
    *served = false; /* an MPI that has served stays bound */
    enum plugreg_status status = strchr(name, '/') ? shorten(hunt->caller, &name, why) : PLUGREG_OK;
    if (status || (status = installed_bind(hunt->caller, name, "found by its name", &binding, why)))
        return status;
    if (fits(hunt, binding->abi)) {
        hunt->found = binding;
        return PLUGREG_OK;
    }
    hunt->met_misfit = true;
    if (hunt->misfit)
        binding_free(binding);
    else
        hunt->misfit = binding;
    return PLUGREG_NOT_FOUND;
}

static bool goes_on(const struct hunt *hunt)
{
    return !hunt->search.found && !hunt->search.may_pass &&
           (!hunt->search.status || hunt->search.status == PLUGREG_NOT_FOUND);
}

static int is_candidate(const struct dirent *entry)
{
    return !strncmp(entry->d_name, "libmpi", strlen("libmpi"));
}

/* Once a folder has shown another family's library, its links and its libmpi_abi are that too. */
static enum plugreg_status try_folder(struct hunt *hunt, const char *folder, char **why)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_candidate, versionsort), error = errno;
    if (count < 0 && (error == ENOMEM || error == EMFILE || error == ENFILE))
        return plugreg_fail(why, error == ENOMEM ? PLUGREG_NO_MEMORY : PLUGREG_SYSTEM,
                            "%s cannot be searched for an MPI: %s", folder, strerror(error));
    if (count < 0)
        return PLUGREG_OK;
    bool has_other_family = hunt->met_misfit = false;
    for (const struct name *name = names; name < NAMES_END; name++) {
        for (int i = 0; i < count && goes_on(hunt) && !hunt->met_misfit; i++) {
            if (fnmatch(name->pattern, entries[i]->d_name, 0) != 0)
                continue;
            if (!fits(hunt, name->family))
                has_other_family = true;
            else if (name->family || !has_other_family)
                plugreg_search_try(&hunt->search, "%s/%s", folder, entries[i]->d_name);
        }
    }
    while (count)
        free(entries[--count]);
    free(entries);
    return PLUGREG_OK;
}

static enum plugreg_status try_folders(struct hunt *hunt, char **why)
{
    char *folders;
    size_t size;
    enum plugreg_status status = plugreg_library_folders(hunt->caller, &folders, &size, why);
    for (char *folder = NULL;
         !status && goes_on(hunt) && (folder = argz_next(folders, size, folder));)
        status = try_folder(hunt, folder, why);
    free(folders);
    return status;
}

static bool is_asked_for(const struct hunt *hunt, const struct name *name)
{
    return name->is_usual && fits(hunt, name->family);
}

static enum plugreg_status explain(const struct hunt *hunt, const struct launcher *launcher,
                                   char **why)
{
    const struct plugreg_search *search = &hunt->search;
    if (!goes_on(hunt))
        return plugreg_fail(why, search->status, "%s%s",
                            message_or_text(search->failures, search->status),
                            search->may_pass ? "" : "; set " LIBRARY_VARIABLE " to choose another");
    plugreg_fail(why, PLUGREG_NOT_FOUND, "no MPI library was found%s%s", launcher ? " for " : "",
                 launcher ? launcher->name : "");
    const char *before = "; tried";
    for (const struct name *name = names; name < NAMES_END; name++) {
        if (is_asked_for(hunt, name)) {
            plugreg_why_append(why, "%s %s", before, name->pattern);
            before = ",";
        }
    }
    plugreg_why_append(why, "; add its folder to LD_LIBRARY_PATH, or set " LIBRARY_VARIABLE
                            " to its path");
    return PLUGREG_NOT_FOUND;
}

enum plugreg_status installed_find(const void *caller, struct binding **binding, char **why)
{
    struct launch launch;
    enum plugreg_status status = launcher_find(NULL, &launch, why);
    if (status)
        return status;
    struct hunt hunt = {.search = {.attempt = attempt, .user = &hunt},
                        .caller = caller,
                        .family = launch.launcher ? launch.launcher->family : NULL};
    status = try_folders(&hunt, why);
    for (const struct name *name = names; !status && goes_on(&hunt) && name < NAMES_END; name++)
        if (is_asked_for(&hunt, name))
            plugreg_search_try(&hunt.search, "%s", name->pattern);
    /* It may still join the job, as an MPICH with PMIx does. If not, init says why. */
    if (!status && goes_on(&hunt) && hunt.misfit)
        hunt.found = hunt.misfit;
    else
        binding_free(hunt.misfit);
    if (!status && !hunt.found)
        status = explain(&hunt, launch.launcher, why);
    *binding = hunt.found;
    plugreg_search_end(&hunt.search);
    return status;
}
