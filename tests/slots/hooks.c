/* Init and fini: when they run, and that an image is never initialised twice over. */
#include "tests/slots/fixture.h"
#include "tests/support/rendezvous.h"

#include <pthread.h>

static struct hooks {
    int inits, finis;
    int refused_id;
    pthread_t fini_thread;
    void (*in_init)(void), (*in_fini)(void);
} hooks;
static struct plugreg_slot *slot;

static int count(const int *counter)
{
    return __atomic_load_n(counter, __ATOMIC_ACQUIRE);
}

static enum plugreg_status init(void *user, const struct plugreg_plugin *plugin, void **context,
                                char **why)
{
    struct hooks *state = user;
    int id = *((const struct codec *)plugreg_plugin_table(plugin))->id;
    if (id == state->refused_id)
        return plugreg_fail(why, PLUGREG_SYSTEM, "no device for codec %d", id);
    __atomic_fetch_add(&state->inits, 1, __ATOMIC_RELEASE);
    if (state->in_init)
        state->in_init();
    *context = memcpy(malloc(sizeof id), &id, sizeof id);
    return PLUGREG_OK;
}

static void fini(void *user, const struct plugreg_plugin *plugin)
{
    struct hooks *state = user;
    if (state->in_fini)
        state->in_fini();
    free(plugreg_plugin_context(plugin));
    state->fini_thread = pthread_self();
    __atomic_fetch_add(&state->finis, 1, __ATOMIC_RELEASE);
}

static void make_hooked_slot(struct plugreg_slot_spec spec)
{
    hooks = (struct hooks){0};
    spec.init = init;
    spec.fini = fini;
    spec.user = &hooks;
    slot = make_slot(spec);
}
#define HOOKED_SLOT(...) make_hooked_slot((struct plugreg_slot_spec){__VA_ARGS__})

static void the_context_travels_with_its_table(void **state)
{
    HOOKED_SLOT(.live = true);
    assert_loads(slot, PLUGIN("codec-one"));
    struct plugreg_plugin *old = plugreg_slot_pin(slot);
    assert_loads(slot, PLUGIN("codec-two"));
    struct plugreg_guard guard = plugreg_read_begin();
    assert_int_equal(*(int *)plugreg_plugin_context(plugreg_slot_plugin(slot, guard)), 2);
    plugreg_read_end(guard);
    assert_int_equal(*(int *)plugreg_plugin_context(old), 1);
    assert_int_equal(count(&hooks.finis), 0);
    plugreg_plugin_unpin(old);
    assert_drains();
    assert_int_equal(count(&hooks.finis), 1);
    registry_teardown(state);
    assert_int_equal(count(&hooks.finis), 2);
}

static void a_failing_init_is_never_published_or_finalised(void **state)
{
    (void)state;
    HOOKED_SLOT(.live = true, .builtins = codec_builtins,
                .candidates = (const char *const[]){PLUGIN("codec-two"), NULL});
    hooks.refused_id = 2;
    assert_loads(slot, NULL);
    assert_fails(plugreg_slot_load(slot, PLUGIN("codec-two"), &last_why), PLUGREG_INIT_FAILED,
                 PLUGIN("codec-two") " failed to initialise: no device for codec 2");
    assert_int_equal(serving(slot), 9);
    assert_drains();
    assert_int_equal(count(&hooks.finis), 0);
}

static void close_finalises_on_the_calling_thread(void **state)
{
    (void)state;
    HOOKED_SLOT(0);
    for (int round = 1; round <= 20; round++) {
        assert_loads(slot, PLUGIN("codec-one"));
        assert_ok(plugreg_slot_close(slot, DRAIN_MS, &last_why));
        assert_int_equal(count(&hooks.inits), round);
        assert_int_equal(count(&hooks.finis), round);
        assert_true(pthread_equal(hooks.fini_thread, pthread_self()));
    }
}

static void an_image_awaiting_its_fini_is_served_again_as_it_is(void **state)
{
    (void)state;
    HOOKED_SLOT(0);
    assert_loads(slot, PLUGIN("codec-one"));
    struct plugreg_plugin *pinned = plugreg_slot_pin(slot);
    plugreg_slot_unload(slot);
    assert_loads(slot, PLUGIN("codec-one"));
    plugreg_plugin_unpin(pinned);
    assert_drains();
    assert_int_equal(serving(slot), 1);
    assert_int_equal(count(&hooks.inits), 1);
    assert_int_equal(count(&hooks.finis), 0);
}

static void a_kept_copy_is_not_finalised_under_its_next_use(void **state)
{
    (void)state;
    HOOKED_SLOT(.live = true);
    assert_loads(slot, PLUGIN("codec-kept"));
    assert_loads(slot, PLUGIN("codec-kept"));
    assert_drains();
    assert_int_equal(count(&hooks.inits), 1);
    assert_int_equal(count(&hooks.finis), 0);
}

static void a_new_slot_waits_for_the_old_ones_fini(void **state)
{
    (void)state;
    HOOKED_SLOT(0);
    assert_loads(slot, PLUGIN("codec-one"));
    struct plugreg_plugin *pinned = plugreg_slot_pin(slot);
    plugreg_slot_remove(slot);
    HOOKED_SLOT(0);
    assert_fails(plugreg_slot_load(slot, PLUGIN("codec-one"), &last_why), PLUGREG_TIMEOUT,
                 "cannot be initialised again");
    plugreg_plugin_unpin(pinned);
    assert_loads(slot, PLUGIN("codec-one"));
    assert_int_equal(count(&hooks.finis), 1);
}

static void ensure_and_call(void *answers, size_t number)
{
    if (plugreg_slot_ensure(slot, NULL) == PLUGREG_OK)
        ((int *)answers)[number] = serving(slot);
}

static void threads_that_make_first_use_together_get_one_plugin(void **state)
{
    (void)state;
    HOOKED_SLOT(.live = true, .candidates = (const char *const[]){PLUGIN("codec-two"), NULL});
    hooks.in_init = await_others_blocked;
    int answers[64] = {0};
    threads_join(threads_start(COUNT(answers), ensure_and_call, answers));
    for (size_t i = 0; i < COUNT(answers); i++)
        assert_int_equal(answers[i], 2);
    assert_int_equal(count(&hooks.inits), 1);
}

static void load_own_slot_in_init(void)
{
    assert_fails(plugreg_slot_ensure(slot, &last_why), PLUGREG_WOULD_DEADLOCK, "first load");
    assert_fails(plugreg_slot_load(slot, PLUGIN("codec-one"), &last_why), PLUGREG_WOULD_DEADLOCK,
                 "own init hook");
    assert_loads(SLOT(.name = "made in init"), PLUGIN("codec-two"));
}

static void wait_for_itself_in_fini(void)
{
    assert_fails(plugreg_drain(registry, DRAIN_MS, &last_why), PLUGREG_WOULD_DEADLOCK, "fini hook");
    assert_fails(plugreg_slot_load(slot, PLUGIN("codec-one"), &last_why), PLUGREG_WOULD_DEADLOCK,
                 "own fini hook");
    plugreg_slot_remove(plugreg_slot_find(registry, "made in init"));
}

static void hooks_may_call_back_but_not_wait_for_themselves(void **state)
{
    (void)state;
    HOOKED_SLOT(.candidates = (const char *const[]){PLUGIN("codec-one"), NULL});
    hooks.in_init = load_own_slot_in_init;
    hooks.in_fini = wait_for_itself_in_fini;
    assert_ok(plugreg_slot_ensure(slot, &last_why));
    assert_ok(plugreg_slot_close(slot, DRAIN_MS, &last_why));
    assert_null(plugreg_slot_find(registry, "made in init"));
}

static void no_fini_runs_after_destroy_has_returned(void **state)
{
    HOOKED_SLOT(.live = true);
    assert_loads(slot, PLUGIN("codec-one"));
    struct plugreg_guard guard = plugreg_read_begin();
    struct plugreg_plugin *plugin = plugreg_slot_plugin(slot, guard);
    const struct codec *codec = plugreg_plugin_table(plugin);
    int (*encode)(int) = codec->encode;
    free(plugreg_plugin_context(plugin));
    registry_teardown(state);
    plugreg_read_end(guard);
    assert_contains(log_take(), "will run no more fini hooks");
    await_reclaimer_at_rest();
    assert_int_equal(count(&hooks.finis), 0);
    assert_int_equal(encode(0), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        registry_test(the_context_travels_with_its_table),
        registry_test(a_failing_init_is_never_published_or_finalised),
        registry_test(close_finalises_on_the_calling_thread),
        registry_test(an_image_awaiting_its_fini_is_served_again_as_it_is),
        registry_test(a_kept_copy_is_not_finalised_under_its_next_use),
        registry_test(a_new_slot_waits_for_the_old_ones_fini),
        registry_test(threads_that_make_first_use_together_get_one_plugin),
        registry_test(hooks_may_call_back_but_not_wait_for_themselves),
        registry_test(no_fini_runs_after_destroy_has_returned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
