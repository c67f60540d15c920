/* Finding a slot's interface in a library. */
#include "tests/slots/fixture.h"

static const struct plugreg_version versions[] = {{"table_v3", 3}, {"table_v2", 2}, {0}};

int codec_encode(int value);
/* The plugins define it too. In a section of its own, AddressSanitizer accepts that. */
__attribute__((section("host_codec"))) const int codec_id = 7;

int codec_encode(int value)
{
    return value + codec_id;
}

static void functions_data_and_optional_symbols_are_bound(void **state)
{
    (void)state;
    struct plugreg_slot *slot = SLOT(.live = true);
    assert_null(plugreg_slot_pin(slot));
    assert_loads(slot, PLUGIN("codec-one"));
    struct plugreg_plugin *one = plugreg_slot_pin(slot);
    assert_loads(slot, PLUGIN("codec-two"));
    struct plugreg_plugin *two = plugreg_slot_pin(slot);

    const struct codec *first = plugreg_plugin_table(one), *second = plugreg_plugin_table(two);
    assert_int_equal(first->encode(10), 11);
    assert_int_equal(*second->id, 2);
    assert_non_null(first->flush);
    assert_null(second->flush);
    assert_ptr_equal(plugreg_plugin_symbol(one, "codec_id"), first->id);
    assert_null(plugreg_plugin_symbol(one, "absent"));
    assert_string_equal(plugreg_plugin_path(one), PLUGIN("codec-one"));
    assert_int_equal(strlen(plugreg_plugin_build_id(one)), 40);
    assert_string_not_equal(plugreg_plugin_build_id(one), plugreg_plugin_build_id(two));
    plugreg_plugin_unpin(one);
    plugreg_plugin_unpin(two);
}

static void every_missing_symbol_is_named(void **state)
{
    (void)state;
    struct plugreg_slot *slot = SLOT(.live = true);
    assert_loads(slot, PLUGIN("codec-one"));
    assert_fails(plugreg_slot_load(slot, PLUGIN("tables-1"), &last_why), PLUGREG_MISSING_SYMBOL,
                 "codec: " PLUGIN("tables-1") " was loaded, but lacks codec_encode, codec_id");
    assert_int_equal(serving(slot), 1);
}

static void a_dependencys_symbols_count_unless_the_spec_says_otherwise(void **state)
{
    (void)state;
    assert_loads(SLOT(.name = "any"), PLUGIN("codec-wrapper"));
    assert_fails(plugreg_slot_load(SLOT(.own_symbols = true), PLUGIN("codec-wrapper"), &last_why),
                 PLUGREG_MISSING_SYMBOL, "codec_encode");
}

static void the_host_program_can_be_the_plugin(void **state)
{
    (void)state;
    struct plugreg_slot *slot = SLOT(.live = true);
    assert_loads(slot, PLUGREG_HOST_PROGRAM);
    assert_int_equal(serving(slot), 7);
}

static enum plugreg_status adapt(void *refuse, int version, const void *exported, void *table,
                                 char **why)
{
    const struct {
        const char *name;
        int (*encode)(int);
    } *old = exported;
    if (refuse)
        return plugreg_fail(why, PLUGREG_REFUSED, "%s is version %d", old->name, version);
    ((struct codec *)table)->encode = old->encode;
    return PLUGREG_OK;
}

static void the_newest_version_is_published_as_the_plugin_has_it(void **state)
{
    (void)state;
    struct plugreg_slot *slot = SLOT(.versions = versions, .adapt = adapt);
    assert_loads(slot, PLUGIN("tables-23"));
    struct plugreg_plugin *plugin = plugreg_slot_pin(slot);
    assert_int_equal(plugreg_plugin_version(plugin), 3);
    assert_ptr_equal(plugreg_plugin_table(plugin), plugreg_plugin_symbol(plugin, "table_v3"));
    plugreg_plugin_unpin(plugin);
}

static void an_older_version_is_adapted_quietly(void **state)
{
    (void)state;
    struct plugreg_slot *slot = SLOT(.versions = versions, .adapt = adapt);
    assert_loads(slot, PLUGIN("tables-12"));
    struct plugreg_plugin *plugin = plugreg_slot_pin(slot);
    assert_int_equal(((const struct codec *)plugreg_plugin_table(plugin))->encode(21), 42);
    plugreg_plugin_unpin(plugin);
    assert_contains(listing(), "version 2");
    assert_string_equal(log_take(), "");
}

static void a_version_mismatch_names_both_sides(void **state)
{
    (void)state;
    struct plugreg_slot *slot = SLOT(.versions = versions, .adapt = adapt, .user = &slot);
    assert_fails(plugreg_slot_load(slot, PLUGIN("tables-1"), &last_why), PLUGREG_WRONG_VERSION,
                 PLUGIN("tables-1") " has no accepted version: found table_v1; wanted table_v3, "
                                    "table_v2");
    assert_fails(plugreg_slot_load(slot, PLUGIN("codec-one"), &last_why), PLUGREG_WRONG_VERSION,
                 "found none");
    assert_fails(plugreg_slot_load(slot, PLUGIN("tables-12"), &last_why), PLUGREG_WRONG_VERSION,
                 "could not be adapted: second is version 2");
}

static void a_spec_that_cannot_work_is_refused(void **state)
{
    (void)state;
    static const struct plugreg_symbol beyond[] = {{"x", 1, false}, {0}};
    static const struct plugreg_builtin hollow[] = {{"x", NULL}, {0}};
    static const struct plugreg_version none[] = {{0}};
    const struct {
        struct plugreg_slot_spec spec;
        const char *problem;
    } cases[] = {
        {{.name = "s"}, "either `symbols` or `versions`"},
        {{.name = "s", .symbols = beyond, .versions = versions}, "either"},
        {{.name = "s", .symbols = beyond}, "needs `table_size`"},
        {{.name = "s", .symbols = beyond, .table_size = sizeof(void *)}, "outside"},
        {{.name = "s", .symbols = beyond, .table_size = SIZE_MAX}, "limit"},
        {{.name = "s", .symbols = beyond, .adapt = adapt}, "`adapt` but no `versions`"},
        {{.name = "s", .versions = none}, "no version"},
        {{.name = "s", .versions = versions, .builtins = hollow}, "without a table"},
        {{.name = "", .versions = versions}, "needs a name"},
    };
    struct plugreg_slot *slot;
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct plugreg_slot_spec spec = cases[i].spec;
        assert_fails(plugreg_slot_create(registry, &spec, &slot, &last_why), PLUGREG_INVALID,
                     "size field");
        spec.size = sizeof spec;
        assert_fails(plugreg_slot_create(registry, &spec, &slot, &last_why), PLUGREG_INVALID,
                     cases[i].problem);
    }
}

static void a_spec_from_a_newer_header_works_unless_it_uses_new_fields(void **state)
{
    (void)state;
    struct {
        struct plugreg_slot_spec spec;
        size_t new_field;
    } newer = {codec_spec((struct plugreg_slot_spec){0}), 1};
    newer.spec.size = sizeof newer;
    struct plugreg_slot *slot;
    assert_fails(plugreg_slot_create(registry, &newer.spec, &slot, &last_why), PLUGREG_INVALID,
                 "a newer libplugreg");
    newer.new_field = 0;
    assert_ok(plugreg_slot_create(registry, &newer.spec, &slot, &last_why));
}

static void the_spec_is_copied(void **state)
{
    (void)state;
    char symbol[] = "codec_encode", candidate[] = PLUGIN("codec-two");
    struct plugreg_symbol symbols[] = {PLUGREG_SYMBOL(struct codec, encode, symbol), {0}};
    const char *candidates[] = {candidate, NULL};
    struct plugreg_slot *slot = SLOT(.symbols = symbols, .candidates = candidates);
    memset(symbol, 0, sizeof symbol);
    memset(candidate, 0, sizeof candidate);
    memset(symbols, 0, sizeof symbols);
    assert_loads(slot, NULL);
    assert_int_equal(serving(slot), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        registry_test(functions_data_and_optional_symbols_are_bound),
        registry_test(every_missing_symbol_is_named),
        registry_test(a_dependencys_symbols_count_unless_the_spec_says_otherwise),
        registry_test(the_host_program_can_be_the_plugin),
        registry_test(the_newest_version_is_published_as_the_plugin_has_it),
        registry_test(an_older_version_is_adapted_quietly),
        registry_test(a_version_mismatch_names_both_sides),
        registry_test(a_spec_that_cannot_work_is_refused),
        registry_test(a_spec_from_a_newer_header_works_unless_it_uses_new_fields),
        registry_test(the_spec_is_copied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
