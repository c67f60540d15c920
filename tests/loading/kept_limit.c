/* A program of its own, since it uses up the process's kept copies. */
#include "tests/loading/loading.h"

#include <dlfcn.h>

static int constructors;

static void count_constructors(bool opening)
{
    constructors += opening;
}

static const char *version(size_t number)
{
    const char *path = copy_over(BUILT("value_1"), scratch("libgrowing.so"));
    return append_bytes(path, number, 0);
}

static void load_past_the_limit_fails_before_it_runs(void **state)
{
    (void)state;
    const unsigned kept = COPY | PLUGREG_LIBRARY_RESIDENT;
    on_plugin_event = count_constructors;
    for (size_t i = 1; i < PLUGREG_KEPT_MAX; i++)
        plugreg_library_close(open_ok(version(i), kept));

    /* The last is one that the loader keeps, against our will. */
    struct plugreg_library *library = open_ok(version(0), COPY);
    Dl_info info;
    assert_true(dladdr(plugreg_library_symbol(library, "value"), &info));
    void *holder = dlopen(info.dli_fname, RTLD_NOW | RTLD_NOLOAD);
    plugreg_library_close(library);

    const char *next = version(PLUGREG_KEPT_MAX);
    assert_fails(plugreg_library_open(next, kept, &library, &last_why), PLUGREG_LIMIT,
                 "256 private copies");
    assert_fails(plugreg_library_open(next, COPY, &library, &last_why), PLUGREG_LIMIT,
                 "kept earlier versions");
    assert_int_equal(constructors, PLUGREG_KEPT_MAX);

    assert_int_equal(call_once(version(7), kept, "value"), 1);
    assert_int_equal(call_once(BUILT("value_2"), COPY, "value"), 2);
    dlclose(holder);
    assert_int_equal(call_once(version(PLUGREG_KEPT_MAX), kept, "value"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(load_past_the_limit_fails_before_it_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
