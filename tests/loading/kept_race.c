/* Loads of one content that overlap, where the copy will stay mapped. */

#include "tests/loading/loading.h"

#define KEPT (COPY | PLUGREG_LIBRARY_RESIDENT)

static const char *path;
static int constructors;

static void use_new_content(void)
{
    static size_t versions;
    path = append_bytes(copy_over(BUILT("value_1"), scratch("libraced.so")), ++versions, 0);
    constructors = 0;
}

#define RACERS 4

static void construct_once_all_wait(bool opening)
{
    if (opening && !__atomic_fetch_add(&constructors, 1, __ATOMIC_RELAXED))
        await_others_blocked();
}

static void open_kept(void *libraries, size_t number)
{
    plugreg_library_open(path, KEPT, (struct plugreg_library **)libraries + number, NULL);
}

static void racing_first_loads_keep_one_copy(void **state)
{
    (void)state;
    on_plugin_event = construct_once_all_wait;
    struct plugreg_library *libraries[RACERS] = {0};
    use_new_content();
    threads_join(threads_start(RACERS, open_kept, libraries));
    assert_int_equal(constructors, 1);
    for (size_t i = 0; i < RACERS; i++) {
        assert_ptr_equal(libraries[i], libraries[0]);
        assert_int_equal(call(libraries[i], "count_calls"), i + 1);
        plugreg_library_close(libraries[i]);
    }
}

static struct plugreg_library *inner;

static void open_it_again(bool opening)
{
    if (opening && !constructors++)
        open_kept(&inner, 0);
}

static void constructor_may_load_its_own_content(void **state)
{
    (void)state;
    on_plugin_event = open_it_again;
    use_new_content();
    assert_int_equal(call_once(path, KEPT, "value"), 1);
    assert_int_equal(call(inner, "value"), 1);
    plugreg_library_close(inner);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(racing_first_loads_keep_one_copy),
        cmocka_unit_test(constructor_may_load_its_own_content),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
