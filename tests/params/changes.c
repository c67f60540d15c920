/* Updates, reloads and watches. */
#include "tests/params/sample.h"

#include <unistd.h>

static enum plugreg_status update(const char *name, const char *text)
{
    return plugreg_param_update(registry, name, text, &last_why);
}

static void an_update_shows_at_once_and_a_reset_takes_it_back(void **state)
{
    (void)state;
    put("T_READ_COUNT", "6");
    attach();
    assert_int_equal(t_count(), 6);
    assert_ok(update("T_READ_COUNT", "8"));
    assert_int_equal(t_count(), 8);
    assert_string_equal(where_of("T_READ_COUNT"), "update");
    assert_ok(plugreg_param_reset(registry, "T_READ_COUNT", &last_why));
    assert_int_equal(t_count(), 6);
}

static void a_bad_update_says_why_and_changes_nothing(void **state)
{
    (void)state;
    attach();
    assert_fails(update("T_READ_COUNT", "0"), PLUGREG_BAD_VALUE,
                 "T_READ_COUNT=0 is outside 1..1024");
    assert_fails(update("T_READ_CONT", "1"), PLUGREG_NOT_FOUND, "did you mean T_READ_COUNT?");
    assert_fails(update("T_BOUNCE", "1"), PLUGREG_BAD_VALUE, "use T_MAX_POSTED");
    assert_fails(update("T_MIN_POSTED", "129"), PLUGREG_BAD_VALUE, "must not pass");
    assert_fails(update(NULL, "1"), PLUGREG_INVALID, "NULL");
    struct plugreg_assignment both[] = {{"T_NUMBER", "1"}, {"T_SHARE", "2"}};
    assert_fails(plugreg_params_update(registry, both, 2, &last_why), PLUGREG_BAD_VALUE, "T_SHARE");
    assert_int_equal(t_number(), -1);
    assert_int_equal(t_count(), 4);
    assert_string_equal(log_take(), "");
}

static void a_fixed_parameter_changes_only_until_it_is_read(void **state)
{
    (void)state;
    attach();
    assert_ok(update("T_TOPO_FILE", "/a"));
    const char *read = t_topo();
    assert_fails(update("T_TOPO_FILE", "/b"), PLUGREG_FIXED, "is fixed, and was read as /a");
    assert_fails(update("T_TOPO_FILE", NULL), PLUGREG_FIXED, "is fixed");
    assert_ok(update("T_TOPO_FILE", "/a"));
    assert_ok(plugreg_params_reload(registry, &last_why));
    assert_ok(plugreg_drain(registry, 30000, &last_why));
    assert_ptr_equal(t_topo(), read);
    assert_string_equal(read, "/a");
}

static void a_live_string_lasts_until_its_section_ends(void **state)
{
    (void)state;
    attach();
    assert_ok(update("T_LABEL", "first"));
    struct plugreg_guard guard = plugreg_read_begin();
    const char *first = t_label(guard);
    for (int i = 0; i < 100; i++)
        assert_ok(update("T_LABEL", format_text("later%d", i)));
    sleep_ms(20);
    assert_string_equal(first, "first");
    assert_string_equal(t_label(guard), "later99");
    plugreg_read_end(guard);
}

static void a_prepared_update_shows_only_after_its_commit(void **state)
{
    (void)state;
    attach();
    struct plugreg_assignment both[] = {{"T_MIN_POSTED", "300"}, {"T_MAX_POSTED", "400"}};
    struct plugreg_update *prepared;
    assert_ok(plugreg_params_prepare(registry, both, 2, &prepared, &last_why));
    plugreg_params_discard(prepared);
    assert_ok(plugreg_params_prepare(registry, both, 2, &prepared, &last_why));
    assert_int_equal(t_least(), 64);
    assert_ok(update("T_NUMBER", "1"));
    assert_ok(plugreg_params_commit(prepared, &last_why));
    assert_int_equal(t_least() + t_most() + t_number(), 701);

    struct plugreg_assignment fixed = {"T_KEY_SIZE", "4"};
    assert_ok(plugreg_params_prepare(registry, &fixed, 1, &prepared, &last_why));
    assert_int_equal(t_key(), 2);
    assert_fails(plugreg_params_commit(prepared, &last_why), PLUGREG_FIXED, "T_KEY_SIZE");
    assert_fails(plugreg_params_prepare(registry, &fixed, 1, &prepared, &last_why), PLUGREG_FIXED,
                 "");
    assert_null(prepared);
}

static void a_reload_is_all_or_nothing(void **state)
{
    (void)state;
    conf("T_NUMBER=1\nT_KEY_SIZE=4\n");
    put("T_SHARE", "never mind");
    assert_fails(plugreg_params_attach(registry, &t_params, &last_why), PLUGREG_BAD_VALUE,
                 "T_SHARE");
    assert_int_equal(t_key(), 4);
    conf("T_NUMBER=2\nT_KEY_SIZE=4\nT_READ_COUNT=0\n");
    assert_fails(plugreg_params_reload(registry, &last_why), PLUGREG_BAD_VALUE,
                 ":3: T_READ_COUNT=0");
    conf("T_NUMBER=2\nT_KEY_SIZE=5\n");
    assert_fails(plugreg_params_reload(registry, &last_why), PLUGREG_FIXED, ":2: T_KEY_SIZE=5");
    unlink(conf(""));
    assert_fails(plugreg_params_reload(registry, &last_why), PLUGREG_BAD_VALUE, "cannot be read");
    assert_int_equal(t_number(), 1);

    conf("T_KEY_SIZE=0x4\nT_NUMBER=2\n");
    put("T_READ_COUNT", "9");
    assert_ok(plugreg_params_reload(registry, &last_why));
    assert_int_equal(t_number(), 2);
    assert_int_equal(t_count(), 9);
}

static void note_change(void *user, const struct plugreg_param_info *before,
                        const struct plugreg_param_info *after)
{
    const char **all = user;
    *all = format_text("%s%s %s>%s (max %lld)|", *all, after->name, before->text, after->text,
                       (long long)t_most());
    if (!strcmp(after->name, "T_SHARE"))
        plugreg_param_update(registry, "T_NUMBER", "5", NULL);
}

static void listeners_hear_of_changes_after_all_are_published(void **state)
{
    (void)state;
    const char *all = "";
    attach();
    assert_ok(plugreg_params_listen(&t_params, note_change, &all, &last_why));
    struct plugreg_assignment several[] = {
        {"T_MIN_POSTED", "1"}, {"T_READ_COUNT", "4"}, {"T_MAX_POSTED", "9"}, {"T_MAX_POSTED", "2"}};
    assert_ok(plugreg_params_update(registry, several, COUNT(several), &last_why));
    assert_ok(update("T_SHARE", "1"));
    plugreg_params_unlisten(&t_params, note_change, &all);
    assert_ok(update("T_NUMBER", "6"));
    assert_string_equal(all, "T_MIN_POSTED 64>1 (max 2)|T_MAX_POSTED 128>2 (max 2)|"
                             "T_SHARE 0.5>1 (max 2)|T_NUMBER -1>5 (max 2)|");
}

static void a_watch_follows_a_config_map(void **state)
{
    (void)state;
    write_text(scratch("map/v1/t.conf"), "T_NUMBER=1\n");
    write_text(scratch("map/v2/t.conf"), "T_NUMBER=2\nT_READ_COUNT=0\n");
    write_text(scratch("map/v3/t.conf"), "T_NUMBER=3\n");
    const char *swap = format_text("cd %s && ln -s $V next && mv -T next ..data", scratch("map"));
    assert_int_equal(run_command("V=v1; %s && ln -s ..data/t.conf t.conf", swap).status, 0);
    put("T_CONF_FILE", scratch("map/t.conf"));
    assert_ok(plugreg_params_watch(registry, &last_why));
    attach();
    assert_int_equal(t_number(), 1);
    put("T_NUMBER", "99");

    assert_int_equal(run_command("V=v2; %s", swap).status, 0);
    const char *log = "";
    for (int i = 0; i < 3000 && !*log; i++, sleep_ms(10))
        log = log_take();
    assert_contains(log, "not reloaded");
    assert_int_equal(t_number(), 1);
    assert_int_equal(run_command("V=v3; %s", swap).status, 0);
    assert_eventually(t_number() == 3);

    plugreg_params_unwatch(registry);
    sleep_ms(50);
    write_text(scratch("map/v3/t.conf"), "T_NUMBER=4\n");
    sleep_ms(200);
    assert_int_equal(t_number(), 3);
}

struct race {
    bool stop;
    unsigned faults;
};

static bool sees_only_whole_values(void)
{
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_scope *view = plugreg_params_view(&t_params, guard);
    bool whole = t_count() == 7 && t_most_in(view) == t_least_in(view) + 64 &&
                 strtoll(t_label_in(view, guard), NULL, 10) == t_least_in(view) &&
                 strlen(t_label(guard)) >= 2 &&
                 plugreg_param_find(registry, "T_READ_COUNT", guard)->value.integer == 7;
    plugreg_read_end(guard);
    return whole;
}

static enum plugreg_status write_pair(int least)
{
    char low[16], high[16];
    snprintf(low, sizeof low, "%d", least);
    snprintf(high, sizeof high, "%d", least + 64);
    struct plugreg_assignment all[] = {
        {"T_MIN_POSTED", low}, {"T_MAX_POSTED", high}, {"T_LABEL", low}};
    return plugreg_params_update(registry, all, COUNT(all), NULL);
}

static void read_or_write(void *user, size_t number)
{
    struct race *race = user;
    for (int i = 100; !__atomic_load_n(&race->stop, __ATOMIC_RELAXED); i++)
        if (number < 2 ? write_pair(i) != PLUGREG_OK : !sees_only_whole_values())
            __atomic_add_fetch(&race->faults, 1, __ATOMIC_RELAXED);
}

static void readers_see_old_or_new_and_never_a_passing_default(void **state)
{
    (void)state;
    conf("T_READ_COUNT=7\nT_LABEL=64\n");
    attach();
    struct race race = {0};
    struct threads *threads = threads_start(5, read_or_write, &race);
    for (int i = 0; i < 40; i++, sleep_ms(2)) {
        conf(format_text("%*sT_READ_COUNT=7\nT_LABEL=64\n", 1, i % 2 ? "\n" : ""));
        assert_ok(plugreg_params_reload(registry, &last_why));
    }
    __atomic_store_n(&race.stop, true, __ATOMIC_RELAXED);
    threads_join(threads);
    assert_int_equal(race.faults, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(an_update_shows_at_once_and_a_reset_takes_it_back),
        SAMPLE_TEST(a_bad_update_says_why_and_changes_nothing),
        SAMPLE_TEST(a_fixed_parameter_changes_only_until_it_is_read),
        SAMPLE_TEST(a_live_string_lasts_until_its_section_ends),
        SAMPLE_TEST(a_prepared_update_shows_only_after_its_commit),
        SAMPLE_TEST(a_reload_is_all_or_nothing),
        SAMPLE_TEST(listeners_hear_of_changes_after_all_are_published),
        SAMPLE_TEST(a_watch_follows_a_config_map),
        SAMPLE_TEST(readers_see_old_or_new_and_never_a_passing_default),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
