/* set, swap and rollback: prepares in every process, and commits in all of them or in none. */
#include "cli/job.h"

#include <plugreg/text.h>

#include <stdlib.h>
#include <string.h>

enum fate {
    FATE_UNCHANGED, /* for another's sake */
    FATE_SKIPPED,   /* it has nothing that the change names */
    FATE_FAILED,
    FATE_UNKNOWN, /* it was told to commit, and did not answer */
    FATE_PARTLY,
    FATE_CHANGED,
};

static const char *const fate_names[] = {"unchanged", "skipped",        "failed",
                                         "unknown",   "partly changed", "changed"};

/* What became of one peer. */
struct part {
    enum fate fate;
    enum plugreg_status status;
    const char *error;
    json_t *changes; /* as it prepared them */
};

struct operation {
    const struct order *order;
    struct nodes nodes;
    bool is_in_charge; /* no command of a lower rank reaches the same processes */
    struct peers peers;
    struct part *parts;

    /* Numbers of processes, in the end of all the nodes. */
    uint64_t changed; /* or may have */
    uint64_t skipped;
    uint64_t forks; /* that do not answer */
};

static void settle(struct operation *operation, size_t index, enum fate fate)
{
    struct peer *peer = &operation->peers.at[index];
    struct part *part = &operation->parts[index];
    *part = (struct part){fate, peer->status, peer->status ? peer->error : NULL, part->changes};
    peer_hang_up(peer);
}

/*
 * Settles those whose last request failed. Returns the first failure, with all of them in *why:
 * "process 7, 8: one reason; process 9: another".
 */
static enum plugreg_status collect_failures(struct operation *operation, char **why)
{
    enum plugreg_status status = PLUGREG_OK;
    const char *error = NULL;
    for (size_t i = 0; i < operation->peers.count; i++) {
        const struct peer *peer = &operation->peers.at[i];
        const struct part *part = &operation->parts[i];
        if (peer->status && part->fate == FATE_UNCHANGED)
            settle(operation, i, FATE_FAILED);
        if (!part->status || part->fate == FATE_SKIPPED)
            continue;
        if (!error)
            plugreg_why_append(why, "process %s", peer->label);
        else if (strcmp(error, part->error) != 0)
            plugreg_why_append(why, ": %s; process %s", error, peer->label);
        else
            plugreg_why_append(why, ", %s", peer->label);
        error = part->error;
        status = status ? status : part->status;
    }
    if (error)
        plugreg_why_append(why, ": %s", error);
    return status;
}

/* What must be the same wherever the change is made: the new build, or what is undone. Or NULL. */
static const char *essence_of(const json_t *change)
{
    const char *slot = cli_text_at(change, "slot"), *undoes = cli_text_at(change, "undoes");
    const char *build = cli_text_at(change, "identity"), *path = cli_text_at(change, "path");
    if (undoes)
        return cli_format("would undo %s%s%s", slot ? slot : cli_text_at(change, "name"),
                          slot ? ": " : "=", undoes);
    path = path ? path : "nothing";
    return slot ? cli_format("would serve %s", build ? build : path) : NULL;
}

/* The same change in a further registry adds nothing. NULL for values that load no plugin. */
static const char *essence_of_all(const json_t *changes)
{
    char *all = NULL;
    json_t *seen = json_object();
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const char *essence = essence_of(json_array_get(changes, i));
        if (!essence || json_object_get(seen, essence))
            continue;
        plugreg_why_append(&all, "%s%s", all ? ", and " : "", essence);
        json_object_set_new(seen, essence, json_true());
    }
    bool has_any = json_object_size(seen);
    json_decref(seen);
    return has_any ? cli_keep(all) : NULL;
}

/* Gives what all that prepared have in common, or fails. */
static enum plugreg_status find_essence(const struct operation *operation, const char **essence,
                                        char **why)
{
    const struct peer *first = NULL;
    for (size_t i = 0; i < operation->peers.count; i++) {
        const struct peer *peer = &operation->peers.at[i];
        const json_t *changes = operation->parts[i].changes;
        const char *own = essence_of_all(changes);
        if (!own)
            continue;
        if (first && strcmp(own, *essence) != 0)
            return plugreg_fail(why, PLUGREG_DISAGREE, "process %s %s, but process %s %s; %s",
                                first->label, *essence, peer->label, own,
                                cli_text_at(json_array_get(changes, 0), "undoes")
                                    ? "name the process, the slot or the parameter that you mean"
                                    : "give a path at which all find the same file");
        first = first ? first : peer;
        *essence = own;
    }
    return PLUGREG_OK;
}

static enum plugreg_status reach(struct operation *operation, char **why)
{
    struct peers *peers = &operation->peers;
    enum plugreg_status status = peers_find(peers, operation->order->target, why);
    operation->parts = cli_alloc(peers->count, sizeof *operation->parts);
    operation->forks = json_array_size(peers->forks);
    if (!status && !peers->count)
        status = peers_fail_for_none(peers, operation->order->target, why);
    return status ? status : collect_failures(operation, why);
}

static const json_t *find_unknown(const struct peer *peer, const char *name)
{
    RECORDS_EACH (unknown, peer->reply, "unknown")
        if (!strcmp(cli_text_at(unknown, "name"), name))
            return unknown;
    return NULL;
}

/* A parameter that no copy of plugreg in a process has is a mistake, unless it has none of them. */
static void check_names(struct peer *copies, size_t count)
{
    RECORDS_EACH (unknown, copies->reply, "unknown") {
        const char *name = cli_text_at(unknown, "name"), *meant = NULL;
        size_t lacking = 0;
        for (const json_t *own; lacking < count && (own = find_unknown(&copies[lacking], name));
             lacking++)
            meant = meant ? meant : cli_text_at(own, "meant");
        if (lacking < count)
            continue;
        for (struct peer *copy = copies; copy < copies + count; copy++) {
            copy->status = PLUGREG_NOT_FOUND;
            copy->error = cli_format("%s is not a parameter%s", name,
                                     meant ? cli_format("; did you mean %s?", meant) : "");
        }
        return;
    }
}

/*
 * A process is missing if none of its copies of plugreg has what the change names. It may be of
 * another job, or a rank that has not made its slot yet. Only the operator can tell.
 */
static bool is_missing(const struct peer *copies, size_t count)
{
    while (count && json_object_get(copies[count - 1].reply, "unconcerned"))
        count--;
    return !count;
}

static enum plugreg_status prepare(struct operation *operation, const char **essence, char **why)
{
    struct peers *peers = &operation->peers;
    peers_ask(peers->at, peers->count, &operation->order->request, operation->order->seconds);
    size_t missing = 0, processes = 0;
    for (size_t first = 0, count; first < peers->count; first += count, processes++) {
        check_names(peers->at + first, count = peers_of_process(peers, first));
        missing += is_missing(peers->at + first, count);
    }
    /* If all lack it, it is a mistake whatever the options. */
    bool skips = operation->order->skips_missing && missing < processes;
    for (size_t first = 0, count; first < peers->count; first += count) {
        bool may_skip =
            !is_missing(peers->at + first, count = peers_of_process(peers, first)) || skips;
        for (size_t i = first; i < first + count; i++) {
            const json_t *reply = peers->at[i].reply;
            if (!peers->at[i].status)
                operation->parts[i].changes = json_incref(json_object_get(reply, "changes"));
            else if (may_skip && json_object_get(reply, "unconcerned"))
                settle(operation, i, FATE_SKIPPED);
        }
    }
    operation->skipped = skips ? missing : 0;
    enum plugreg_status status = collect_failures(operation, why);
    if (missing && missing < processes && !skips)
        plugreg_why_append(why, "; --skip-missing leaves out the processes that lack it");
    return status ? status : find_essence(operation, essence, why);
}

/* One at a time and in order, or two commands could each hold a turn that the other waits for. */
static enum plugreg_status confirm(struct operation *operation, char **why)
{
    for (size_t i = 0; i < operation->peers.count; i++) {
        peers_ask_word(&operation->peers.at[i], 1, "confirm", JOB_ANSWER_SECONDS);
        if (operation->peers.at[i].status && operation->parts[i].fate != FATE_SKIPPED)
            break;
    }
    return collect_failures(operation, why);
}

static enum plugreg_status commit(struct operation *operation, char **why)
{
    struct peers *peers = &operation->peers;
    peers_ask_word(peers->at, peers->count, "commit", operation->order->seconds);
    const char *counted = "";
    for (size_t i = 0; i < peers->count; i++) {
        const struct peer *peer = &peers->at[i];
        if (operation->parts[i].fate == FATE_SKIPPED)
            continue;
        enum fate fate = !peer->is_answered                 ? FATE_UNKNOWN
                         : peer->status == PLUGREG_DIVERGED ? FATE_PARTLY
                         : peer->status                     ? FATE_FAILED
                                                            : FATE_CHANGED;
        settle(operation, i, fate);
        if (fate != FATE_FAILED && strcmp(counted, peer->label) != 0) {
            operation->changed++;
            counted = peer->label;
        }
    }
    return collect_failures(operation, why);
}

static enum plugreg_status prepare_everywhere(struct operation *operation, char **why)
{
    const struct nodes *nodes = &operation->nodes;
    const char *essence = NULL;
    enum plugreg_status status = nodes_elect(nodes, peers_place(), &operation->is_in_charge, why);
    bool acts = operation->is_in_charge;
    if (!status)
        status = nodes_vote(nodes, acts ? reach(operation, why) : PLUGREG_OK, why);
    if (!status)
        status = nodes_vote(nodes, acts ? prepare(operation, &essence, why) : PLUGREG_OK, why);
    if (!status)
        status = nodes_compare(nodes, essence, why);
    return status ? status : nodes_vote(nodes, confirm(operation, why), why);
}

static enum plugreg_status operate(struct operation *operation, char **why)
{
    const struct order *order = operation->order;
    enum plugreg_status status = nodes_join(&operation->nodes, order, why);
    if (!status)
        status = prepare_everywhere(operation, why);
    if (status) {
        peers_ask_word(operation->peers.at, operation->peers.count, "discard", order->seconds);
        const char *reason = cli_reason(status, *why);
        return plugreg_fail(why, status, "nothing was changed: %s", reason);
    }
    status = nodes_vote(&operation->nodes, commit(operation, why), why);
    bool is_counted = !nodes_add_up(&operation->nodes, &operation->changed, NULL) &&
                      !nodes_add_up(&operation->nodes, &operation->skipped, NULL) &&
                      !nodes_add_up(&operation->nodes, &operation->forks, NULL);
    if (!status)
        return PLUGREG_OK;
    const char *reason = cli_reason(status, *why);
    if (is_counted && !operation->changed)
        return plugreg_fail(why, status, "nothing was changed: %s", reason);
    return plugreg_fail(why, PLUGREG_DIVERGED,
                        "all had prepared, but not all are known to have committed, so they may "
                        "differ now; see plugreg show: %s",
                        reason);
}

/* Its copies of plugreg as one. */
static json_t *process_json(const struct operation *operation, size_t first, size_t count)
{
    json_t *process = peer_json(&operation->peers.at[first]), *changes = json_array();
    struct part whole = operation->parts[first];
    for (const struct part *part = operation->parts + first;
         part < operation->parts + first + count; part++) {
        if (part->fate == FATE_CHANGED)
            json_array_extend(changes, part->changes);
        if (part->fate == FATE_SKIPPED || part->fate == whole.fate)
            continue;
        bool is_mixed = whole.fate != FATE_SKIPPED &&
                        (whole.fate == FATE_CHANGED || part->fate == FATE_CHANGED);
        if (whole.fate == FATE_SKIPPED || !whole.status)
            whole = *part;
        whole.fate = is_mixed ? FATE_PARTLY : whole.fate;
    }
    cli_set_text(process, "outcome", fate_names[whole.fate]);
    if (whole.status) {
        cli_set_text(process, "status", plugreg_status_name(whole.status));
        cli_set_text(process, "error", whole.error);
    }
    json_object_set_new(process, "changes", changes);
    return process;
}

static const char *change_text(const json_t *change)
{
    const char *slot = cli_text_at(change, "slot"), *path = cli_text_at(change, "path");
    const char *build = cli_text_at(change, "identity"), *value = cli_text_at(change, "value");
    if (!slot)
        return cli_format("%s%s%s", cli_text_at(change, "name"), value ? "=" : " is unset",
                          value ? value : "");
    return path ? cli_format("%s serves %s%s%s", slot, path, build ? ", " : "", build ? build : "")
                : cli_format("%s is empty", slot);
}

static void print_line(const char *id, const char *text)
{
    printf("%s: ", id);
    plugreg_text_print(text, stdout);
    putchar('\n');
}

static void print_process(const json_t *process)
{
    const json_t *changes = json_object_get(process, "changes");
    const char *id = cli_text_at(process, "id"), *outcome = cli_text_at(process, "outcome");
    const char *error = cli_text_at(process, "error");
    for (size_t i = 0; i < json_array_size(changes); i++)
        print_line(id, change_text(json_array_get(changes, i)));
    if (strcmp(outcome, fate_names[FATE_CHANGED]) != 0)
        print_line(id, error ? cli_format("%s: %s", outcome, error) : outcome);
}

/* Under a launcher only the first command prints, and a node's processes are only counted. */
static void report(const struct operation *operation, enum plugreg_status status, const char *why)
{
    uint64_t changed = operation->changed;
    const struct peers *peers = &operation->peers;
    json_t *processes = json_array();
    for (size_t first = 0, count; !operation->nodes.mpi && first < peers->count; first += count)
        json_array_append_new(
            processes, process_json(operation, first, count = peers_of_process(peers, first)));
    json_t *document =
        json_pack("{s:b, s:i, s:I, s:I, s:I, s:o}", "ok", true, "ranks", operation->nodes.size,
                  "changed", (json_int_t)changed, "skipped", (json_int_t)operation->skipped,
                  "unreached_forks", (json_int_t)operation->forks, "processes", processes);
    if (status)
        cli_set_failure(document, status, why);
    if (operation->order->json) {
        cli_json_print(document);
        return;
    }
    for (size_t i = 0; changed && i < json_array_size(processes); i++)
        print_process(json_array_get(processes, i));
    if (operation->nodes.mpi && !status)
        printf("%d commands changed %ju process%s%s\n", operation->nodes.size, (uintmax_t)changed,
               changed == 1 ? "" : "es",
               operation->skipped ? cli_format(", and skipped %ju", (uintmax_t)operation->skipped)
                                  : "");
    peers_warn_of_forks(peers, changed ? operation->forks : 0);
    if (status)
        cli_complain(cli_text_at(document, "error"));
    json_decref(document);
}

enum answer job_change(const struct order *order)
{
    struct operation operation = {.order = order, .peers.at = cli_alloc(1, sizeof(struct peer))};
    char *why = NULL;
    enum plugreg_status status = operate(&operation, &why);
    if (!operation.nodes.rank)
        report(&operation, status, why);
    free(why);
    for (size_t i = 0; i < operation.peers.count; i++)
        json_decref(operation.parts[i].changes);
    peers_close(&operation.peers);
    nodes_leave(&operation.nodes);
    return status ? ANSWER_NO : ANSWER_YES;
}
