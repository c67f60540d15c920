/*
 * Mixes every operation on many threads. The seed fixes what each thread tries, but not how the
 * threads interleave.
 */
#include "tests/torture/torture.h"

#include <errno.h>
#include <malloc.h>
#include <unistd.h>

struct plugreg *registry;

/* In the order of their starts. They finish in reverse. */
static const struct subject *const subjects[] = {
    &pauses,        &lives,      &slots,   &slot_reads,  &slot_writes,  &slot_crowd, &slot_model,
    &slot_watching, &registries, &vendors, &param_reads, &param_writes, &holding,
};

static uint64_t argument(const char *text, uint64_t low, uint64_t high)
{
    char *end;
    errno = 0;
    uint64_t value = strtoull(text, &end, 10);
    if (*text >= '0' && *text <= '9' && !*end && !errno && value >= low && value <= high)
        return value;
    fprintf(stderr,
            "torture: %s is not a number in %" PRIu64 "..%" PRIu64 "\n"
            "usage: ./dev torture [SECONDS [THREADS [SEED]]]\n",
            text, low, high);
    exit(2);
}

static void log_by_calling_back(void *user, enum plugreg_log_level level, const char *name,
                                const char *message)
{
    (void)user, (void)level;
    REQUIRE(name && strlen(message) > 0, "a log record is empty");
    if (ONE_IN(8))
        plugreg_slot_unwatch(plugreg_slot_find(registry, "fixed"));
}

/*
 * A kept copy has a descriptor. It is not shared while it is in use, so their number depends on how
 * the slots' uses of the file overlapped. The one image that is kept in place has no descriptor.
 */
static size_t count_kept_copies(void)
{
    const struct plugreg_item *items;
    size_t count = 0;
    MUST(plugreg_list(registry, &items, &reason));
    for (const struct plugreg_item *item = items; item; item = item->next)
        count += item->state == PLUGREG_STATE_KEPT && strstr(item->path, "libtorture-kept");
    plugreg_list_free(items);
    return count - 1;
}

static size_t count_closable_mappings(void)
{
    return count_mappings("libtorture-") - count_mappings("libtorture-kept");
}

static void require_nothing_left(size_t descriptors, size_t threads, size_t kept)
{
    while (count_threads() > threads)
        sleep_ms(10);
    REQUIRE(!count_closable_mappings(), "%zu mappings of plugins are left",
            count_closable_mappings());
    REQUIRE(count_copies() == kept, "%zu copies are left, and not %zu", count_copies(), kept);
    REQUIRE(count_descriptors() == descriptors, "%zu descriptors are left, and not %zu:\n%s",
            count_descriptors(), descriptors,
            run_command("ls -l /proc/%d/fd | head -n 40", getpid()).out);
}

static void do_nothing(void *user, size_t number)
{
    (void)user, (void)number;
}

int main(int argc, char **argv)
{
    unsigned seconds = argc > 1 ? (unsigned)argument(argv[1], 0, UINT32_MAX) : 3;
    unsigned threads = argc > 2 ? (unsigned)argument(argv[2], THREADS_MIN, THREADS_MAX) : 16;
    uint64_t seed = argc > 3 ? argument(argv[3], 0, UINT64_MAX) : (uint64_t)getpid();
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("torture: %u seconds, %u threads, seed %" PRIu64 "\n", seconds, threads, seed);
    mallopt(M_PERTURB, 0x5a); /* poisons what plugreg itself frees */

    /* ThreadSanitizer starts a thread of its own along with the first. */
    threads_join(threads_start(1, do_nothing, NULL));
    size_t descriptors = count_descriptors(), threads_before = count_threads();

    struct plugreg_options options = {sizeof options,
                                      {log_by_calling_back, NULL, PLUGREG_LOG_INFO}};
    MUST(plugreg_create(&options, &registry, &reason));
    alarm(STALL_SECONDS);
    for (size_t i = 0; i < COUNT(subjects); i++) {
        if (subjects[i]->start)
            subjects[i]->start();
        if (subjects[i]->operations)
            schedule_add(subjects[i]->operations);
    }
    alarm(0);

    schedule_run(seconds, threads, seed);
    schedule_print();

    alarm(STALL_SECONDS);
    for (size_t i = COUNT(subjects); i--;)
        if (subjects[i]->finish)
            subjects[i]->finish();
    size_t kept = count_kept_copies();
    enum plugreg_status status = plugreg_destroy(registry);
    REQUIRE(!status, "the last destroy gave %s", plugreg_status_name(status));
    require_nothing_left(descriptors, threads_before, kept);
    printf("torture: passed, with %zu copies kept on purpose\n", kept);
    return 0;
}
