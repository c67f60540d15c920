/* When a process is open to the command: by the host's calls, or by the variable. */
#include <plugreg/control.h>

#include "atomics/at_load.h"
#include "control/connections.h"
#include "control/fork_mark.h"
#include "control/journal.h"
#include "control/listener.h"
#include "control/registries.h"
#include "control/step.h"
#include "registry/base/cancellation.h"
#include "registry/base/failure.h"
#include "registry/process/environment.h"
#include "registry/process/observer.h"
#include "registry/process/process.h"

#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#define VARIABLE "PLUGREG_CONTROL"
#define FORKS_VARIABLE "PLUGREG_CONTROL_FORKS"

/* Under the writer lock, and changed only inside the gate that its address names. */
static struct {
    size_t by_host;
    bool by_variable;
    bool in_forks_too;
} opens;

static bool is_asked_for(const struct plugreg *registry, const char *variable)
{
    const char *text = process_getenv(variable);
    if (!text || !*text)
        return false;
    union plugreg_value value;
    char *why = NULL;
    enum plugreg_status status = plugreg_value_parse(PLUGREG_TYPE_BOOL, NULL, text, &value, &why);
    if (status)
        plugreg_log(registry, PLUGREG_LOG_WARNING, NULL, "%s has no effect: %s", variable,
                    message_or_text(why, status));
    free(why);
    return !status && value.integer;
}

/* Whoever can swap a plugin can run code, and so would get the rights that the process has. */
static bool has_borrowed_rights(void)
{
    uid_t user, effective_user, saved_user;
    gid_t group, effective_group, saved_group;
    return getauxval(AT_SECURE) || getresuid(&user, &effective_user, &saved_user) ||
           getresgid(&group, &effective_group, &saved_group) || user != effective_user ||
           user != saved_user || group != effective_group || group != saved_group;
}

struct opening {
    bool by_variable, in_forks_too;
};

static enum plugreg_status open_in_gate(void *user, char **why)
{
    const struct opening *opening = user;
    if (has_borrowed_rights())
        return plugreg_fail(why, PLUGREG_REFUSED,
                            "a setuid or setgid process does not answer the plugreg command");
    /* A child runs its handlers in the order of their making, so this follows the core's. */
    static bool has_handler;
    if (opening->in_forks_too && !has_handler &&
        !(has_handler = !pthread_atfork(NULL, NULL, listener_resume_in_child)))
        return fail_no_memory(why);
    environment_note();
    enum plugreg_status status = listener_start(why);
    if (status)
        return status;
    writer_lock();
    opens.in_forks_too = opening->in_forks_too;
    if (opening->by_variable)
        opens.by_variable = true;
    else
        opens.by_host++;
    observer_set_watching_locked(true);
    writer_unlock();
    return PLUGREG_OK;
}

static void stop_watching_locked(void)
{
    observer_set_watching_locked(false);
    journal_clear_locked();
    history_clear_locked(NULL);
}

/* Returns whether it has closed. */
static bool close_unless_wanted_unlocking(void)
{
    if (opens.by_host || opens.by_variable)
        return false;
    writer_unlock();
    listener_stop();
    writer_lock();
    connections_drop_locked();
    stop_watching_locked();
    return true;
}

static enum plugreg_status close_for_host(void *has_closed, char **why)
{
    writer_lock();
    bool is_open = opens.by_host;
    opens.by_host -= is_open;
    *(bool *)has_closed = is_open && close_unless_wanted_unlocking();
    writer_unlock();
    return is_open ? PLUGREG_OK
                   : plugreg_fail(why, PLUGREG_INVALID, "plugreg_control_close has no open to end");
}

static enum plugreg_status close_for_variable(void *unused, char **why)
{
    (void)unused;
    (void)why;
    writer_lock();
    opens.by_variable &= !registries_are_none_locked();
    close_unless_wanted_unlocking();
    writer_unlock();
    return PLUGREG_OK;
}

static enum plugreg_status in_gate(enum plugreg_status (*work)(void *user, char **why), void *user,
                                   char **why)
{
    cancellation_defer();
    enum plugreg_status status =
        plugreg_gate_run(&opens, 0, "opening or closing the control socket", work, user, why);
    cancellation_allow();
    return status;
}

enum plugreg_status plugreg_control_open(char **why)
{
    struct opening opening = {false, is_asked_for(NULL, FORKS_VARIABLE)};
    enum plugreg_status status = in_gate(open_in_gate, &opening, why);
    if (!status)
        process_renew_exit_hook();
    return status;
}

enum plugreg_status plugreg_control_close(char **why)
{
    bool has_closed = false;
    enum plugreg_status status = in_gate(close_for_host, &has_closed, why);
    if (!has_closed)
        return status;
    writer_lock();
    status = connections_wait_locked(why);
    writer_unlock();
    return status;
}

static void open_if_asked(const struct plugreg *registry)
{
    if (!is_asked_for(registry, VARIABLE))
        return;
    struct opening opening = {true, is_asked_for(registry, FORKS_VARIABLE)};
    char *why = NULL;
    enum plugreg_status status = in_gate(open_in_gate, &opening, &why);
    if (status)
        plugreg_log(registry, PLUGREG_LOG_WARNING, NULL, VARIABLE " has no effect: %s",
                    message_or_text(why, status));
    free(why);
}

static void created(struct plugreg *registry)
{
    writer_lock();
    registries_add_locked(registry);
    writer_unlock();
    open_if_asked(registry);
}

static void destroying(struct plugreg *registry)
{
    writer_lock();
    registries_remove_locked(registry);
    history_clear_locked(registry);
    if (registries_are_none_locked())
        fork_mark_remove_locked();
    bool is_last = opens.by_variable && registries_are_none_locked();
    writer_unlock();
    steps_discard_in(registry);
    if (is_last)
        in_gate(close_for_variable, NULL, NULL);
}

/*
 * A child answers only on request. Most are about to exec, or must stay single-threaded, or cannot
 * use the devices that a plugin's init would open.
 */
static void reset_after_fork_locked(void)
{
    if (!registries_are_none_locked())
        fork_mark_renew_locked(listener_root_locked());
    connections_reset_after_fork_locked();
    history_reset_after_fork_locked();
    if (listener_reset_after_fork_locked(opens.in_forks_too))
        return;
    stop_watching_locked();
    opens.by_host = 0;
    opens.by_variable = false;
}

/* We are never unloaded, so this runs only at exit. It takes the socket's name away. */
__attribute__((destructor)) static void close_at_exit(void)
{
    if (observer_is_watching())
        listener_stop();
}

static void control_init(void)
{
    static const struct observer own = {created, destroying, journal_add_locked,
                                        history_replacing_locked, history_is_restoring};
    static struct fork_hook hook = {.reset_locked = reset_after_fork_locked};
    observer = &own;
    process_on_fork(&hook);
}
AT_LOAD(STAGE_SERVICES, control_init);
