/* First use, rescans, unloading and exit. */
#include "tests/opencl/fixture.h"
#include "tests/support/shortage.h"

#include <sched.h>
#include <unistd.h>

static int faults, stop; /* atomic */

static void remove_all(void)
{
    while (platform_at(0))
        assert_ok(plugreg_vendors_remove(lists()->platforms, name_of(platform_at(0)), &last_why));
    assert_ok(plugreg_drain(lists()->registry, 30000, &last_why));
}

static void removal_unmaps_only_vendors_that_declare_it_safe(void)
{
    const char *plain = vendor("a"), *unloadable = vendor("unloadable-icd2");
    const char *declines = vendor("unloadable-declines"), *refused = vendor("nohardware");
    cl_platform_id held = platform_at(0);
    remove_all();
    assert_int_equal(count_mappings(unloadable), 0);
    assert_true(count_mappings(plain) && count_mappings(declines) && count_mappings(refused));
    assert_string_equal(name_of(held), "a");
    assert_ok(plugreg_vendors_rescan(lists()->platforms, &last_why));
    assert_string_equal(platform_names(), "a unloadable-declines unloadable-icd2");
}

static void unloading_can_be_switched_off(void)
{
    setenv("OCL_ICD_DISABLE_DYNAMIC_LIBRARY_UNLOADING", "1", 1);
    const char *path = vendor("unloadable");
    remove_all();
    assert_true(count_mappings(path));
}

static void rescan_sorts_a_new_vendor_among_the_old(void)
{
    vendor("z-gpu");
    assert_string_equal(platform_names(), "z-gpu");
    vendor("a-cpu");
    assert_ok(plugreg_vendors_rescan(lists()->platforms, &last_why));
    assert_string_equal(platform_names(), "z-gpu a-cpu");
    assert_int_equal(unlink(place("z-gpu.icd")), 0);
    assert_ok(plugreg_vendors_rescan(lists()->platforms, &last_why));
    assert_string_equal(name_of(NULL), "a-cpu");
}

static void count_platforms(void *least, size_t number)
{
    (void)number;
    cl_uint count = 0;
    if (clGetPlatformIDs(0, NULL, &count) || count < *(cl_uint *)least ||
        !clGetExtensionFunctionAddress("clExtraa"))
        __atomic_add_fetch(&faults, 1, __ATOMIC_RELAXED);
}

static void threads_that_start_together_all_see_every_platform(void)
{
    vendor("a"), vendor("b-icd2"), vendor("pair");
    setenv("OPENCL_LAYERS", PLUGIN("opencl_layer_old"), 1);
    threads_join(threads_start(32, count_platforms, &(cl_uint){4}));
    assert_int_equal(faults, 0);
    assert_string_equal(name_of(NULL), "a+old");
}

static void a_start_without_descriptors_lists_nothing_and_the_next_lists_all(void)
{
    vendor("a"), vendor("b");
    const char *names = "";
    for (unsigned spare = 0; !*names; spare++) {
        assert_in_range(spare, 0, 16);
        run_short_of_descriptors(spare);
        names = platform_names();
        end_shortage();
        assert_true(spare || !*names);
    }
    assert_string_equal(names, "a b");
}

static void a_rescan_during_a_drivers_upgrade_keeps_its_platform(void)
{
    const char *path = vendor("a");
    cl_platform_id platform = platform_at(0);
    for (size_t i = 0; i < COUNT(upgrade_states); i++) {
        begin_upgrade(path, upgrade_states[i]);
        assert_fails(plugreg_vendors_rescan(lists()->platforms, &last_why), upgrade_states[i],
                     "stays listed");
        end_upgrade(path);
        assert_ptr_equal(platform_at(0), platform);
    }
}

static void keep_counting(void *least, size_t number)
{
    while (!__atomic_load_n(&stop, __ATOMIC_RELAXED)) {
        count_platforms(least, number);
        clGetExtensionFunctionAddress("clExtraunloadable");
        sched_yield();
    }
}

static void vendor_comes_and_goes_under_callers(void)
{
    vendor("a"), vendor("unloadable");
    struct threads *callers = threads_start(4, keep_counting, &(cl_uint){1});
    for (int round = 0; round < 30; round++) {
        assert_ok(plugreg_vendors_remove(lists()->platforms, "unloadable", &last_why));
        assert_ok(plugreg_drain(lists()->registry, 30000, &last_why));
        assert_ok(plugreg_vendors_rescan(lists()->platforms, &last_why));
    }
    __atomic_store_n(&stop, 1, __ATOMIC_RELAXED);
    threads_join(callers);
    assert_int_equal(faults, 0);
}

static bool print_in_destructor;

__attribute__((destructor)) static void last_words(void)
{
    if (print_in_destructor)
        print_platforms();
}

static void use_first_at_exit(void)
{
    atexit(print_platforms);
    print_in_destructor = true;
}

static void use_before_and_at_exit(void)
{
    use_first_at_exit();
    print_platforms();
}

static void calls_from_exit_handlers_and_destructors_work(void)
{
    vendor("a");
    assert_string_equal(run_child(use_first_at_exit).out, "a\na\n");
    assert_string_equal(run_child(use_before_and_at_exit).out, "a\na\na\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(removal_unmaps_only_vendors_that_declare_it_safe),
        ISOLATED(unloading_can_be_switched_off),
        ISOLATED(rescan_sorts_a_new_vendor_among_the_old),
        ISOLATED(threads_that_start_together_all_see_every_platform),
        ISOLATED(a_start_without_descriptors_lists_nothing_and_the_next_lists_all),
        ISOLATED(a_rescan_during_a_drivers_upgrade_keeps_its_platform),
        ISOLATED(vendor_comes_and_goes_under_callers),
        ISOLATED(calls_from_exit_handlers_and_destructors_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
