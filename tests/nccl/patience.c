#include "tests/nccl/patience.h"
#include "tests/nccl/host.h"
#include "tests/support/rendezvous.h"

#include <malloc.h>

static void set_up(void)
{
    host_setup(NULL);
    setenv("NCCL_NET_PLUGIN", install("alpha", "libnccl-net.so"), 1);
}

static void acquire_alpha(void)
{
    struct plugreg_nccl_hold hold = acquire("net");
    assert_string_equal(name_of(&hold), "alpha");
}

static enum plugreg_status admit(void *user, struct plugreg_nccl_hold *hold, char **why)
{
    (void)user, (void)why;
    plugin_event(name_of(hold), "admit");
    ((const struct table *)hold->table)->init(&hold->context);
    return PLUGREG_OK;
}

static struct crew *stall_an_acquire(const char *event)
{
    stall_at(event);
    struct crew *crew = crew_start(1, acquire_alpha);
    await_stall();
    return crew;
}

static void wait_long_behind(const char *event)
{
    set_up();
    host_kind("net")->admit = admit;
    adapter();
    struct crew *first = stall_an_acquire(event);
    outlast_and_resume(crew_start_waiting(2, acquire_alpha), PLUGREG_HOOK_WAIT_MS);
    crew_join(first);
    assert_string_equal(events(), "alpha loaded;alpha init;alpha admit;alpha admit;alpha admit;");
}

void nccl_serial_admits_wait_for_a_slow_one(void)
{
    wait_long_behind("alpha admit");
}

void nccl_acquires_wait_for_a_slow_constructor(void)
{
    wait_long_behind("alpha loaded");
}

static void acquire_in_vain(void)
{
    assert_fails(try_acquire("net", NULL), PLUGREG_TIMEOUT, "an admit or dismiss hook");
}

void nccl_constructor_gives_up_on_an_admit_and_holds_nothing_against_it(void)
{
    set_up();
    host_kind("net")->admit = admit;
    adapter();
    struct crew *first = stall_an_acquire("alpha admit");
    in_a_constructor(acquire_in_vain);
    resume();
    crew_join(first);
    acquire_alpha();
    assert_int_equal(count_in(events(), " init"), 1);
}

static struct plugreg_nccl_hold held;

static void release_in_vain(void)
{
    assert_fails(plugreg_nccl_release(&held, &last_why), PLUGREG_TIMEOUT, "dismiss hook");
}

void nccl_release_that_gives_up_on_its_turn_keeps_its_hold(void)
{
    set_up();
    host_kind("net")->admit = admit;
    held = acquire("net");
    struct crew *first = stall_an_acquire("alpha admit");
    in_a_constructor(release_in_vain);
    assert_string_equal(name_of(&held), "alpha");
    resume();
    crew_join(first);
    release(&held);
    assert_int_equal(count_in(events(), "alpha finalize;"), 1);
}

void nccl_adapter_outlives_an_init_hook_that_outlasts_its_destroy(void)
{
    set_up();
    struct plugreg_nccl_hold hold = stall_a_reload("next init");
    release(&hold);
    mallopt(M_PERTURB, 0xa5); /* so that a freed adapter is of no use */
    assert_fails(plugreg_nccl_destroy(host.nccl), PLUGREG_TIMEOUT, "");
    resume();
    assert_contains(events_until("next unloaded"), "next fini");
}

static void acquire_all(void)
{
    assert_ok(try_acquire("net", "all"));
}

void nccl_candidate_waits_for_the_slow_fini_of_another(void)
{
    set_up();
    setenv("NCCL_NET_PLUGIN", PLUGIN("nccl_alpha") "," PLUGIN("nccl_all"), 1);
    struct plugreg_nccl_hold hold = acquire("net");
    stall_at("alpha fini");
    release_in_a_section(&hold);
    await_stall();
    outlast_and_resume(crew_start_waiting(1, acquire_all), PLUGREG_HOOK_WAIT_MS);
    assert_int_equal(count_in(events(), "all init"), 1);
}
