/* Decides when a watched file is complete, when to look at it next, and when to try again. */
#include "registry/watch/look.h"

#include "registry/base/cancellation.h"
#include "registry/watch/notify.h"

#include <sys/random.h>
#include <unistd.h>

/* The timer fires after between one and two of these. */
#define TIMER_MS 2000

/* The pauses between retries double from the first, until they are those of the timer. */
#define RETRY_FIRST_MS 100
#define RETRIES_DOUBLING 5
/* A failure that is no shortage and has lasted for about a minute is retried only rarely. */
#define RETRIES_EAGER 24
#define RETRY_RARE_MS 60000

/* A digest that equals no file's. */
static const struct digest nothing = {.error = -1};

/* Between one and two times that from now, so that ranks which start together drift apart. */
static int64_t after_about_ms(struct watch *watch, int64_t milliseconds)
{
    watch->random = name_hash_long((const char *)&watch->random, sizeof watch->random);
    return clock_after_ms(milliseconds) +
           (int64_t)(watch->random % (uint64_t)(milliseconds * NS_PER_MS));
}

/* Containers on different hosts often have the same process ids, so those are a last resort. */
static uint64_t random_seed(void)
{
    uint64_t seed;
    cancellation_defer();
    bool is_random = getrandom(&seed, sizeof seed, GRND_NONBLOCK) == sizeof seed;
    cancellation_allow();
    return is_random ? seed : (uint64_t)clock_now() ^ (uint64_t)getpid() << 40;
}

void look_begin(struct watch *watch)
{
    watch->random = random_seed();
    watch->told = (struct watch_news){.watch = watch, .content = nothing};
    watch->seen = file_state_of(watch->path);
    watch->since = clock_now();
    watch->read_at = clock_after_ms(STILL_MS);
    watch->due = after_about_ms(watch, TIMER_MS);
}

static void read_by(struct watch *watch, int64_t time)
{
    watch->read_at = watch->read_at ? clock_earlier(watch->read_at, time) : time;
    watch->due = clock_earlier(watch->due, time);
}

/* The next look is not brought forward, so that a host's load wakes no thread. */
void watch_forget_locked(struct watch *watch)
{
    watch->told.content = nothing;
    if (!watch->read_at)
        watch->read_at = clock_now();
}

/*
 * inotify reports a change of the mtime alone as a write, and no close follows it. A real write
 * differs from that: it leaves mtime and ctime equal.
 */
static bool is_open(const struct watch *watch)
{
    return watch->writer == WRITER_OPEN && watch->seen.written == watch->seen.changed;
}

static void wait_until_still(struct watch *watch, struct file_state state)
{
    watch->seen = state;
    watch->since = clock_now();
    int wait_ms = watch->writer == WRITER_FINISHED ? SETTLE_MS
                  : is_open(watch)                 ? IDLE_MS
                                                   : STILL_MS;
    watch->read_at = clock_after_ms(wait_ms);
}

bool look_unlocking(struct watch *watch)
{
    /*
     * NFS trusts the names that it has cached, or found missing, until it sees their folder change.
     * So each look also asks the server about one folder on the route.
     */
    const char *folder = route_folder_in_turn(watch->route, watch->looks++);
    writer_unlock();
    if (folder)
        file_state_of(folder);
    struct file_state state = file_state_of(watch->path);
    writer_lock();

    if (watch->heard || !file_state_equal(state, watch->seen)) {
        /* The file has changed with no event, so earlier events say nothing of this writer. */
        if (!watch->heard &&
            !(watch->writer == WRITER_OPEN && file_state_is_same_file(state, watch->seen)))
            watch->writer = WRITER_UNKNOWN;
        watch->heard = false;
        wait_until_still(watch, state);
        notify_follow_unlocking(watch);
    } else if (watch->read_at && watch->read_at <= clock_now()) {
        watch->due = after_about_ms(watch, TIMER_MS);
        return true;
    }
    watch->due = after_about_ms(watch, TIMER_MS);
    if (watch->read_at)
        read_by(watch, watch->read_at);
    return false;
}

/*
 * Whether to retry. Beside shortages, that is each failure that can be cured with no change to this
 * file, as by installing a dependency.
 */
static bool may_pass(enum plugreg_status status)
{
    return plugreg_status_may_pass(status) || status == PLUGREG_UNREADABLE ||
           status == PLUGREG_MISSING_DEPENDENCY || status == PLUGREG_UNDEFINED_SYMBOL ||
           status == PLUGREG_LOAD_FAILED;
}

static void plan_retry(struct watch *watch)
{
    unsigned retries = watch->retries++;
    bool is_rare = retries >= RETRIES_EAGER && !plugreg_status_may_pass(watch->told.failed);
    int pause_ms = retries < RETRIES_DOUBLING ? RETRY_FIRST_MS << retries : TIMER_MS;
    read_by(watch, after_about_ms(watch, is_rare ? RETRY_RARE_MS : pause_ms));
}

void look_read_unlocking(struct watch *watch,
                         enum plugreg_status (*tell_unlocking)(struct watch *watch))
{
    struct file_state seen = watch->seen;
    int64_t surely_still = watch->since + STILL_MS * NS_PER_MS;
    bool is_early = clock_now() < surely_still;
    watch->read_at = 0;
    writer_unlock();
    struct digest content = digest_of_file(watch->path);
    bool is_still = file_state_equal(file_state_of(watch->path), seen);
    writer_lock();

    /* A further write in the same tick would leave the state as it is, so read once more. */
    if (is_early)
        read_by(watch, surely_still);
    /* An installer leaves a file missing, empty or unreadable for a moment. */
    if (!is_still || watch->heard || (is_early && !content.size)) {
        read_by(watch, surely_still);
        return;
    }
    struct watch_news news = {watch, content, is_open(watch), PLUGREG_OK};
    if (!news.is_open)
        watch->writer = WRITER_UNKNOWN;
    if (!digest_equal(content, watch->told.content) || news.is_open != watch->told.is_open) {
        watch->told = news;
        watch->retries = 0;
    } else if (!may_pass(watch->told.failed)) {
        return;
    }
    watch->told.failed = tell_unlocking(watch);
    if (may_pass(watch->told.failed))
        plan_retry(watch);

    /* The callback read the file for itself, and may have got something newer. */
    writer_unlock();
    is_still = file_state_equal(file_state_of(watch->path), seen);
    writer_lock();
    if (!is_still)
        watch_forget_locked(watch);
}
