/* How a thread tells that it holds the dynamic loader's lock. */
#include "registry/process/process.h"
#include "tests/lifecycle/fixture.h"

static void assert_own(void)
{
    assert_true(loader_lock_is_own());
}

static void assert_not_own(void)
{
    assert_false(loader_lock_is_own());
}

static void a_constructor_holds_it(void)
{
    in_constructor(assert_own);
}

static void a_destructor_holds_it(void)
{
    in_destructor(assert_own);
}

static void load_and_assert_own(void)
{
    once_on(PLUGIN_CONSTRUCTOR, assert_own);
    ensure_slot();
    assert_own();
}

static void a_constructor_holds_it_during_and_after_a_nested_load(void)
{
    slot = SLOT(0);
    in_constructor(load_and_assert_own);
}

static void an_ordinary_thread_does_not_hold_it(void)
{
    assert_not_own();
    in_constructor(assert_own);
    assert_not_own();
    crew_join(crew_start(2, assert_not_own));
}

static void ask_on_another_thread(void)
{
    crew_join(crew_start(1, assert_not_own));
}

static void an_ordinary_thread_does_not_hold_it_while_another_is_in_a_constructor(void)
{
    in_constructor(ask_on_another_thread);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(a_constructor_holds_it),
        SCENARIO(a_destructor_holds_it),
        SCENARIO(a_constructor_holds_it_during_and_after_a_nested_load),
        SCENARIO(an_ordinary_thread_does_not_hold_it),
        SCENARIO(an_ordinary_thread_does_not_hold_it_while_another_is_in_a_constructor),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}
