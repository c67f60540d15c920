#include "adapters/mpi/session.h"

#include "adapters/mpi/launcher.h"

#include <plugreg/turn.h>

static bool busy;                           /* atomic; held by the work that runs in a turn */
static bool initialised_by_us, init_failed; /* only while busy */
static unsigned long users;                 /* atomic */

struct work {
    enum plugreg_status (*run)(const struct work *work, char **why);
    const struct binding *binding;
    const struct plugreg_mpi_options *options;
};

/* A thread that tires of waiting for its turn must not go ahead: a second MPI_Init is fatal. */
static enum plugreg_status run_alone(void *user, char **why)
{
    const struct work *work = user;
    if (__atomic_exchange_n(&busy, true, __ATOMIC_ACQUIRE)) /* pairs with the release below */
        return plugreg_fail(why, PLUGREG_TIMEOUT,
                            "mpi: another thread is still in MPI_Init or MPI_Finalize");
    enum plugreg_status status = work->run(work, why);
    __atomic_store_n(&busy, false, __ATOMIC_RELEASE);
    return status;
}

static enum plugreg_status in_turn(struct work work, char **why)
{
    return plugreg_take_turn(&busy, PLUGREG_TURN_HOOK, run_alone, &work, why);
}

bool session_is_over(const struct binding *binding)
{
    int finalized = 0;
    binding->finalized(&finalized);
    return finalized;
}

static enum plugreg_status initialise(const struct binding *binding,
                                      const struct plugreg_mpi_options *options, char **why)
{
    if (init_failed || session_is_over(binding))
        return plugreg_fail(why, PLUGREG_UNAVAILABLE, "mpi: %s has %s, and cannot start again",
                            binding->about.path,
                            init_failed ? "failed to initialise" : "been finalized");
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

static enum plugreg_status finalize_if_unused(const struct work *work, char **why)
{
    const struct binding *binding = work->binding;
    if (__atomic_load_n(&users, __ATOMIC_ACQUIRE) || !initialised_by_us || session_is_over(binding))
        return PLUGREG_OK;
    int code = binding->finalize();
    if (code)
        return plugreg_fail(why, PLUGREG_COMMUNICATION, "mpi: MPI_Finalize gave error %d", code);
    return PLUGREG_OK;
}

static enum plugreg_status join(const struct work *work, char **why)
{
    const struct binding *binding = work->binding;
    enum plugreg_status status = initialise(binding, work->options, why);
    if (!status && !work->options->ignore_launcher) {
        int size = 0;
        binding->size(binding->handles[HANDLE_WORLD], &size);
        status = launcher_check_world(binding, size, why);
        if (status)
            finalize_if_unused(work, NULL);
    }
    if (!status)
        __atomic_fetch_add(&users, 1, __ATOMIC_RELAXED);
    return status;
}

enum plugreg_status session_join(const struct binding *binding,
                                 const struct plugreg_mpi_options *options, char **why)
{
    return in_turn((struct work){join, binding, options}, why);
}

void session_abandon(void)
{
    __atomic_fetch_sub(&users, 1, __ATOMIC_RELEASE); /* pairs with finalize_if_unused */
}

enum plugreg_status session_leave(const struct binding *binding, char **why)
{
    session_abandon();
    return in_turn((struct work){finalize_if_unused, binding, NULL}, why);
}
