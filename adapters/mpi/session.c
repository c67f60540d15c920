#include "adapters/mpi/session.h"
#include "adapters/mpi/choice.h"
#include "adapters/mpi/launcher.h"

/* Only the instance's hooks touch these, and they never overlap. */
static bool initialised_by_us, init_failed;

bool session_is_over(const struct binding *binding)
{
    int finalized = 0;
    binding->finalized(&finalized);
    return finalized;
}

static enum plugreg_status fail_over(const struct binding *binding, const char *how, char **why)
{
    return plugreg_fail(why, PLUGREG_UNAVAILABLE, "mpi: %s has %s, and cannot start again",
                        binding->about.path, how);
}

static enum plugreg_status start(const void *user, char **why)
{
    const struct plugreg_mpi_options *options = user;
    const struct binding *binding = choice_made();
    if (init_failed || session_is_over(binding))
        return fail_over(binding, init_failed ? "failed to initialise" : "been finalized", why);
    int initialised = 0, provided;
    binding->initialized(&initialised);
    if (initialised)
        return PLUGREG_OK;
    enum plugreg_status status =
        options->ignore_launcher ? PLUGREG_OK : launcher_check_library(binding, why);
    if (status)
        return status;
    int code = binding->init_thread(options->argc, options->argv,
                                    binding->abi->thread_levels[options->threads], &provided);
    init_failed = code != 0;
    initialised_by_us = code == 0;
    if (code) /* MPI_Error_string is not safe to call now */
        return plugreg_fail(why, PLUGREG_INIT_FAILED, "mpi: MPI_Init_thread of %s gave error %d",
                            binding->about.path, code);
    return PLUGREG_OK;
}

static enum plugreg_status finish(char **why)
{
    const struct binding *binding = choice_made();
    int code = initialised_by_us && !session_is_over(binding) ? binding->finalize() : 0;
    if (code)
        return plugreg_fail(why, PLUGREG_COMMUNICATION, "mpi: MPI_Finalize gave error %d", code);
    return PLUGREG_OK;
}

enum plugreg_status session_join(const struct binding *binding,
                                 const struct plugreg_mpi_options *options,
                                 struct plugreg_instance **session, char **why)
{
    static const struct plugreg_instance_hooks hooks = {start, finish};
    enum plugreg_status status = plugreg_instance_get(&hooks, options, session, why);
    if (status)
        return status;
    int size = 0;
    if (session_is_over(binding)) { /* by the host, under our other handles */
        status = fail_over(binding, "been finalized", why);
    } else if (!options->ignore_launcher) {
        binding->size(binding->handles[HANDLE_WORLD], &size);
        status = launcher_check_world(binding, size, why);
    }
    if (status)
        plugreg_instance_put(*session, true, NULL);
    return status;
}
