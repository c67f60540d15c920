/* A long run of swaps leaves nothing behind. The number of swaps may be given as an argument. */
#include "tests/slots/fixture.h"

#if defined(UNDER_ASAN) || defined(UNDER_TSAN)
#define SANITIZED true /* they replace malloc, and map memory of their own */
#else
#define SANITIZED false
#endif

static long swaps = SANITIZED ? 200 : 100000;

struct usage {
    size_t heap, mappings, copies, descriptors, threads;
};

static struct usage usage_after(struct plugreg_slot *slot, long count)
{
    for (long i = 0; i < count; i++) {
        enum plugreg_status status =
            plugreg_slot_load(slot, i % 2 ? PLUGIN("codec-one") : PLUGIN("codec-two"), NULL);
        assert_int_equal(status, PLUGREG_OK);
    }
    assert_drains();
    sleep_ms(300); /* for the background threads to leave */
    return (struct usage){count_heap_bytes(), count_mappings(""), count_copies(),
                          count_descriptors(), count_threads()};
}

static void memory_mappings_and_descriptors_return_to_where_they_began(void **state)
{
    (void)state;
    struct plugreg_slot *slot = SLOT(.live = true);
    /* libc keeps the stacks and arenas of our first threads, and its loader's largest tables. */
    struct usage before = usage_after(slot, SANITIZED ? 10 : 1000),
                 after = usage_after(slot, swaps);
    printf("after %ld swaps: heap %zu -> %zu bytes, mappings %zu -> %zu, descriptors %zu -> %zu\n",
           swaps, before.heap, after.heap, before.mappings, after.mappings, before.descriptors,
           after.descriptors);
    assert_int_equal(after.descriptors, before.descriptors);
    assert_eventually(count_threads() <= before.threads);
    assert_int_equal(after.copies, before.copies);
    if (!SANITIZED) {
        /* libc may have cached the stack of each of our two threads once more. */
        assert_in_range(after.mappings, 0, before.mappings + 4);
        assert_in_range(after.heap, 0, before.heap + 65536); /* under one byte a swap */
    }
    assert_ok(plugreg_slot_close(slot, DRAIN_MS, &last_why));
    assert_int_equal(count_copies(), 0);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        swaps = strtol(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {
        registry_test(memory_mappings_and_descriptors_return_to_where_they_began),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
