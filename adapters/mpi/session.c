#include "adapters/mpi/session.h"
#include "adapters/mpi/choice.h"
#include "adapters/mpi/fit.h"
#include "registry/base/failure.h"

#include <stdlib.h>

struct joining {
    const struct plugreg_mpi_options *options;
    struct launch launch;
};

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

static enum plugreg_status initialise(struct plugreg_commons *commons, const void *user, char **why)
{
    const struct joining *joining = user;
    const struct plugreg_mpi_options *options = joining->options;
    const struct binding *binding = choice_made();
    if (commons->mpi_has_failed || session_is_over(binding))
        return fail_over(binding,
                         commons->mpi_has_failed ? "failed to initialise" : "been finalized", why);
    int initialised = 0, provided;
    binding->initialized(&initialised);
    if (initialised)
        return PLUGREG_OK;
    enum plugreg_status status = fit_check_library(binding, &joining->launch, why);
    if (status)
        return status;
    int code = binding->init_thread(options->argc, options->argv,
                                    binding->abi->thread_levels[options->threads], &provided);
    commons->mpi_has_failed = code != 0;
    commons->mpi_is_ours = code == 0;
    if (code) /* MPI_Error_string is not safe to call now */
        return plugreg_fail(why, PLUGREG_INIT_FAILED, "mpi: MPI_Init_thread of %s gave error %d",
                            binding->about.path, code);
    return PLUGREG_OK;
}

static enum plugreg_status enter(struct plugreg_commons *commons, const void *user, char **why)
{
    enum plugreg_status status = initialise(commons, user, why);
    commons->mpi_sessions += !status;
    return status;
}

static enum plugreg_status leave(struct plugreg_commons *commons, const void *unused, char **why)
{
    (void)unused;
    const struct binding *binding = choice_made();
    bool is_last = !--commons->mpi_sessions;
    int code =
        is_last && commons->mpi_is_ours && !session_is_over(binding) ? binding->finalize() : 0;
    if (code)
        return plugreg_fail(why, PLUGREG_COMMUNICATION, "mpi: MPI_Finalize gave error %d", code);
    return PLUGREG_OK;
}

/* Each copy of plugreg has one session at most, which all its handles share. */
static enum plugreg_status start(const void *user, char **why)
{
    return plugreg_commons_run(enter, user, why);
}

static enum plugreg_status finish(char **why)
{
    return plugreg_commons_run(leave, NULL, why);
}

static enum plugreg_status find_launch(const struct binding *binding, struct launch *launch,
                                       char **why)
{
    char *reason = NULL;
    enum plugreg_status status = launcher_find(binding->abi, launch, &reason);
    if (status)
        plugreg_fail(why, status, "mpi: %s", message_or_text(reason, status));
    free(reason);
    return status;
}

enum plugreg_status session_join(const struct binding *binding,
                                 const struct plugreg_mpi_options *options, intptr_t communicator,
                                 struct plugreg_instance **session, char **why)
{
    static const struct plugreg_instance_hooks hooks = {start, finish};
    struct joining joining = {.options = options};
    /* A host that has made a communicator has chosen its ranks, whatever the launcher started. */
    bool is_checked = !options->ignore_launcher && communicator == binding->handles[HANDLE_WORLD];
    /* Before MPI_Init, which may set a launcher's variables itself. */
    enum plugreg_status status =
        is_checked ? find_launch(binding, &joining.launch, why) : PLUGREG_OK;
    if (status || (status = plugreg_instance_get(&hooks, &joining, session, why)))
        return status;
    if (session_is_over(binding)) /* by the host, under our other handles */
        status = fail_over(binding, "been finalized", why);
    /* Variables alone, which may be left over, do not overrule a host that passes its world. */
    else if (!options->communicator || joining.launch.is_seen)
        status = fit_check_world(binding, &joining.launch, why);
    if (status)
        plugreg_instance_put(*session, true, NULL);
    return status;
}
