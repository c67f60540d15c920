#include "adapters/mpi/choice.h"

#include "adapters/mpi/installed.h"
#include "atomics/publish.h"
#include "registry/base/failure.h"

#include <plugreg/adapter.h>

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#define IN_PROCESS "already in the process"
#define LOADED (PLUGREG_LIBRARY_IF_LOADED | PLUGREG_LIBRARY_LAZY)

static struct binding *chosen;

const struct binding *choice_made(void)
{
    return FOLLOW(chosen);
}

/*
 * Binds the MPI that the loaded object `name` can see, if any. Symbols are looked up through that
 * object: a program that is linked to Open MPI holds the live copy of ompi_mpi_comm_world itself.
 */
static enum plugreg_status bind_seen_from(const char *name, struct binding **binding, char **why)
{
    struct plugreg_library *scope, *file = NULL;
    enum plugreg_status status = plugreg_library_open(name, LOADED, &scope, why);
    if (status)
        return status;
    void *symbol = plugreg_library_symbol(scope, ABI_IDENTITY_SYMBOL);
    Dl_info place;
    if (symbol && !plugreg_library_own_symbol(scope, ABI_IDENTITY_SYMBOL) && dladdr(symbol, &place))
        status = plugreg_library_open(place.dli_fname, LOADED, &file, why);
    if (symbol && !status)
        status = binding_create(file ? file : scope, scope, IN_PROCESS, binding, why);
    plugreg_library_close(file);
    plugreg_library_close(scope);
    return status;
}

struct loaded_search {
    size_t skip;
    char *name;
};

static int find_loaded(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    struct loaded_search *search = user;
    if (strncmp(basename(object->dlpi_name), "libmpi", 6) != 0 || search->skip--)
        return 0;
    search->name = strdup(object->dlpi_name);
    return 1;
}

static bool is_initialised(const struct binding *binding)
{
    int flag = 0;
    binding->initialized(&flag);
    return flag;
}

/* Finds one that was loaded with RTLD_LOCAL, as under Python: the initialised one, or the first. */
static enum plugreg_status bind_local(struct binding **binding, char **why)
{
    for (size_t index = 0;; index++) {
        struct loaded_search search = {.skip = index};
        if (!dl_iterate_phdr(find_loaded, &search))
            return PLUGREG_OK;
        struct binding *found = NULL;
        enum plugreg_status status =
            search.name ? bind_seen_from(search.name, &found, why) : fail_no_memory(why);
        free(search.name);
        bool done = status || (found && is_initialised(found));
        if (done || !*binding) {
            binding_free(*binding);
            *binding = found;
        } else {
            binding_free(found);
        }
        if (done)
            return status;
    }
}

/* *origin says where the search was when it ended. */
static enum plugreg_status search(struct request request, struct binding **binding,
                                  const char **origin, char **why)
{
    *origin = "the MPI that is " IN_PROCESS ": ";
    enum plugreg_status status = bind_seen_from(PLUGREG_HOST_PROGRAM, binding, why);
    if (!status && !*binding)
        status = bind_local(binding, why);
    if (status || *binding)
        return status;
    *origin = "";
    if (request.only_if_loaded)
        return plugreg_fail(why, PLUGREG_NOT_FOUND,
                            "a communicator was given, but no MPI is visible in the process; a "
                            "program that links MPI statically must export its symbols");
    char *name;
    status = plugreg_variable_text(NULL, LIBRARY_VARIABLE, &name, why);
    if (status || !name)
        return status ? status : installed_find(request.caller, binding, why);
    *origin = LIBRARY_VARIABLE ": ";
    status = installed_bind(request.caller, name, "named by " LIBRARY_VARIABLE, binding, why);
    free(name);
    return status;
}

/* Only once it is bound, so that a refused library's symbols never reach the global scope. */
static enum plugreg_status make_global(const struct binding *binding, char **why)
{
    struct plugreg_library *library;
    enum plugreg_status status = plugreg_library_open(PLUGREG_HOST_PROGRAM, 0, &library, why);
    if (status)
        return status;
    bool is_global = plugreg_library_symbol(library, ABI_IDENTITY_SYMBOL);
    plugreg_library_close(library);
    if (is_global)
        return PLUGREG_OK;
    status =
        plugreg_library_open(binding->about.path, LOADED | PLUGREG_LIBRARY_GLOBAL, &library, why);
    if (!status)
        plugreg_library_close(library);
    return status;
}

/* A constructor searches beside the thread that it holds up, and the first to finish wins. */
static enum plugreg_status choose(void *request, char **why)
{
    if (choice_made())
        return PLUGREG_OK;
    struct binding *found = NULL;
    const char *origin;
    char *reason = NULL;
    enum plugreg_status status = search(*(struct request *)request, &found, &origin, &reason);
    if (status)
        plugreg_fail(why, status, "mpi: %s%s", origin, message_or_text(reason, status));
    free(reason);
    if (status)
        return status;
    plugreg_lock();
    if (!chosen)
        PUBLISH(chosen, found);
    plugreg_unlock();
    if (choice_made() == found)
        plugreg_log(NULL, PLUGREG_LOG_INFO, "mpi", "using %s (%s; %s ABI; %s)", found->about.path,
                    found->about.version, found->about.abi, found->about.origin);
    else
        binding_free(found);
    return PLUGREG_OK;
}

enum plugreg_status choice_make(struct request request, const struct binding **binding, char **why)
{
    enum plugreg_status status =
        choice_made()
            ? PLUGREG_OK
            : plugreg_gate_run(&chosen, PLUGREG_GATE_OPENS, "binding MPI", choose, &request, why);
    *binding = choice_made();
    return !status && request.global ? make_global(*binding, why) : status;
}

enum plugreg_status plugreg_mpi_load_from(const void *caller, bool global,
                                          const struct plugreg_mpi_library **library, char **why)
{
    const struct binding *binding;
    enum plugreg_status status =
        choice_make((struct request){.caller = caller, .global = global}, &binding, why);
    if (library)
        *library = status ? NULL : &binding->about;
    return status;
}
