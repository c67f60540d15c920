/* Which plugin a load picks, and what it says when that fails. */
#include "tests/slots/fixture.h"

#include <sys/stat.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static struct plugreg_slot *slot_with_variable(const char *value, bool live)
{
    setenv("CODEC_PLUGIN", value, 1);
    return SLOT(.name = format_text("codec[%.20s]", value), .variable = "CODEC_PLUGIN",
                .prefixes = LIST("libcodec-"), .candidates = LIST("one"),
                .builtins = codec_builtins, .live = live);
}

static const char *broken_file(void)
{
    const char *path = scratch("libbroken.so");
    write_text(path, "not a library, but long enough to have held the header of one, and more\n");
    return path;
}

static void a_short_name_finds_its_file_on_the_callers_runpath(void **state)
{
    (void)state;
    struct plugreg_slot *slot = SLOT(.prefixes = LIST("libother-", "libcodec-"), .live = true);
    assert_loads(slot, "two");
    assert_int_equal(serving(slot), 2);
    assert_loads(slot, "libcodec-one.so");
    assert_int_equal(serving(slot), 1);
    assert_string_equal(log_take(), "");
}

static void not_found_lists_every_name_tried(void **state)
{
    (void)state;
    struct plugreg_slot *slot = SLOT(.prefixes = LIST("libother-", "libcodec-"));
    assert_fails(plugreg_slot_load(slot, "fast", &last_why), PLUGREG_NOT_FOUND, "libother-fast.so");
    assert_contains(last_failure(), "libcodec-fast.so");
    assert_contains(last_failure(), "; fast ");
    assert_contains(log_take(), "error codec: libother-fast.so");

    const char *as_given[] = {"./fast", "libfast.so", "libfast.so.1"};
    for (size_t i = 0; i < COUNT(as_given); i++) {
        assert_fails(plugreg_slot_load(slot, as_given[i], &last_why), PLUGREG_NOT_FOUND,
                     as_given[i]);
        assert_null(strstr(last_failure(), "libcodec-"));
    }
}

static void long_names_are_not_cut(void **state)
{
    (void)state;
    const char *name = format_text("%0200d/%0200d/%0200d/libx.so", 1, 2, 3);
    assert_fails(plugreg_slot_load(SLOT(0), name, &last_why), PLUGREG_NOT_FOUND, name);
    struct plugreg_slot *slot =
        slot_with_variable(copy_over(PLUGIN("codec-two"), scratch(name)), true);
    assert_loads(slot, NULL);
    assert_contains(listing(), name);
}

static void the_variable_replaces_the_candidates(void **state)
{
    (void)state;
    const struct {
        const char *value;
        int id;
    } cases[] = {{"", 1},     {" , ", 1},  {"two", 2},  {" two ,one\r", 2},
                 {"none", 9}, {"NONE", 9}, {"Plain", 9}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct plugreg_slot *slot = slot_with_variable(cases[i].value, false);
        assert_loads(slot, NULL);
        assert_int_equal(serving(slot), cases[i].id);
    }
    assert_string_equal(log_take(), "");
}

static void a_named_failure_is_returned_even_though_a_fallback_serves(void **state)
{
    (void)state;
    struct plugreg_slot *slot = slot_with_variable("absent", false);
    assert_fails(plugreg_slot_ensure(slot, &last_why), PLUGREG_NOT_FOUND,
                 "CODEC_PLUGIN is set to \"absent\"");
    assert_contains(log_take(), "; using plain");
    assert_int_equal(serving(slot), 9);

    slot = slot_with_variable(format_text("%s,two", broken_file()), false);
    assert_fails(plugreg_slot_load(slot, NULL, &last_why), PLUGREG_NOT_ELF, "libbroken.so");
    assert_int_equal(serving(slot), 2);
}

static void a_fallback_never_displaces_a_working_plugin(void **state)
{
    (void)state;
    struct plugreg_slot *slot = slot_with_variable("absent,one", true);
    assert_loads(slot, "two");
    assert_fails(plugreg_slot_load(slot, NULL, &last_why), PLUGREG_NOT_FOUND, "absent");
    assert_fails(plugreg_slot_load(slot, "absent", &last_why), PLUGREG_NOT_FOUND, "absent");
    assert_int_equal(serving(slot), 2);

    slot = SLOT(.candidates = LIST(broken_file()), .builtins = codec_builtins, .live = true);
    assert_loads(slot, PLUGIN("codec-two"));
    assert_fails(plugreg_slot_load(slot, NULL, &last_why), PLUGREG_NOT_ELF, "libbroken.so");
    assert_int_equal(serving(slot), 2);
}

static void prepare_does_not_fall_back_past_a_named_plugin(void **state)
{
    (void)state;
    struct plugreg_plugin *plugin;
    assert_fails(plugreg_slot_prepare(slot_with_variable("absent", true), NULL, &plugin, &last_why),
                 PLUGREG_NOT_FOUND, "absent");
    assert_null(plugin);
}

static void an_absent_default_is_quiet_and_a_broken_one_is_not(void **state)
{
    (void)state;
    struct plugreg_slot *slot = SLOT(.candidates = LIST("libabsent.so", PLUGIN("codec-two")));
    assert_loads(slot, NULL);
    assert_int_equal(serving(slot), 2);
    assert_string_equal(log_take(), "");

    slot = SLOT(.name = "other", .candidates = LIST(broken_file()), .builtins = codec_builtins);
    assert_loads(slot, NULL);
    assert_int_equal(serving(slot), 9);
    assert_contains(log_take(), format_text("warning other: %s", broken_file()));
}

static void only_an_optional_slot_may_stay_empty(void **state)
{
    (void)state;
    const char *late = scratch("liblate.so");
    struct plugreg_slot *slot = SLOT(.candidates = LIST(late), .optional = true);
    assert_ok(plugreg_slot_ensure(slot, &last_why));
    assert_string_equal(log_take(), "");
    assert_fails(plugreg_slot_ensure(SLOT(.name = "b", .candidates = LIST(late)), &last_why),
                 PLUGREG_NOT_FOUND, late);
    assert_fails(plugreg_slot_ensure(SLOT(.name = "c"), &last_why), PLUGREG_NOT_FOUND,
                 "no default");

    /* First use searches once; a load searches again. */
    copy_over(PLUGIN("codec-one"), late);
    assert_ok(plugreg_slot_ensure(slot, &last_why));
    assert_int_equal(serving(slot), 0);
    assert_loads(slot, NULL);
    assert_int_equal(serving(slot), 1);
}

static void a_quiet_slot_leaves_reporting_to_its_caller(void **state)
{
    (void)state;
    assert_fails(plugreg_slot_load(SLOT(.quiet = true), "absent", &last_why), PLUGREG_NOT_FOUND,
                 "");
    assert_string_equal(log_take(), "");
}

static void an_endless_list_is_cut_short_with_a_message(void **state)
{
    (void)state;
    char list[2 * 2000 + 1] = "";
    for (size_t i = 0; i < 2000; i++)
        memcpy(list + 2 * i, "x,", 3);
    assert_fails(plugreg_slot_load(slot_with_variable(list, false), NULL, &last_why),
                 PLUGREG_NOT_FOUND, "no more than 1024 names are tried");
}

static void each_bad_file_has_its_status_and_leaves_the_plugin_serving(void **state)
{
    (void)state;
    size_t size;
    char *image = (char *)read_bytes(PLUGIN("codec-two"), &size);
    write_bytes(scratch("empty.so"), image, 0);
    write_bytes(scratch("half.so"), image, size / 2);
    image[18] ^= 0x55; /* e_machine */
    write_bytes(scratch("foreign.so"), image, size);
    assert_int_equal(mkfifo(scratch("fifo.so"), 0666), 0);
    assert_int_equal(mkdir(scratch("folder.so"), 0777), 0);
    const struct {
        const char *path;
        enum plugreg_status status;
    } cases[] = {
        {scratch("absent.so"), PLUGREG_NOT_FOUND},
        {scratch("empty.so"), PLUGREG_EMPTY_FILE},
        {scratch("half.so"), PLUGREG_TRUNCATED},
        {scratch("foreign.so"), PLUGREG_WRONG_ARCHITECTURE},
        {scratch("fifo.so"), PLUGREG_NOT_A_FILE},
        {scratch("folder.so"), PLUGREG_NOT_A_FILE},
        {broken_file(), PLUGREG_NOT_ELF},
    };
    struct plugreg_slot *live = SLOT(.live = true), *fixed = SLOT(.name = "fixed");
    assert_loads(live, PLUGIN("codec-one"));
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_fails(plugreg_slot_load(live, cases[i].path, &last_why), cases[i].status,
                     cases[i].path);
        assert_fails(plugreg_slot_load(fixed, cases[i].path, &last_why), cases[i].status,
                     cases[i].path);
        assert_int_equal(serving(live), 1);
    }
    assert_fails(plugreg_slot_load(live, "", &last_why), PLUGREG_INVALID, "name is empty");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        registry_test(a_short_name_finds_its_file_on_the_callers_runpath),
        registry_test(not_found_lists_every_name_tried),
        registry_test(long_names_are_not_cut),
        registry_test(the_variable_replaces_the_candidates),
        registry_test(a_named_failure_is_returned_even_though_a_fallback_serves),
        registry_test(a_fallback_never_displaces_a_working_plugin),
        registry_test(prepare_does_not_fall_back_past_a_named_plugin),
        registry_test(an_absent_default_is_quiet_and_a_broken_one_is_not),
        registry_test(only_an_optional_slot_may_stay_empty),
        registry_test(a_quiet_slot_leaves_reporting_to_its_caller),
        registry_test(an_endless_list_is_cut_short_with_a_message),
        registry_test(each_bad_file_has_its_status_and_leaves_the_plugin_serving),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
