/* plugreg's own threads work while the environment cannot be read, as during a host's setenv. */
#include "tests/watch/fixture.h"

#include <locale.h>
#include <sys/mman.h>
#include <unistd.h>

static char **real_environment;

/* Any reader crashes, inside libc too. The other threads must be at rest. */
static void hide_environment(void)
{
    await_others_blocked();
    real_environment = environ;
    environ = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void show_environment(void)
{
    await_others_blocked();
    environ = real_environment;
}

static void a_reloaded_plugin_gets_its_parameters(void)
{
    write_text(".extra.conf", "EXTRA_AT_HOME=1000\n");
    write_text("extra.conf", "EXTRA_NAMED=10000\n");
    setenv("TUNED_DEPTH", "10", 1);
    make_live_slot();
    assert_loads(slot, copy_over(PLUGIN("watch-tuned-1"), "./codec.so"));
    setenv("TUNED_WIDTH", "100", 1);
    setenv("HOME", scratch(format_text("%d", getpid())), 1);
    setenv("EXTRA_CONF_FILE", "extra.conf", 1);
    setenv("EXTRA_NAMDE", "1", 1);
    assert_ok(plugreg_slot_watch(slot, &last_why));

    hide_environment();
    rename_over(PLUGIN("watch-tuned-2"), "codec.so");
    assert_eventually(logged("did you mean EXTRA_NAMED?"));
    struct plugreg_guard guard = plugreg_read_begin();
    static const char *const expected[][2] = {{"TUNED_DEPTH", "10"},
                                              {"TUNED_WIDTH", "100"},
                                              {"EXTRA_AT_HOME", "1000"},
                                              {"EXTRA_NAMED", "10000"}};
    for (size_t i = 0; i < COUNT(expected); i++)
        assert_string_equal(plugreg_param_find(registry, expected[i][0], guard)->text,
                            expected[i][1]);
    plugreg_read_end(guard);
    show_environment();
    assert_int_equal(serving(slot), 11112);
}

PLUGREG_PARAMS(late, "LATE_");
PLUGREG_PARAM_INT(late, number, "NUMBER", 0, "");

static struct plugreg_slot *chosen;

static void read_and_choose(void)
{
    assert_int_equal(late_number(), 7);
    assert_ok(plugreg_slot_ensure(chosen, &last_why));
    assert_int_equal(serving(chosen), 3);
    stall();
}

static void set_variables(void)
{
    chosen = SLOT(.name = "chosen", .variable = "CHOSEN_CODEC");
    setenv("LATE_NUMBER", "7", 1);
    setenv("CHOSEN_CODEC", THREE, 1);
}

static void assert_hook_reads(enum event hook, void (*cause)(void))
{
    once_on(hook, read_and_choose);
    hide_environment();
    cause();
    await_stall();
    show_environment();
    resume();
}

static void put_two(void)
{
    rename_over(TWO, "codec.so");
}

static void an_init_hook_sees_what_the_host_last_saw(void)
{
    watch_one("codec.so");
    set_variables();
    struct plugreg_setting *setting;
    assert_ok(plugreg_variable_read(registry, "CHOSEN_CODEC", &setting, &last_why));
    free(setting);
    setenv("LATE_NUMBER", "8", 1); /* which no call of the host's sees */
    assert_hook_reads(INIT_HOOK, put_two);
}

static void unload(void)
{
    plugreg_slot_unload(slot);
}

static void a_fini_hook_sees_what_the_load_saw(void)
{
    make_live_slot();
    set_variables();
    assert_loads(slot, ONE);
    assert_hook_reads(FINI_HOOK, unload);
}

/* As an allocator may place it. Arithmetic on such an address easily loses all of its bits. */
static void a_variable_at_a_round_address_is_noticed(void)
{
    set_variables();
    unsetenv("LATE_NUMBER");
    make_live_slot();
    assert_loads(slot, ONE);
    const uintptr_t step = (uintptr_t)1 << 32;
    char *room = mmap(NULL, step + 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        scenario_skip("there is too little address space");
    char *text = room + -(uintptr_t)room % step;
    assert_int_equal(mprotect(text, 4096, PROT_READ | PROT_WRITE), 0);
    stpcpy(text, "LATE_NUMBER=7");
    putenv(text);
    assert_loads(SLOT(.name = "other"), TWO);
    assert_hook_reads(FINI_HOOK, unload);
}

static const char *answer(void *user, const char *name)
{
    return strcmp(name, "LATE_NUMBER") ? NULL : user;
}

static void a_hosts_own_callback_is_still_asked(void)
{
    set_variables();
    setenv("LATE_NUMBER", "8", 1);
    struct plugreg_sources sources = {.size = sizeof sources, .environment = answer, .user = "7"};
    assert_ok(plugreg_params_set_sources(&late_params, &sources, &last_why));
    watch_one("codec.so");
    assert_hook_reads(INIT_HOOK, put_two);
}

/* To translate a message, libc asks getenv for LANGUAGE in any locale but C. */
static void failures_are_worded_without_it_in_any_locale(void)
{
    const char *path = scratch("locales/en_US");
    if (run_command("localedef -i en_US -f ISO-8859-1 %s", path).status)
        scenario_skip("localedef could not build a locale");
    setenv("LOCPATH", scratch("locales"), 1);
    assert_non_null(setlocale(LC_MESSAGES, "en_US"));
    write_text("named.conf", "");
    watch_settings();
    watch_one("codec.so");
    hide_environment();
    rename_over(PLUGIN("watch-needy"), "codec.so");
    unlink("named.conf");
    assert_eventually(logged("dlopen: ") && logged("names, cannot be read"));
    assert_ok(plugreg_destroy(registry));
    show_environment();
}

const struct scenario environment_scenarios[] = {
    SCENARIO(a_reloaded_plugin_gets_its_parameters),
    SCENARIO(an_init_hook_sees_what_the_host_last_saw),
    SCENARIO(a_fini_hook_sees_what_the_load_saw),
    SCENARIO(a_variable_at_a_round_address_is_noticed),
    SCENARIO(a_hosts_own_callback_is_still_asked),
    SCENARIO(failures_are_worded_without_it_in_any_locale),
    {0},
};
