#include "control/listener.h"

#include "control/address.h"
#include "control/fork_mark.h"
#include "control/last_thread.h"
#include "control/session.h"
#include "registry/base/failure.h"
#include "registry/base/path.h"
#include "registry/process/environment.h"
#include "registry/process/process.h"
#include "registry/process/worker.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* How often the thread checks that its socket can still be reached. */
#define CHECK_MS 1000
#define SHORTAGE_PAUSE_MS 100

/* Under the writer lock. Its address is the gate of a repair, which a stop waits for. */
static struct {
    char *root; /* NULL while it is stopped */
    uid_t owner;
    char *path;
    struct descriptor socket;
    struct descriptor next; /* while it is being bound, so that a fork closes this one too */
    bool is_new_child;      /* whose thread has yet to make its first socket */
} listener;

static bool step_unlocking(void);
static struct worker worker = {.name = "plugreg-control", .step_unlocking = step_unlocking};

/*
 * So that the folder stays small where jobs get killed and nobody runs the command. A name with a
 * dot in front is that of a process which ended while it was making its socket.
 */
static void sweep(const struct private_folder *folder)
{
    struct process_id own = address_own_id(), id;
    DIR *stream = own.pid_namespace ? opendir(folder->path) : NULL;
    for (const struct dirent *entry; stream && (entry = readdir(stream));)
        if (address_parse_name(entry->d_name + (*entry->d_name == '.'), &id) &&
            id.pid_namespace == own.pid_namespace && kill(id.pid, 0) && errno == ESRCH)
            unlinkat(folder->descriptor, entry->d_name, 0);
    if (stream)
        closedir(stream);
}

/*
 * It gets its name only once it listens, or the command would take it for a dead one. The sticky
 * bit keeps systemd-tmpfiles from removing it. Returns 0 or an errno.
 */
static int listen_at(int socket, const struct private_folder *folder, const char *name)
{
    char unready[ADDRESS_NAME_MAX + 1];
    stpcpy(stpcpy(unready, "."), name);
    struct sockaddr_un address = address_of(folder, unready);
    if (bind(socket, (const struct sockaddr *)&address, sizeof address))
        return errno;
    if (!fchmodat(folder->descriptor, unready, S_ISVTX | S_IRUSR | S_IWUSR, 0) &&
        !listen(socket, SOMAXCONN) &&
        !renameat(folder->descriptor, unready, folder->descriptor, name))
        return 0;
    int error = errno;
    unlinkat(folder->descriptor, unready, 0);
    return error;
}

/* Takes over both, and removes the socket that was there. The shutdown wakes the thread. */
static void replace_unlocking(struct descriptor socket, char *path)
{
    char *old_path = listener.path;
    shutdown(descriptor_number(&listener.socket), SHUT_RDWR);
    descriptor_close(&listener.socket);
    listener.socket = socket;
    listener.path = path;
    fork_mark_remove_locked();
    writer_unlock();
    if (old_path)
        unlink(old_path);
    free(old_path);
    writer_lock();
}

static int bind_in(const struct private_folder *folder)
{
    char name[ADDRESS_NAME_MAX];
    address_make_name(name);
    char *path = path_join(folder->path, name);
    if (!path)
        return ENOMEM;
    writer_lock();
    listener.next =
        descriptor_adopt(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    struct descriptor next = listener.next;
    int error = next.is_open ? 0 : errno;
    writer_unlock();
    if (!error)
        error = listen_at(next.number, folder, name);
    writer_lock();
    listener.next = (struct descriptor){0};
    if (error) {
        descriptor_close(&next);
        free(path);
    } else {
        replace_unlocking(next, path);
    }
    writer_unlock();
    return error;
}

static enum plugreg_status bind_under(const char *root, char **why)
{
    struct private_folder folder;
    enum plugreg_status status = address_open_folder(&folder, root, why);
    if (status)
        return status;
    sweep(&folder);
    int error = bind_in(&folder);
    close(folder.descriptor);
    if (error == ENOMEM)
        return fail_no_memory(why);
    return error ? plugreg_fail(why, PLUGREG_SYSTEM, "no control socket can be made in %s: %s",
                                folder.path, strerror(error))
                 : PLUGREG_OK;
}

/* A daemon closes all descriptors, and a cleaner empties /tmp. A failure is tried again later. */
static void repair_unlocking(void)
{
    struct visit visit;
    if (geteuid() != listener.owner)
        return;
    gate_join_locked(&visit, &listener);
    bool is_ours = descriptor_number(&listener.socket) >= 0;
    const char *root = listener.root, *path = listener.path;
    process_work_begin_locked();
    writer_unlock();
    if (!is_ours || access(path, F_OK))
        bind_under(root, NULL);
    writer_lock();
    process_work_end_locked();
    gate_leave_locked(&visit);
}

/* A process that has changed its user answers nobody: either user would gain the other's rights. */
static bool is_owner(int socket, uid_t owner)
{
    struct ucred peer;
    return !getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) &&
           peer.uid == owner && geteuid() == owner;
}

/* This thread stays with the client, and another takes its place at the socket. */
static void serve_unlocking(struct descriptor socket)
{
    bool is_allowed = is_owner(socket.number, listener.owner);
    struct connection *connection = connection_begin_locked(socket);
    if (!connection)
        return;
    worker_step_aside_locked(&worker);
    bool is_replaced = is_allowed && !worker_start_locked(&worker);
    writer_unlock();
    if (is_replaced)
        session_run(connection);
    else if (is_allowed)
        session_refuse(connection, PLUGREG_SYSTEM, "the process cannot start another thread");
    else
        session_refuse(connection, PLUGREG_REFUSED, "the process answers only its owner");
    writer_lock();
    connection_end_locked(connection);
    worker_step_back_locked(&worker);
}

static bool step_unlocking(void)
{
    if (!listener.root || process_exiting_locked())
        return false;
    if (listener.is_new_child) {
        listener.is_new_child = false;
        repair_unlocking();
        return true;
    }
    /* Under the lock, so that no fork comes before the connection is on its list. */
    int socket = descriptor_number(&listener.socket);
    struct descriptor accepted = descriptor_adopt(accept4(socket, NULL, NULL, SOCK_CLOEXEC));
    if (accepted.is_open) {
        serve_unlocking(accepted);
        return true;
    }
    bool is_short = socket >= 0 && errno != EAGAIN;
    writer_unlock();
    int ready = poll(&(struct pollfd){.fd = is_short ? -1 : socket, .events = POLLIN}, 1,
                     is_short ? SHORTAGE_PAUSE_MS : CHECK_MS);
    bool is_last = !ready && last_threads_are_named(worker.name);
    writer_lock();
    if (is_last) {
        replace_unlocking((struct descriptor){0}, NULL);
        return false;
    }
    if (listener.root && !process_exiting_locked() &&
        (!ready || descriptor_number(&listener.socket) < 0))
        repair_unlocking();
    return true;
}

static enum plugreg_status fail_for_thread(int error, char **why)
{
    return plugreg_fail(why, PLUGREG_SYSTEM, "the control socket's thread cannot start: %s",
                        strerror(error));
}

enum plugreg_status listener_start(char **why)
{
    writer_lock();
    bool is_started = listener.root;
    int error = is_started ? worker_start_locked(&worker) : 0; /* a child may have failed to */
    writer_unlock();
    if (is_started)
        return error ? fail_for_thread(error, why) : PLUGREG_OK;
    const char *named = process_getenv(ADDRESS_VARIABLE);
    char *root = named && *named ? path_absolute(named) : strdup("");
    if (!root)
        return fail_no_memory(why);
    enum plugreg_status status = bind_under(root, why);
    if (status) {
        free(root);
        return status;
    }
    writer_lock();
    listener.root = root;
    listener.owner = geteuid();
    error = worker_start_locked(&worker);
    writer_unlock();
    if (!error)
        return PLUGREG_OK;
    listener_stop();
    return fail_for_thread(error, why);
}

void listener_stop(void)
{
    writer_lock();
    char *root = listener.root;
    listener.root = NULL;
    /* A repair runs no foreign code, so it cannot be waiting for this thread. */
    gate_pass_locked(&listener, 0, "a repair of the control socket", NULL);
    if (root)
        replace_unlocking((struct descriptor){0}, NULL);
    writer_unlock();
    free(root);
}

const char *listener_root_locked(void)
{
    return listener.root;
}

/* The socket and its name stay the parent's. */
bool listener_reset_after_fork_locked(bool goes_on)
{
    descriptor_close(&listener.socket);
    descriptor_close(&listener.next);
    free(listener.path);
    listener.path = NULL;
    worker_reset_after_fork_locked(&worker);
    listener.is_new_child = goes_on && listener.root;
    if (!listener.is_new_child) {
        free(listener.root);
        listener.root = NULL;
    }
    return listener.is_new_child;
}

/* If the thread cannot start, the child keeps its mark. */
void listener_resume_in_child(void)
{
    writer_lock();
    if (listener.is_new_child)
        worker_start_locked(&worker);
    writer_unlock();
}
