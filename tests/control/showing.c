/* plugreg ps and plugreg show. */
#include "tests/control/fixture.h"

static json_t *show_json(const struct child *job)
{
    json_t *document = parse_json(plugreg(0, "show --json %d", job->pid));
    return json_array_get(json_object_get(document, "processes"), 0);
}

/* The first record of that kind in the first registry whose `key` is `text`. */
static json_t *find(const json_t *process, const char *kind, const char *key, const char *text)
{
    json_t *registry = json_array_get(json_object_get(process, "registries"), 0), *record;
    for (size_t i = 0; (record = json_array_get(json_object_get(registry, kind), i)); i++)
        if (!strcmp(json_string_value(json_object_get(record, key)), text))
            return record;
    fail_msg("no %s of the %s is %s", key, kind, text);
    return NULL;
}

#define assert_text(record, key, text) \
    assert_string_equal(json_string_value(json_object_get(record, key)), text)

static void ps_lists_those_that_answer(void **state)
{
    (void)state;
    assert_string_equal(plugreg(0, "ps"), "PID        REGISTRIES PLUGREG  PROGRAM\n");
    struct child *job = job_start();
    job_start_with("env PLUGREG_CONTROL=0", TRANSPORT);
    int pid, registries;
    const char *program;
    assert_int_equal(json_unpack(parse_json(plugreg(0, "ps --json")), "{s:[{s:i, s:i, s:s}!]}",
                                 "processes", "pid", &pid, "registries", &registries, "program",
                                 &program),
                     0);
    assert_int_equal(pid, job->pid);
    assert_int_equal(registries, 1);
    assert_string_equal(program, "control_job");
}

static void show_gives_what_serves_is_retired_and_is_kept(void **state)
{
    (void)state;
    struct child *job = job_start();
    tell(job, "0 load " PLUGIN("control-dependent"));
    tell(job, "0 load " ONE);
    assert_int_equal(ask(job, "0 started"), 1);
    tell(job, "0 pin");
    tell(job, "0 load " TWO);
    assert_eventually(shows(job, "1 pinned; "));
    json_t *process = show_json(job), *serving = find(process, "slots", "path", TWO);
    const char *build = json_string_value(json_object_get(serving, "build_id"));
    assert_text(serving, "state", "serving");
    assert_true(strlen(build) >= 16);
    assert_contains(run_command("readelf -n " TWO).out, build);
    json_t *retired = find(process, "slots", "state", "retired");
    assert_text(retired, "path", ONE);
    assert_int_equal(json_integer_value(json_object_get(retired, "pins")), 1);
    assert_true(shows(job, "kept      " PLUGIN("control-dependent") ", build "));
    assert_true(shows(job, "registry 1, made by " TRANSPORT));
    tell(job, "0 unpin");
}

static void each_registry_has_its_own_records(void **state)
{
    (void)state;
    struct child *job = job_start();
    job_add(job, 1, TWIN_TRANSPORT);
    job_add(job, 2, OTHER_TRANSPORT);
    tell(job, "2 load " TWO);
    const json_t *registries = json_object_get(show_json(job), "registries");
    assert_int_equal(json_array_size(registries), 3);
    for (size_t i = 0; i < 3; i++) {
        const json_t *registry = json_array_get(registries, i);
        assert_int_equal(json_array_size(json_object_get(registry, "parameters")), 3);
        assert_int_equal(json_array_size(json_object_get(registry, "rollbacks")), i == 2);
    }
}

static void show_gives_values_with_origins_and_reads_none(void **state)
{
    (void)state;
    write_text(scratch("site.conf"), "\nTT_DEPTH=12\n");
    struct child *job = job_start_with(
        format_text("env TT_CONF_FILE=%s TT_DEPTH=99", scratch("site.conf")), TRANSPORT);
    json_t *process = show_json(job), *depth = find(process, "parameters", "name", "TT_DEPTH");
    assert_text(depth, "value", "12");
    assert_text(depth, "origin", format_text("%s:2", scratch("site.conf")));
    assert_true(shows(job, "refused   TT_DEPTH=99 (environment) is outside 1..64"));
    assert_true(shows(job, "fixed     TT_RAILS=1 (default)"));
    plugreg(0, "set all TT_RAILS=2");
}

static void show_gives_vendors_and_fills_no_list(void **state)
{
    (void)state;
    struct child *job = job_start();
    tell(job, "0 vendors " TWO ":/absent.so");
    json_t *process = show_json(job);
    assert_text(find(process, "vendors", "list", "drivers"), "path", TWO);
    assert_text(find(process, "refused_vendors", "list", "drivers"), "library", "/absent.so");
    assert_true(shows(job, "list      unread: not read yet"));
    assert_true(shows(job, "drivers: rescan: success"));
}

/* The transport logs only errors, and its slots are quiet. */
static void the_hosts_own_changes_and_failures_are_shown(void **state)
{
    (void)state;
    struct child *job = job_start();
    tell(job, "0 update 9");
    assert_int_equal(ask(job, "0 update 65"), PLUGREG_BAD_VALUE);
    for (int tries = 0; tries < 3; tries++)
        assert_int_equal(ask(job, "0 load /absent.so"), PLUGREG_NOT_FOUND);
    tell(job, "0 unload");
    const char *text = strstr(plugreg(0, "show all"), "latest changes and failures\n");
    static const char *const parts[] = {"codec: serving " ONE,
                                        "TT_DEPTH=9 replaces 4",
                                        "failure ",
                                        "is outside 1..64",
                                        "/absent.so was not found (3 times)",
                                        "codec: emptied"};
    for (size_t i = 0; i < COUNT(parts); i++) {
        assert_contains(text, parts[i]);
        text = strstr(text, parts[i]);
    }
}

static void a_watchs_failure_outlasts_many_changes(void **state)
{
    (void)state;
    const char *path = copy_over(ONE, scratch("watched.so"));
    struct child *job = job_start();
    tell(job, "0 load %s", path);
    tell(job, "0 watch");
    tell(job, "0 refuse");
    rename_over(TWO, path);
    assert_eventually(shows(job, "the fabric is down"));
    for (int depth = 5; depth <= 64; depth++)
        tell(job, "0 update %d", depth);
    assert_true(shows(job, "the fabric is down") && shows(job, "TT_DEPTH=64 replaces 63"));
    assert_int_equal(json_array_size(json_object_get(show_json(job), "events")), 32 + 1);
}

static void a_users_text_stays_text(void **state)
{
    (void)state;
    struct child *job = job_start();
    assert_contains(plugreg(0, "set all 'TT_LABEL=a\033[2J\"\xff'"), "a\\x1b[2J\"");
    assert_null(strchr(plugreg(0, "show all"), '\033'));
    assert_text(find(show_json(job), "parameters", "name", "TT_LABEL"), "value",
                "a\033[2J\"\xef\xbf\xbd");
    assert_null(strchr(plugreg(1, "swap all codec '/\033[2J'"), '\033'));
    assert_null(strchr(plugreg(2, "'\033[2J'"), '\033'));
    plugreg(1, "swap all codec /$(printf %%04000d 0)");
    assert_true(shows(job, "000...\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(ps_lists_those_that_answer),
        TEST(show_gives_what_serves_is_retired_and_is_kept),
        TEST(each_registry_has_its_own_records),
        TEST(show_gives_values_with_origins_and_reads_none),
        TEST(show_gives_vendors_and_fills_no_list),
        TEST(the_hosts_own_changes_and_failures_are_shown),
        TEST(a_watchs_failure_outlasts_many_changes),
        TEST(a_users_text_stays_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
