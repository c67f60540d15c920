/*
 * What falls due with no call to announce it: a profiler has written its mask on a thread of its
 * own, or the open events of a retired one have stopped or run out of time. A thread looks for that
 * while any profiler is attached, so an empty forwarder has none.
 */
#include "adapters/nccl/profiler/masks.h"
#include "adapters/nccl/profiler/records.h"
#include "adapters/nccl/profiler/settings.h"
#include "registry/base/clock.h"

#include <pthread.h>
#include <time.h>

#define TICK_MS 10
#define EXIT_WAIT_MS 1000
#define QUIET_WAIT_MS 2000

/* Guarded by the gate, which is known by the address of has_thread. */
static bool has_thread, is_exiting;

static void sleep_a_tick(void)
{
    nanosleep(&(struct timespec){.tv_nsec = TICK_MS * NS_PER_MS}, NULL);
}

static enum plugreg_status
in_gate(unsigned rules, enum plugreg_status (*work)(void *user, char **why), void *user, char **why)
{
    return plugreg_gate_run(&has_thread, rules, "a profiler's init or finalize", work, user, why);
}

/*
 * Some events stay open for hours: those of an idle proxy thread, and those of a job that hangs.
 * Only the operator can say that a profiler is to do without their stops, so this says how.
 */
static void end_retired(struct profiler *profiler)
{
    int64_t waited = clock_now() - profiler->retired_at;
    attachments_end_profiler(profiler,
                             is_exiting || (uint64_t)waited >= nccl_profiler_finalize_wait());
    if (!profiler->attachments || profiler->has_told_of_wait || waited < QUIET_WAIT_MS * NS_PER_MS)
        return;
    profiler->has_told_of_wait = true;
    plugreg_log(forwarder_registry, PLUGREG_LOG_WARNING,
                plugreg_slot_name(forwarder_slots[profiler->slot]),
                "%s is not finalized yet, since NCCL has not stopped all of its events; to do "
                "without those stops, run: plugreg set all PLUGREG_NCCL_FINALIZE_WAIT=1s",
                plugreg_plugin_path(profiler->plugin));
}

/* Returns whether there is anything left to look after. */
static bool catch_up(void)
{
    profilers_follow_slots();
    COMMUNICATORS_EACH (communicator) {
        if (FOLLOW(communicator->token)) {
            attachments_route(communicator);
        } else {
            attachments_end_communicator(communicator);
            communicator_remove(communicator);
        }
    }
    masks_update_all();
    records_report_losses();

    bool has_profilers = false;
    for (struct profiler *profiler = all_profilers; profiler; profiler = profiler->next) {
        if (profiler->state == PROFILER_RETIRED && profiler->attachments)
            end_retired(profiler);
        if (profiler->state == PROFILER_RETIRED && !profiler->attachments) {
            plugreg_plugin_unpin(profiler->pin);
            profiler->pin = NULL;
        }
        has_profilers |= profiler->pin != NULL;
    }
    return has_profilers && communicators_next(communicators);
}

static enum plugreg_status tick(void *goes_on, char **why)
{
    (void)why;
    has_thread = *(bool *)goes_on = !is_exiting && catch_up();
    return PLUGREG_OK;
}

static void *keep(void *unused)
{
    pthread_setname_np(pthread_self(), "plugreg-profile");
    for (bool goes_on = true; goes_on;) {
        sleep_a_tick();
        in_gate(0, tick, &goes_on, NULL);
    }
    return unused;
}

static void start_thread(void)
{
    pthread_t thread;
    int error = plugreg_thread_create(&thread, keep, NULL);
    has_thread = !error;
    if (has_thread)
        pthread_detach(thread);
    else
        plugreg_log(forwarder_registry, PLUGREG_LOG_WARNING, FIRST_SLOT,
                    "cannot start a thread (%s); a late mask or finalize may have to wait for the "
                    "next swap or communicator",
                    strerror(error));
}

struct errand {
    enum plugreg_status (*work)(void *user, char **why);
    void *user;
};

static enum plugreg_status run_errand(void *user, char **why)
{
    const struct errand *errand = user;
    enum plugreg_status status = errand->work ? errand->work(errand->user, why) : PLUGREG_OK;
    if (catch_up() && !has_thread && !is_exiting)
        start_thread();
    return status;
}

enum plugreg_status keeper_run(enum plugreg_status (*work)(void *user, char **why), void *user,
                               char **why)
{
    return in_gate(0, run_errand, &(struct errand){work, user}, why);
}

static enum plugreg_status retire_for_good(void *unused, char **why)
{
    (void)unused, (void)why;
    is_exiting = true;
    /* Other threads may be inside a profiler. If this thread is, the wait is in vain. */
    for (int64_t deadline = clock_after_ms(EXIT_WAIT_MS); catch_up() && clock_now() < deadline;)
        sleep_a_tick();
    return PLUGREG_OK;
}

/*
 * A profiler that was attached late has its destructors run before the handlers of the job, which
 * may still call NCCL. So it is retired first. A profiler that itself calls exit is left as it is.
 */
static void at_exit(void)
{
    in_gate(PLUGREG_GATE_GIVES_UP, retire_for_good, NULL, NULL);
}

struct plugreg_exit_hook keeper_exit_hook = {.run = at_exit};

bool keeper_is_exiting(void)
{
    return is_exiting;
}

void keeper_reset_after_fork(void)
{
    has_thread = false;
}
