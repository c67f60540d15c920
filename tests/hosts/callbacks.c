/* Constructors, destructors, hooks and callbacks that call back in. */
#include "tests/hosts/host.h"

static unsigned calls_back;

/* What a call would have to wait for may be its own caller; then it says so. */
static void expect_no_hang(enum plugreg_status status)
{
    expect_failure(status, status ? PLUGREG_WOULD_DEADLOCK : PLUGREG_OK, "");
}

static void call_back(void)
{
    net->send();
    net->unpin(net->pin());
    expect_ok(net->update("NET_ROUTE", "via a hook", &why));
    expect_no_hang(net->load(NET_PLUGIN(2), &why));
    expect_no_hang(net->toggle_vendor(&why));
    expect_no_hang(net->drain(DRAIN_MS, &why));
    __atomic_add_fetch(&calls_back, 1, __ATOMIC_RELEASE);
}

static void every_callback_may_read_write_and_drain(void)
{
    transport_run();
    for (enum event event = PLUGIN_CONSTRUCTOR; event < EVENT_COUNT; event++) {
        once_on(event, call_back);
        while (__atomic_load_n(&calls_back, __ATOMIC_ACQUIRE) <= event - PLUGIN_CONSTRUCTOR) {
            /* These two run on another thread, and must not add the vendor while this one does. */
            void *pin = event == PLUGIN_DESTRUCTOR || event == FINI_HOOK ? net->pin() : NULL;
            write_net();
            if (pin)
                net->unpin(pin);
            drain_net();
        }
    }
    use_net_fully();
}

static enum event place;

static void call_back_in_first_use(void)
{
    transport_open();
    net->start();
    once_on(place, call_back);
    read_net();
    assert_int_equal(calls_back, 1);
    assert_in_range(net->count_vendors(), 1, 2);
    use_net_fully();
}

static void callbacks_may_call_during_first_use(void)
{
    const enum event places[] = {PLUGIN_CONSTRUCTOR, INIT_HOOK, ADMIT_HOOK, LOG_CALLBACK};
    for (size_t i = 0; i < COUNT(places); i++) {
        place = places[i];
        in_child(call_back_in_first_use);
    }
}

static void write_and_try_to_drain(void)
{
    write_net();
    assert_int_equal(net->send(), net->depth());
    expect_failure(net->drain(DRAIN_MS, &why), PLUGREG_WOULD_DEADLOCK, "inside a read section");
    assert_int_equal(raised(FINI_HOOK), 0);
}

static void inside_a_section_a_write_works_and_a_drain_is_refused(void)
{
    transport_run();
    net->in_section(write_and_try_to_drain);
    drain_net();
    assert_int_equal(raised(FINI_HOOK), 1);
}

static struct crew *rival;
static void (*first_use)(void);

/* The rival takes its turn and then waits for the loader's lock, which a constructor holds. */
static void race_a_rival(void)
{
    net->start();
    rival = crew_start(1, first_use);
    await_others_blocked();
    first_use();
}

static void race_from_a_constructor(void (*use)(void))
{
    first_use = use;
    on(TRANSPORT_CONSTRUCTOR, race_a_rival);
    transport_open();
    crew_join(rival);
    assert_in_range(raised(INIT_HOOK), 0, 1);
    assert_in_range(raised(ADMIT_HOOK), 0, 1);
    use_net_fully();
    net->stop();
    assert_int_equal(raised(FINI_HOOK), raised(INIT_HOOK));
    assert_int_equal(raised(RELEASE_HOOK), raised(ADMIT_HOOK));
}

static void a_slots_first_use_from_a_constructor_races_another_thread(void)
{
    race_from_a_constructor(read_net);
}

static void read_vendors(void)
{
    assert_int_equal(net->count_vendors(), 1);
}

static void a_vendor_lists_first_use_from_a_constructor_races_another_thread(void)
{
    race_from_a_constructor(read_vendors);
}

static void read_depth(void)
{
    assert_string_equal(net->device(), "eth0");
    assert_int_equal(net->depth(), 1);
}

static void a_parameters_first_read_from_a_constructor_races_another_thread(void)
{
    name_settings_file();
    race_from_a_constructor(read_depth);
}

static void join_a_new_reader(void)
{
    crew_join(crew_start(1, read_and_pin));
}

static void a_constructor_may_join_a_thread_that_reads(void)
{
    transport_run();
    once_on(PLUGIN_CONSTRUCTOR, join_a_new_reader);
    once_on(PLUGIN_DESTRUCTOR, join_a_new_reader);
    use_net_fully();
    assert_true(raised(PLUGIN_DESTRUCTOR) > 0);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(every_callback_may_read_write_and_drain),
        SCENARIO(callbacks_may_call_during_first_use),
        SCENARIO(inside_a_section_a_write_works_and_a_drain_is_refused),
        SCENARIO(a_slots_first_use_from_a_constructor_races_another_thread),
        SCENARIO(a_vendor_lists_first_use_from_a_constructor_races_another_thread),
        SCENARIO(a_parameters_first_read_from_a_constructor_races_another_thread),
        SCENARIO(a_constructor_may_join_a_thread_that_reads),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}
