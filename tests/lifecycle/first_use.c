/* However first uses meet, a library starts once, and nobody gets it before it has started. */
#include "tests/lifecycle/fixture.h"

static void ensure_whole_list(void)
{
    ensure_list();
    assert_string_equal(listed(list), "a;b;");
}

static void read_whole_list(void)
{
    assert_string_equal(listed(list), "a;b;");
}

static void crowd_behind(enum event event, void (*use)(void))
{
    struct crew *first = stall_in(event, use), *others = crew_start_waiting(7, use);
    resume();
    crew_join(first);
    crew_join(others);
}

static void threads_wait_for_the_one_init(void)
{
    slot = SLOT(0);
    crowd_behind(INIT_HOOK, ensure_slot);
    destroy_registry();
    assert_string_equal(diary(), "init a;fini a;");
}

static void threads_wait_for_the_one_copy_of_a_live_slot(void)
{
    slot = SLOT(.live = true, .candidates = NAMES("./kept.so"));
    crowd_behind(PLUGIN_CONSTRUCTOR, ensure_slot);
    assert_int_equal(raised(PLUGIN_CONSTRUCTOR), 1);
    assert_string_equal(diary(), "init kept;");
}

static void threads_wait_for_the_whole_vendor_list(void)
{
    list = make_list("./a.so:./b.so", &fixture_hooks);
    crowd_behind(ADMIT_HOOK, ensure_whole_list);
    assert_string_equal(diary(), "admit a;admit b;");
}

static void readers_wait_for_the_whole_vendor_list(void)
{
    list = make_list("./a.so:./b.so", &fixture_hooks);
    crowd_behind(ADMIT_HOOK, read_whole_list);
    assert_string_equal(diary(), "admit a;admit b;");
}

static void load_kept(void)
{
    assert_loads(slot, "./kept.so");
}

static void loads_of_one_image_share_its_init(void)
{
    slot = SLOT(.live = true);
    crowd_behind(INIT_HOOK, load_kept);
    drain_registry();
    assert_string_equal(diary(), "init kept;");
}

static void fail_to_ensure(void)
{
    assert_fails(plugreg_slot_ensure(slot, &last_why), PLUGREG_INIT_FAILED, "the hook says no");
}

static void after_a_failed_init_one_waiter_tries_again(void)
{
    slot = SLOT(0);
    struct crew *first = stall_in(INIT_HOOK, fail_to_ensure);
    struct crew *others = crew_start_waiting(7, ensure_slot);
    fail_next_start(PLUGREG_REFUSED);
    resume();
    crew_join(first);
    crew_join(others);
    assert_string_equal(diary(), "init a;init a;");
}

static void a_first_use_waits_for_the_fini_of_the_same_image(void)
{
    slot = SLOT(0);
    ensure_slot();
    crew_join(stall_in(FINI_HOOK, unload_slot));
    struct crew *users = crew_start_waiting(4, ensure_slot);
    assert_string_equal(diary(), "init a;fini a;");
    resume();
    crew_join(users);
    assert_string_equal(diary(), "init a;");
}

/* The rest race a constructor's first use with that of another thread. */

static void (*use)(void);
static struct crew *rival;

static void use_beside_a_rival_in_dlopen(void)
{
    rival = crew_start_waiting(1, use);
    use();
}

static void use_behind_a_rival_in_its_hook(void)
{
    struct crew *resumer = resume_when_all_wait();
    use();
    crew_join(resumer);
}

static void race(enum event hook, bool rival_is_in_hook, const char *expected)
{
    use = hook == INIT_HOOK ? ensure_slot : ensure_whole_list;
    if (rival_is_in_hook)
        rival = stall_in(hook, use);
    in_constructor(rival_is_in_hook ? use_behind_a_rival_in_its_hook
                                    : use_beside_a_rival_in_dlopen);
    crew_join(rival);
    drain_registry();
    use();
    assert_string_equal(diary(), expected);
    destroy_registry();
}

static void a_constructor_fills_a_fixed_slot_while_a_thread_is_in_dlopen(void)
{
    slot = SLOT(0);
    race(INIT_HOOK, false, "init a;");
}

static void a_constructor_waits_for_a_fixed_slots_init(void)
{
    slot = SLOT(0);
    race(INIT_HOOK, true, "init a;");
}

static void a_constructor_fills_a_live_slot_while_a_thread_is_in_dlopen(void)
{
    slot = SLOT(.live = true);
    race(INIT_HOOK, false, "init a;");
}

static void a_constructor_waits_for_a_live_slots_init(void)
{
    slot = SLOT(.live = true);
    race(INIT_HOOK, true, "init a;");
}

static void a_constructor_makes_a_kept_copy_while_a_thread_is_in_dlopen(void)
{
    slot = SLOT(.live = true, .candidates = NAMES("./kept.so"));
    race(INIT_HOOK, false, "init kept;");
}

static void a_constructor_waits_for_a_kept_copys_init(void)
{
    slot = SLOT(.live = true, .candidates = NAMES("./kept.so"));
    race(INIT_HOOK, true, "init kept;");
}

static void a_constructor_fills_a_vendor_list_while_a_thread_is_in_dlopen(void)
{
    list = make_list("./a.so:./b.so", &fixture_hooks);
    race(ADMIT_HOOK, false, "admit a;admit b;");
}

static void a_constructor_waits_for_a_vendors_admit(void)
{
    list = make_list("./a.so:./b.so", &fixture_hooks);
    race(ADMIT_HOOK, true, "admit a;admit b;");
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(threads_wait_for_the_one_init),
        SCENARIO(threads_wait_for_the_one_copy_of_a_live_slot),
        SCENARIO(threads_wait_for_the_whole_vendor_list),
        SCENARIO(readers_wait_for_the_whole_vendor_list),
        SCENARIO(loads_of_one_image_share_its_init),
        SCENARIO(after_a_failed_init_one_waiter_tries_again),
        SCENARIO(a_first_use_waits_for_the_fini_of_the_same_image),
        SCENARIO(a_constructor_fills_a_fixed_slot_while_a_thread_is_in_dlopen),
        SCENARIO(a_constructor_waits_for_a_fixed_slots_init),
        SCENARIO(a_constructor_fills_a_live_slot_while_a_thread_is_in_dlopen),
        SCENARIO(a_constructor_waits_for_a_live_slots_init),
        SCENARIO(a_constructor_makes_a_kept_copy_while_a_thread_is_in_dlopen),
        SCENARIO(a_constructor_waits_for_a_kept_copys_init),
        SCENARIO(a_constructor_fills_a_vendor_list_while_a_thread_is_in_dlopen),
        SCENARIO(a_constructor_waits_for_a_vendors_admit),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}
