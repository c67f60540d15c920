/* Links this copy of plugreg to those that were loaded before it. */
#include "registry/process/other_copies.h"

#include "atomics/publish.h"
#include "registry/base/clock.h"
#include "registry/process/process.h"

static struct guarded_commons commons = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Written only at load. */
static struct copy_card own = {COPY_CARD_MARK, &own, NULL, &commons, NULL, NULL, NULL};
static struct copy_card *last; /* the newest earlier copy, or NULL */

struct liburcu_parts *other_copies_meet(struct copy_card *card)
{
    own.commons = card->commons;
    if (!card->next)
        last = card;
    return card->liburcu == plugreg_places_.grace ? card->parts : NULL;
}

bool other_copies_join(const struct fork_steps *steps)
{
    own.parts = liburcu_parts();
    own.steps = steps;
    PUBLISH(own.liburcu, (const void *)plugreg_places_.grace);
    if (last)
        PUBLISH(last->next, &own);
    return !last;
}

const struct copy_card *other_copies_own_card(void)
{
    return &own;
}

void other_copies_reset_after_fork(void)
{
    pthread_mutex_init(&commons.lock, NULL);
}

enum plugreg_status plugreg_commons_run(enum plugreg_status (*work)(struct plugreg_commons *commons,
                                                                    const void *user, char **why),
                                        const void *user, char **why)
{
    struct timespec until = clock_date_after_ms(PLUGREG_HOOK_WAIT_MS);
    if (loader_lock_is_own() ? pthread_mutex_timedlock(&own.commons->lock, &until)
                             : pthread_mutex_lock(&own.commons->lock))
        return plugreg_fail(why, PLUGREG_TIMEOUT,
                            "another copy of plugreg is starting or ending MPI, and may be waiting "
                            "for the loader's lock, which this constructor or destructor holds");
    enum plugreg_status status = work(&own.commons->commons, user, why);
    pthread_mutex_unlock(&own.commons->lock);
    return status;
}
