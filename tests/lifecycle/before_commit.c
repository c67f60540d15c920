/* A constructor makes a first use while another thread is between its init and its commit. */
#include "registry/params/params.h"
#include "tests/lifecycle/fixture.h"

/* NOLINTBEGIN(bugprone-reserved-identifier) */
__typeof__(params_join) __real_params_join, __wrap_params_join;

/* Each commit calls this before it publishes, and with no lock held. */
enum plugreg_status __wrap_params_join(struct plugreg *owner, const struct plugreg_library *library,
                                       struct attachment *planned,
                                       const struct params_commit *commit, char **why)
{
    raise_event(COMMIT);
    return __real_params_join(owner, library, planned, commit, why);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void overtake_the_commit(bool live)
{
    slot = SLOT(.live = live);
    struct crew *rival = stall_in(COMMIT, ensure_slot);
    in_constructor(ensure_slot);
    resume();
    crew_join(rival);
    drain_registry();
    assert_serves(slot, "a");
    assert_string_equal(diary(), "init a;");
    destroy_registry();
}

static void a_constructor_takes_the_plugin_that_a_fixed_slot_is_about_to_get(void)
{
    overtake_the_commit(false);
}

static void a_constructor_takes_the_copy_that_a_live_slot_is_about_to_get(void)
{
    overtake_the_commit(true);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(a_constructor_takes_the_plugin_that_a_fixed_slot_is_about_to_get),
        SCENARIO(a_constructor_takes_the_copy_that_a_live_slot_is_about_to_get),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}
