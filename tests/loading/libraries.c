#include "tests/loading/loading.h"

#include <dlfcn.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>

static int opens, closes;

static void count_event(bool opening)
{
    __atomic_add_fetch(opening ? &opens : &closes, 1, __ATOMIC_RELAXED);
}

static void one_image_is_closed_once_after_its_last_use(void **state)
{
    (void)state;
    const char *path = copy_over(BUILT("value_1"), scratch("libshared.so.1"));
    assert_int_equal(symlink(path, scratch("libalias.so")), 0);
    on_plugin_event = count_event;
    struct plugreg_library *first = open_ok(scratch("libalias.so"), 0);
    assert_string_equal(plugreg_library_describe(first).path, path);
    assert_ptr_equal(open_ok(path, 0), first);
    assert_ptr_equal(open_ok("libloading_value_1.so", 0), first); /* its soname */
    plugreg_library_retain(first);
    for (int uses = 4; uses; uses--) {
        assert_int_equal(closes, 0);
        assert_int_equal(call(first, "value"), 1);
        plugreg_library_close(first);
    }
    on_plugin_event = NULL;
    assert_int_equal(opens, 1);
    assert_int_equal(closes, 1);
    assert_int_equal(count_mappings(path), 0);
}

static void open_twice_and_close(void *user, size_t number)
{
    for (int round = 0; round < 500; round++) {
        struct plugreg_library *first = NULL, *second = NULL;
        unsigned flags = number % 4 ? 0 : COPY;
        if (plugreg_library_open(BUILT("value_2"), flags, &first, NULL) ||
            plugreg_library_open(BUILT("value_2"), flags, &second, NULL) ||
            (first == second) != !flags ||
            *(const int *)plugreg_library_symbol(first, "value_data") != 2)
            __atomic_add_fetch((int *)user, 1, __ATOMIC_RELAXED);
        plugreg_library_close(first);
        plugreg_library_close(second);
    }
}

static void opens_may_race_with_the_last_close(void **state)
{
    (void)state;
    int errors = 0;
    size_t descriptors = count_descriptors();
    threads_join(threads_start(8, open_twice_and_close, &errors));
    assert_int_equal(errors, 0);
    assert_int_equal(count_mappings("libloading_value_2"), 0);
    assert_int_equal(count_descriptors(), descriptors);
}

static void symbols_are_local_unless_asked(void **state)
{
    (void)state;
    struct plugreg_library *library = open_ok(BUILT("value_1"), 0);
    struct plugreg_library *program = open_ok(PLUGREG_HOST_PROGRAM, COPY);
    assert_null(plugreg_library_symbol(program, "count_calls"));
    assert_null(dlerror());
    plugreg_library_close(open_ok("libloading_value_1.so", PLUGREG_LIBRARY_GLOBAL));
    assert_non_null(plugreg_library_symbol(program, "count_calls"));
    assert_null(plugreg_library_own_symbol(program, "count_calls"));
    assert_non_null(plugreg_library_own_symbol(program, "loading_hook"));
    assert_contains(plugreg_library_describe(program).path, "/loading.libraries");
    plugreg_library_close(program);
    plugreg_library_close(library);
}

static void if_loaded_runs_nothing(void **state)
{
    (void)state;
    const char *path = copy_over(BUILT("value_2"), scratch("libwaiting.so"));
    struct plugreg_library *library;
    assert_fails(plugreg_library_open(path, PLUGREG_LIBRARY_IF_LOADED, &library, &last_why),
                 PLUGREG_NOT_FOUND, "is not loaded");
    void *handle = dlopen(path, RTLD_NOW);
    library = open_ok("libloading_value_2.so", PLUGREG_LIBRARY_IF_LOADED | COPY);
    assert_ptr_equal(plugreg_library_symbol(library, "value"), dlsym(handle, "value"));
    dlclose(handle);
    assert_int_equal(symlink(path, scratch("libsame.so")), 0);
    assert_ptr_equal(open_ok(scratch("libsame.so"), PLUGREG_LIBRARY_IF_LOADED), library);
    assert_int_equal(unlink(path), 0);
    assert_ptr_equal(open_ok(path, PLUGREG_LIBRARY_IF_LOADED), library);
    plugreg_library_close(library);
    plugreg_library_close(library);
    plugreg_library_close(library);
}

static void add_name(void *user, const char *name)
{
    *(const char **)user = format_text("%s[%s]", *(const char **)user, name);
}

static const char *names_in(const char *path, const char *prefix)
{
    const char *names = "";
    struct plugreg_library *library = open_ok(path, COPY);
    plugreg_library_visit_symbols(library, prefix, add_name, &names);
    plugreg_library_close(library);
    return names;
}

static void exports_are_listed_by_prefix(void **state)
{
    (void)state;
    assert_string_equal(names_in(BUILT("value_1"), "value_"), "[value_data]");
    assert_string_equal(names_in(BUILT("sysv_hash"), "count"), "[count_calls]");
    assert_string_equal(names_in(BUILT("value_1"), "getenv"), ""); /* imported */
    assert_string_equal(names_in(BUILT("base_1"), "BASE"), "");    /* a version */
    const char *all =
        names_in(append_bytes(copy_over(BUILT("value_1"), scratch("l.so")), LARGE, 0), "");
    assert_contains(all, "[value]");
    assert_contains(all, "[value_data]");
    assert_contains(all, "[count_calls]");
}

static void build_id_is_the_files(void **state)
{
    (void)state;
    const char *notes = run_command("readelf -n %s", BUILT("value_1")).out;
    for (unsigned flags = 0; flags <= COPY; flags += COPY) {
        struct plugreg_library *library = open_ok(BUILT("value_1"), flags);
        assert_contains(notes, format_text(": %s\n", plugreg_library_describe(library).build_id));
        assert_true(strlen(plugreg_library_describe(library).build_id) >= 16);
        plugreg_library_close(library);
    }
}

static int nested_loads;

static void load_another(bool opening)
{
    (void)opening;
    struct plugreg_library *library = NULL;
    nested_loads += !plugreg_library_open(BUILT("base_1"), COPY, &library, NULL);
    plugreg_library_close(library);
}

static void constructors_and_destructors_may_load(void **state)
{
    (void)state;
    on_plugin_event = load_another;
    assert_int_equal(call_once(BUILT("value_1"), COPY, "value"), 1);
    on_plugin_event = NULL;
    assert_int_equal(nested_loads, 2);
}

static sem_t inside, forked;

static void wait_for_fork(bool opening)
{
    if (opening && !sem_post(&inside))
        sem_wait(&forked);
}

static void load_slowly(void *library, size_t number)
{
    (void)number;
    plugreg_library_open(BUILT("value_1"), COPY, library, NULL);
}

static void child_forked_during_a_load_gets_an_error(void **state)
{
    (void)state;
    struct plugreg_library *slow = NULL, *earlier = open_ok(BUILT("base_1"), COPY), *library;
    sem_init(&inside, 0, 0);
    sem_init(&forked, 0, 0);
    on_plugin_event = wait_for_fork;
    struct threads *thread = threads_start(1, load_slowly, &slow);
    sem_wait(&inside);
    pid_t child = fork();
    if (!child) {
        bool works = plugreg_library_symbol(earlier, "base_value");
        plugreg_library_close(earlier);
        _exit(!works ||
              plugreg_library_open(BUILT("base_2"), 0, &library, NULL) != PLUGREG_UNAVAILABLE);
    }
    sem_post(&forked);
    threads_join(thread);
    on_plugin_event = NULL;
    int status;
    assert_true(child > 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    plugreg_library_close(slow);
    plugreg_library_close(earlier);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        /* First: after thousands of loads, clang's ThreadSanitizer has mapped too much to fork. */
        cmocka_unit_test(child_forked_during_a_load_gets_an_error),
        cmocka_unit_test(one_image_is_closed_once_after_its_last_use),
        cmocka_unit_test(opens_may_race_with_the_last_close),
        cmocka_unit_test(symbols_are_local_unless_asked),
        cmocka_unit_test(if_loaded_runs_nothing),
        cmocka_unit_test(exports_are_listed_by_prefix),
        cmocka_unit_test(build_id_is_the_files),
        cmocka_unit_test(constructors_and_destructors_may_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
