/* The communicators that NCCL has told us of. */
#include "adapters/nccl/profiler/forwarder.h"
#include "registry/base/failure.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/*
 * A token has, from the top: 28 bits of the communicator's id, which are the same in all processes;
 * a serial number that starts anywhere and is never 0; and the place in the table.
 */
#define ID_SHIFT 36
#define SERIALS (((uint64_t)1 << ID_SHIFT) / COMMUNICATORS_MAX - 1)

struct communicator communicators[COMMUNICATORS_MAX];
pid_t communicators_pid;
static size_t ever_taken;

struct communicator *communicators_next(struct communicator *from)
{
    for (; from < communicators + ever_taken; from++)
        if (from->is_taken && !from->is_inherited)
            return from;
    return NULL;
}

static uint64_t make_token(uint64_t id, size_t place)
{
    static uint64_t serial;
    struct timespec now;
    if (!serial && !clock_gettime(CLOCK_REALTIME, &now))
        serial = (uint64_t)now.tv_nsec + (uint64_t)getpid();
    uint64_t mixed_id = id * 0x9e3779b97f4a7c15;
    return mixed_id >> ID_SHIFT << ID_SHIFT | (serial++ % SERIALS + 1) * COMMUNICATORS_MAX | place;
}

enum plugreg_status communicator_add(const struct introduction *given, uint64_t *token, char **why)
{
    size_t place = 0;
    while (place < COMMUNICATORS_MAX && communicators[place].is_taken)
        place++;
    if (place == COMMUNICATORS_MAX)
        return plugreg_fail(why, PLUGREG_LIMIT, "the process has %d communicators already",
                            COMMUNICATORS_MAX);
    char *name = given->name ? strdup(given->name) : NULL;
    if (given->name && !name)
        return fail_no_memory(why);

    struct communicator *added = &communicators[place];
    added->nccl = *given;
    added->nccl.name = name;
    PUBLISH(communicators_pid, getpid());
    added->is_taken = true;
    if (place == ever_taken)
        PUBLISH(ever_taken, place + 1);
    *token = make_token(given->id, place);
    PUBLISH(added->token, *token);
    return PLUGREG_OK;
}

void communicator_remove(struct communicator *communicator)
{
    communicator->is_taken = false;
    free((char *)communicator->nccl.name);
    communicator->nccl.name = NULL;
}

uint64_t communicators_find_twin(uint64_t token)
{
    for (size_t place = 0, end = FOLLOW(ever_taken); place < end; place++) {
        uint64_t own = FOLLOW(communicators[place].token);
        if (own && own >> ID_SHIFT == token >> ID_SHIFT)
            return own;
    }
    return 0;
}

/* A profiler's finalize would write the parent's trace again, or join a thread that is not here. */
void communicators_disown_after_fork(void)
{
    COMMUNICATORS_EACH (communicator) {
        communicator->is_inherited = true;
        PUBLISH(communicator->token, 0);
    }
}
