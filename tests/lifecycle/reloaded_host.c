/* A host unloads its library and loads it again, just while the reclaimer tries to hold it. */
#include "tests/lifecycle/fixture.h"

#include <dlfcn.h>

static bool is_armed;

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void *__real_dlopen(const char *name, int mode);
void *__wrap_dlopen(const char *name, int mode);
void *__wrap_dlopen(const char *name, int mode)
{
    if (!name || !strstr(name, "life-hooks") ||
        !__atomic_exchange_n(&is_armed, false, __ATOMIC_RELAXED))
        return __real_dlopen(name, mode);
    stall();
    void *handle = __real_dlopen(name, mode);
    assert_null(handle);
    stall();
    return handle;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void load_the_host_and_serve(const char *name)
{
    const struct hooks *hooks = open_hooks();
    slot = SLOT(.init = hooks->init, .fini = hooks->fini);
    assert_loads(slot, name);
}

static void a_host_that_was_loaded_again_is_not_taken_for_gone(void)
{
    load_the_host_and_serve("./a.so");
    __atomic_store_n(&is_armed, true, __ATOMIC_RELAXED);
    assert_ok(plugreg_slot_remove(slot));
    await_stall(); /* the reclaimer is about to hold the host, for a's sake */
    drain_registry();
    close_hooks();
    resume();

    await_stall(); /* it has found the host gone */
    load_the_host_and_serve("./b.so");
    unload_slot();
    await_reclaimer_at_rest();
    resume();
    assert_eventually(raised(PLUGIN_DESTRUCTOR) == 2);
    assert_string_equal(diary(), "init a;fini a;init b;fini b;");
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(a_host_that_was_loaded_again_is_not_taken_for_gone),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}
