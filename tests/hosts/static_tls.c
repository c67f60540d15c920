/* Reads with and without a share of glibc's static TLS. */
#include "tests/hosts/host.h"

#include <dlfcn.h>

static void use_up_static_tls(void)
{
    for (int i = 0; i < 4000; i++) {
        const char *path = copy_over(PLUGIN("hosts-tls-word"), scratch(format_text("%d.so", i)));
        if (!dlopen(path, RTLD_NOW)) {
            assert_non_null(strstr(dlerror(), "static TLS"));
            return;
        }
    }
    fail_msg("static TLS has no end");
}

static void read_first_with_vector_registers_in_use(void)
{
    assert_true(net->sum(1, 2, 3, 4) == 11);
    assert_true(net->sum(2, 3, 4, 5) == 19);
    read_and_pin();
}

static void sections_and_pins_hold_a_plugin(void)
{
    crew_join(crew_start(3, read_first_with_vector_registers_in_use));
    struct crew *reader = stall_a_reader();
    write_net();
    expect_failure(net->drain(20, &why), PLUGREG_TIMEOUT, "read section");
    resume();
    crew_join(reader);
    drain_net();

    void *pinned = net->pin();
    write_net();
    expect_failure(net->drain(20, &why), PLUGREG_TIMEOUT, "net");
    assert_int_equal(net->call(pinned), 2);
    net->unpin(pinned);
    drain_net();
}

static void assert_slow_for(const char *reason)
{
#ifdef UNDER_TSAN
    reason = "ThreadSanitizer";
#endif
    if (reason)
        assert_non_null(strstr(net->slow_reason(), reason));
    else
        assert_null(net->slow_reason());
}

static void with_none_left_a_transport_loads_and_says_why_it_is_slower(void)
{
    use_up_static_tls();
    transport_run();
    assert_slow_for("static TLS");
    sections_and_pins_hold_a_plugin();
}

static void with_none_left_a_host_of_the_archive_loads(void)
{
    use_up_static_tls();
    transport_run_from(STATIC_TRANSPORT);
    sections_and_pins_hold_a_plugin();
}

static void a_liburcu_that_was_in_use_before_still_serves(void)
{
    function_of(URCU_ALONE, "use_liburcu")();
    transport_run();
    sections_and_pins_hold_a_plugin();
}

static void sections_are_inline_though_the_host_has_large_tls(void)
{
    transport_run_from(LARGE_STATIC_TRANSPORT);
    assert_slow_for(NULL);
    sections_and_pins_hold_a_plugin();
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(with_none_left_a_transport_loads_and_says_why_it_is_slower),
        SCENARIO(with_none_left_a_host_of_the_archive_loads),
        SCENARIO(a_liburcu_that_was_in_use_before_still_serves),
        SCENARIO(sections_are_inline_though_the_host_has_large_tls),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}
