/* Finds the processes that answer, and talks to them. */
#include "cli/job.h"

#include "registry/base/clock.h"

#include <plugreg/control.h>

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define REPLY_MAX ((size_t)1 << 30)
#define LOOK_MS 500
#define SEARCHES_MAX 3
#define FORKS_NAMED_MAX 8

/* Guards `socket` and `is_asked` of every peer against the thread that keeps them alive. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct peers *kept_alive;

void peer_hang_up(struct peer *peer)
{
    pthread_mutex_lock(&lock);
    if (peer->socket >= 0)
        close(peer->socket);
    peer->socket = -1;
    peer->is_asked = false;
    pthread_mutex_unlock(&lock);
}

static void give_up(struct peer *peer, enum plugreg_status status, const char *error)
{
    peer->status = status;
    peer->error = error;
    peer_hang_up(peer);
}

static void give_up_for(struct peer *peer, int error)
{
    if (error == ECONNRESET)
        give_up(peer, PLUGREG_COMMUNICATION,
                "the process has ended, or has closed its socket, as it does on a silent command");
    else if (error == EPROTO)
        give_up(peer, PLUGREG_WRONG_VERSION, "its answer is not that of plugreg " PLUGREG_VERSION);
    else if (error == EMFILE)
        give_up(peer, PLUGREG_LIMIT, "this command needs a descriptor for it; raise ulimit -n");
    else
        give_up(peer, PLUGREG_SYSTEM, cli_format("it cannot be reached: %s", strerror(error)));
}

static json_t *parse_value(char type, const char *value)
{
    return type == WIRE_NUMBER ? json_integer(strtoll(value, NULL, 10))
           : type == WIRE_FLAG ? json_boolean(*value == '1')
                               : cli_json_text(value);
}

static json_t *parse_records(const struct message *message)
{
    json_t *records = json_object();
    for (const char *word = NULL; (word = message_next_word(message, word));) {
        json_t *record = json_object();
        const char *kind = word, *key;
        while ((key = word = message_next_word(message, word)) && *key &&
               (word = message_next_word(message, key)))
            json_object_set_new(record, key + 1, parse_value(*key, word));
        if (!word) {
            json_decref(record);
            break;
        }
        cli_append(records, kind, record);
    }
    return records;
}

static void take_reply(struct peer *peer, const struct message *message)
{
    peer->reply = parse_records(message);
    const json_t *outcome = json_array_get(json_object_get(peer->reply, "outcome"), 0);
    const json_t *status = json_object_get(outcome, "status");
    if (!json_is_integer(status)) {
        give_up_for(peer, EPROTO);
        return;
    }
    const char *error = cli_text_at(outcome, "error");
    peer->status = (enum plugreg_status)json_integer_value(status);
    peer->error = error ? cli_format("%s", error) : plugreg_status_text(peer->status);
    peer->is_answered = true;
}

/* The text is empty if the file cannot be read. */
static void read_start(const char *path, char *text, size_t size)
{
    FILE *file = fopen(path, "re");
    text[file ? fread(text, 1, size - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
}

struct process_stat process_stat_of(pid_t pid)
{
    char path[64], text[128];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    read_start(path, text, sizeof text);
    const char *end_of_name = strrchr(text, ')');
    if (!end_of_name || strlen(end_of_name) < sizeof ") S")
        return (struct process_stat){0};
    return (struct process_stat){end_of_name[2], (pid_t)strtol(end_of_name + 3, NULL, 10)};
}

struct exchange {
    struct message request, reply;
    bool is_through;
    bool was_stopped; /* at the last look */
};

/* Returns the events to wait for, or 0 if the exchange is over. */
static short advance(struct peer *peer, struct exchange *exchange)
{
    int error = message_send(&exchange->request, peer->socket);
    if (error == EAGAIN)
        return POLLOUT;
    /* A process that has hung up may have said why. */
    if (!error || error == ECONNRESET)
        error = message_receive(&exchange->reply, peer->socket, REPLY_MAX);
    if (error == EAGAIN)
        return POLLIN;
    if (error)
        give_up_for(peer, error);
    exchange->is_through = !error;
    pthread_mutex_lock(&lock);
    peer->is_asked = false;
    pthread_mutex_unlock(&lock);
    return 0;
}

/* A stopped process is told from a slow one, so that nobody waits out the whole time for it. */
static void look_at(struct peer *peer, struct exchange *exchange, bool is_late, double seconds)
{
    bool was_stopped = exchange->was_stopped;
    char state = process_stat_of(peer->pid).state;
    exchange->was_stopped = state == 'T';
    if (exchange->was_stopped && (was_stopped || is_late))
        give_up(peer, PLUGREG_TIMEOUT, "the process is stopped; continue it, and try again");
    else if (is_late && state == 't') /* not sooner, since strace stops it at each system call */
        give_up(peer, PLUGREG_TIMEOUT, "a debugger has stopped the process");
    else if (is_late)
        give_up(peer, PLUGREG_TIMEOUT, cli_format("it did not answer within %g s", seconds));
}

/* Returns the mask to put back. */
static sigset_t block_signals(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

/*
 * A Ctrl-C waits until all have the request, or only some would commit. `advance` sees a failure.
 */
static void send_to_all(const struct peer *peers, size_t count, struct exchange *exchanges)
{
    sigset_t before = block_signals();
    for (size_t i = 0; i < count; i++)
        if (peers[i].is_asked)
            message_send(&exchanges[i].request, peers[i].socket);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void peers_ask(struct peer *peers, size_t count, const struct message *request, double seconds)
{
    struct exchange *exchanges = cli_alloc(count, sizeof *exchanges);
    struct pollfd *waits = cli_alloc(count, sizeof *waits);
    pthread_mutex_lock(&lock);
    for (struct peer *peer = peers; peer < peers + count; peer++) {
        if (!(peer->is_asked = peer->socket >= 0))
            continue;
        exchanges[peer - peers].request = *request;
        json_decref(peer->reply);
        peer->reply = NULL;
        peer->is_answered = false;
    }
    pthread_mutex_unlock(&lock);
    send_to_all(peers, count, exchanges);

    int64_t deadline = clock_after_ms((int64_t)(seconds * 1000)), look = clock_after_ms(LOOK_MS);
    for (bool is_waiting = true; is_waiting;) {
        int64_t now = clock_now();
        bool looks = now >= clock_earlier(look, deadline);
        look = looks ? clock_after_ms(LOOK_MS) : look;
        is_waiting = false;
        for (size_t i = 0; i < count; i++) {
            if (peers[i].is_asked)
                waits[i].events = advance(&peers[i], &exchanges[i]);
            if (peers[i].is_asked && looks)
                look_at(&peers[i], &exchanges[i], now >= deadline, seconds);
            waits[i].fd = peers[i].is_asked ? peers[i].socket : -1;
            is_waiting |= peers[i].is_asked;
        }
        if (is_waiting)
            poll(waits, count, (int)((clock_earlier(look, deadline) - now) / NS_PER_MS) + 1);
    }
    /* Only now, since parsing takes time, and a process drops a client that is slow to read. */
    for (size_t i = 0; i < count; i++) {
        if (exchanges[i].is_through)
            take_reply(&peers[i], &exchanges[i].reply);
        message_clear(&exchanges[i].reply);
    }
}

static struct message message_of(const char *verb)
{
    struct message message = {0};
    message_add_word(&message, verb);
    cli_keep(message.words);
    return message;
}

void peers_ask_word(struct peer *peers, size_t count, const char *verb, double seconds)
{
    struct message request = message_of(verb);
    peers_ask(peers, count, &request, seconds);
}

/* A thread, since the command itself may wait long: for a slow process, for MPI or for a pager. */
static void *keep_alive(void *wait)
{
    for (;;) {
        poll(NULL, 0, PLUGREG_CONTROL_SILENCE_MS / 10);
        pthread_mutex_lock(&lock);
        for (size_t i = 0; kept_alive && i < kept_alive->count; i++) {
            struct peer *peer = &kept_alive->at[i];
            struct message message = *(const struct message *)wait;
            /* Half a message would spoil the next. */
            if (peer->socket >= 0 && !peer->is_asked && message_send(&message, peer->socket) &&
                message.moved)
                shutdown(peer->socket, SHUT_RDWR);
        }
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

static enum plugreg_status start_keeping_alive(char **why)
{
    static struct message wait;
    wait = message_of("wait");
    pthread_t thread;
    sigset_t before = block_signals();
    int error = pthread_create(&thread, NULL, keep_alive, &wait);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        return plugreg_fail(why, PLUGREG_SYSTEM, "cannot start a thread: %s", strerror(error));
    pthread_detach(thread);
    return PLUGREG_OK;
}

void peers_close(struct peers *peers)
{
    for (struct peer *peer = peers->at; peer < peers->at + peers->count; peer++) {
        peer_hang_up(peer);
        json_decref(peer->reply);
        json_decref(peer->about);
    }
    json_decref(peers->forks);
    peers->forks = NULL;
    pthread_mutex_lock(&lock);
    kept_alive = NULL;
    peers->count = 0;
    pthread_mutex_unlock(&lock);
}

bool peers_is_target(const char *text)
{
    static const char digits[] = "0123456789";
    const char *end = text + strspn(text, digits);
    if (*end == '@' && end[1])
        end += 1 + strspn(end + 1, digits);
    return !strcmp(text, "all") || (*text >= '1' && *text <= '9' && !*end);
}

static bool is_beside_us(struct process_id id)
{
    return id.pid_namespace && id.pid_namespace == address_own_id().pid_namespace;
}

/* `pid` is the one in our namespace, or 0. */
static const char *label_of(struct process_id own, pid_t pid)
{
    return pid ? cli_format("%d", pid) : cli_format("%d@%llu", own.pid, own.pid_namespace);
}

static bool is_meant(const char *label, const char *target)
{
    return !strcmp(target, "all") || !strcmp(target, label);
}

/* False if nothing listens there any more. Such a socket is removed. */
static bool connect_to(struct peer *peer, const struct private_folder *folder)
{
    struct sockaddr_un address = address_of(folder, peer->name);
    struct ucred owner = {0};
    peer->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (peer->socket < 0 ||
        connect(peer->socket, (const struct sockaddr *)&address, sizeof address) ||
        getsockopt(peer->socket, SOL_SOCKET, SO_PEERCRED, &owner, &(socklen_t){sizeof owner})) {
        int error = errno;
        give_up_for(peer, error);
        if (error == ECONNREFUSED)
            unlinkat(folder->descriptor, peer->name, 0);
        if (error == ECONNREFUSED ||
            (error == ENOENT && faccessat(folder->descriptor, peer->name, F_OK, 0)))
            return false;
    } else if (owner.uid != geteuid()) {
        give_up(peer, PLUGREG_REFUSED, "its socket is another user's");
    }
    /* The kernel gives the PID as we would see it. */
    peer->pid = is_beside_us(peer->own) ? peer->own.pid : owner.pid;
    peer->label = label_of(peer->own, peer->pid);
    return true;
}

/* A socket's name has the PID, but that of another namespace is not the one that we know. */
static bool may_be(const struct peer *peer, const char *target)
{
    return !strcmp(target, "all") || strtol(target, NULL, 10) == peer->own.pid ||
           !is_beside_us(peer->own);
}

static int compare_peers(const void *first, const void *second)
{
    const struct peer *a = first, *b = second;
    int order = strverscmp(a->label, b->label);
    return order ? order : strcmp(a->name, b->name);
}

static enum plugreg_status connect_all(struct peers *peers, const struct private_folder *folder,
                                       const char *target, char **why)
{
    DIR *stream = opendir(folder->path);
    if (!stream)
        return plugreg_fail(why, PLUGREG_SYSTEM, "%s cannot be read: %s", folder->path,
                            strerror(errno));
    peers->at = cli_alloc(1, sizeof *peers->at);
    for (const struct dirent *entry; (entry = readdir(stream));) {
        struct peer peer = {.name = cli_format("%s", entry->d_name)};
        if (!address_parse_name(peer.name, &peer.own) || !may_be(&peer, target) ||
            !connect_to(&peer, folder))
            continue;
        if (!is_meant(peer.label, target)) {
            peer_hang_up(&peer);
            continue;
        }
        peers->at = cli_grow(peers->at, peers->count, sizeof peer);
        peers->at[peers->count++] = peer;
    }
    closedir(stream);
    qsort(peers->at, peers->count, sizeof *peers->at, compare_peers);
    return PLUGREG_OK;
}

/* The kernel names any one lock in a range, so each search narrows down to the lowest. */
static json_t *find_forks(const struct private_folder *folder, const char *target)
{
    json_t *labels = json_array();
    int file = openat(folder->descriptor, ADDRESS_FORKS, O_RDONLY | O_CLOEXEC);
    for (off_t start = 0, lowest; file >= 0; start = lowest + 1) {
        for (lowest = -1; lowest != start;) {
            struct flock range = {
                .l_type = F_WRLCK, .l_start = start, .l_len = lowest < 0 ? 0 : lowest - start};
            if (fcntl(file, F_OFD_GETLK, &range) || range.l_type == F_UNLCK ||
                range.l_start < start)
                break;
            lowest = range.l_start;
        }
        if (lowest < 0)
            break;
        struct process_id id = address_id_at(lowest);
        const char *label = label_of(id, is_beside_us(id) ? id.pid : 0);
        if (is_meant(label, target))
            json_array_append_new(labels, json_string(label));
    }
    if (file >= 0)
        close(file);
    return labels;
}

/* False if one has hung up: it was just ending, or is making its socket anew. */
static bool greet(struct peers *peers)
{
    bool is_settled = true;
    pthread_mutex_lock(&lock);
    kept_alive = peers;
    pthread_mutex_unlock(&lock);
    peers_ask_word(peers->at, peers->count, "ps", JOB_ANSWER_SECONDS);
    for (struct peer *peer = peers->at; peer < peers->at + peers->count; peer++) {
        peer->about = json_incref(json_array_get(json_object_get(peer->reply, "process"), 0));
        is_settled &= peer->status != PLUGREG_COMMUNICATION;
        if (peer->status)
            peer_hang_up(peer);
    }
    return is_settled;
}

const char *peers_place(void)
{
    char boot[64], host[HOST_NAME_MAX + 1] = "";
    read_start("/proc/sys/kernel/random/boot_id", boot, sizeof boot);
    gethostname(host, sizeof host - 1);
    struct private_folder folder;
    struct stat info = {0};
    if (!address_open_folder(&folder, getenv(ADDRESS_VARIABLE), NULL)) {
        fstat(folder.descriptor, &info);
        close(folder.descriptor);
    }
    /* Nodes that were cloned from one running machine share its boot id, but not its name. */
    return cli_format("%s %s %ju %ju", boot, host, (uintmax_t)info.st_dev, (uintmax_t)info.st_ino);
}

bool peers_include(pid_t pid)
{
    struct private_folder folder;
    if (address_open_folder(&folder, getenv(ADDRESS_VARIABLE), NULL))
        return false;
    close(folder.descriptor);
    bool found = false;
    struct process_id id;
    DIR *stream = opendir(folder.path);
    for (const struct dirent *entry; stream && (entry = readdir(stream));)
        found |= address_parse_name(entry->d_name, &id) && id.pid == pid && is_beside_us(id);
    if (stream)
        closedir(stream);
    return found;
}

enum plugreg_status peers_find(struct peers *peers, const char *target, char **why)
{
    struct rlimit files;
    if (!getrlimit(RLIMIT_NOFILE, &files))
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    struct private_folder folder;
    enum plugreg_status status = start_keeping_alive(why);
    if (!status)
        status = address_open_folder(&folder, getenv(ADDRESS_VARIABLE), why);
    if (status)
        return status;
    peers->folder = cli_format("%s", folder.path);
    for (int searches = 1;; searches++) {
        /* First, so that a child which is just making its socket is found one way or the other. */
        peers->forks = find_forks(&folder, target);
        status = connect_all(peers, &folder, target, why);
        if (status || greet(peers) || searches == SEARCHES_MAX)
            break;
        peers_close(peers);
    }
    close(folder.descriptor);
    return status;
}

/* `count` may include those of other nodes, which are not named. */
static const char *forks_text(const struct peers *peers, uint64_t count)
{
    const char *named = "";
    size_t known = count == json_array_size(peers->forks) ? count : 0;
    for (size_t i = 0; i < known && i < FORKS_NAMED_MAX; i++)
        named = cli_format("%s%s%s", named, i ? ", " : " (",
                           json_string_value(json_array_get(peers->forks, i)));
    return cli_format("%ju forked %s not answer%s%s; start the job with PLUGREG_CONTROL_FORKS=1 to "
                      "reach its forks",
                      (uintmax_t)count, count == 1 ? "process does" : "processes do", named,
                      known > FORKS_NAMED_MAX ? ", ...)"
                      : known                 ? ")"
                                              : "");
}

void peers_warn_of_forks(const struct peers *peers, uint64_t count)
{
    fflush(stdout);
    if (count)
        cli_complain(forks_text(peers, count));
}

enum plugreg_status peers_fail_for_none(const struct peers *peers, const char *target, char **why)
{
    if (json_array_size(peers->forks))
        return plugreg_fail(why, PLUGREG_NOT_FOUND, "%s",
                            forks_text(peers, json_array_size(peers->forks)));
    return plugreg_fail(why, PLUGREG_NOT_FOUND,
                        "%s%s answers in %s; start the job with PLUGREG_CONTROL=1",
                        strcmp(target, "all") != 0 ? "no process " : "no process",
                        strcmp(target, "all") != 0 ? target : "", peers->folder);
}

size_t peers_of_process(const struct peers *peers, size_t first)
{
    size_t end = first + 1;
    while (end < peers->count && !strcmp(peers->at[end].label, peers->at[first].label))
        end++;
    return end - first;
}

json_t *peer_json(const struct peer *peer)
{
    return json_pack("{s:s, s:o, s:o}", "id", peer->label, "pid",
                     peer->pid ? json_integer(peer->pid) : json_null(), "program",
                     cli_json_text(cli_text_at(peer->about, "program")));
}
