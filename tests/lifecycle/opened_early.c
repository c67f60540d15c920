/* A library that was dlopened before plugreg's constructors ran can be unloaded like any other. */
#include "tests/lifecycle/fixture.h"

static const struct hooks *hooks;

static void open_early(void)
{
    hooks = open_hooks();
}

__attribute__((used, section(".preinit_array"))) static void (*const early)(void) = open_early;

static void it_stays_while_its_hook_runs(void)
{
    slot = SLOT(.init = hooks->init);
    struct crew *crew = stall_in(INIT_HOOK, ensure_slot);
    close_hooks();
    assert_int_equal(raised(LIBRARY_DESTRUCTOR), 0);
    resume();
    crew_join(crew);
    assert_int_equal(raised(LIBRARY_DESTRUCTOR), 1);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {SCENARIO(it_stays_while_its_hook_runs)};
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}
