/* Each public call names an argument that it cannot use, or ignores it, and changes nothing. */
#include "tests/slots/fixture.h"

PLUGREG_PARAMS(a, "ARGUMENTS_");
PLUGREG_PARAM_LIST(a, hca, "HCA", NULL, "");
PLUGREG_PARAMS(unused, "UNUSED_");

#define assert_wants_more(function, ...) \
    assert_fails(function(__VA_ARGS__, &last_why), PLUGREG_INVALID, "a required argument is NULL")

static void count_info(void *count, const struct plugreg_param_info *info)
{
    (void)info;
    ++*(int *)count;
}

static void count_setting(void *count, const struct plugreg_setting *setting)
{
    (void)setting;
    ++*(int *)count;
}

static void count_unknown(void *count, const struct plugreg_setting *setting, const char *meant)
{
    (void)meant;
    count_setting(count, setting);
}

static void count_change(void *count, const struct plugreg_param_info *before,
                         const struct plugreg_param_info *after)
{
    (void)before;
    count_info(count, after);
}

static void registry_calls_check_their_arguments(void **state)
{
    (void)state;
    const struct plugreg_item *items;
    assert_wants_more(plugreg_create, NULL, NULL);
    assert_wants_more(plugreg_drain, NULL, 0);
    assert_wants_more(plugreg_list, NULL, &items);
    assert_wants_more(plugreg_list, registry, NULL);

    struct plugreg *other = registry;
    assert_fails(plugreg_create(&(struct plugreg_options){.size = SIZE_MAX}, &other, &last_why),
                 PLUGREG_INVALID, "set it to sizeof the struct");
    assert_null(other);
}

static void unknown_statuses_and_levels_are_harmless(void **state)
{
    (void)state;
    assert_string_equal(plugreg_status_name((enum plugreg_status)1000), "PLUGREG_UNKNOWN");
    assert_string_equal(plugreg_status_text((enum plugreg_status)1000), "an unknown status");
    log_take();
    plugreg_log(registry, PLUGREG_LOG_DEFAULT, "name", "no level");
    plugreg_log(registry, PLUGREG_LOG_DEBUG + 1, "name", "no level");
    assert_string_equal(log_take(), "");
}

static void library_calls_check_their_arguments(void **state)
{
    (void)state;
    struct plugreg_library *library;
    char *text = NULL;
    assert_wants_more(plugreg_library_open, PLUGIN("codec-one"), 0, NULL);
    assert_ok(plugreg_library_open(PLUGIN("codec-one"), 0, &library, &last_why));
    assert_wants_more(plugreg_library_locate_from, NULL, NULL, &text);
    assert_wants_more(plugreg_library_locate_from, NULL, "libc.so.6", NULL);
    assert_fails(plugreg_library_locate_from(NULL, "", &text, &last_why), PLUGREG_INVALID,
                 "needs a name");
    assert_wants_more(plugreg_library_identify, NULL, &text);
    assert_wants_more(plugreg_library_identify, library, NULL);
    assert_null(text);
    assert_null(plugreg_library_symbol(NULL, "codec_id"));
    assert_null(plugreg_library_symbol(library, NULL));

    struct plugreg_slot *slot = SLOT(.live = false);
    struct plugreg_plugin *plugin;
    assert_wants_more(plugreg_slot_prepare_library, NULL, library, NULL, &plugin);
    assert_wants_more(plugreg_slot_prepare_library, slot, NULL, NULL, &plugin);
    assert_wants_more(plugreg_slot_prepare_library, slot, library, NULL, NULL);
    assert_wants_more(plugreg_params_attach_library, NULL, library);
    assert_wants_more(plugreg_params_attach_library, registry, NULL);
    plugreg_library_close(library);
    assert_int_equal(count_mappings("libcodec-one"), 0);
}

static void slot_calls_check_their_arguments(void **state)
{
    (void)state;
    struct plugreg_slot_spec spec = codec_spec((struct plugreg_slot_spec){0});
    struct plugreg_slot *slot;
    struct plugreg_plugin *plugin;
    assert_wants_more(plugreg_slot_create, NULL, &spec, &slot);
    assert_wants_more(plugreg_slot_create, registry, NULL, &slot);
    assert_wants_more(plugreg_slot_create, registry, &spec, NULL);

    slot = SLOT(.live = true, .builtins = codec_builtins);
    assert_loads(slot, "plain");
    assert_wants_more(plugreg_slot_load, NULL, "plain");
    assert_wants_more(plugreg_slot_ensure, NULL);
    assert_wants_more(plugreg_slot_prepare, NULL, "plain", &plugin);
    assert_wants_more(plugreg_slot_prepare, slot, "plain", NULL);
    assert_wants_more(plugreg_slot_close, NULL, 0);
    assert_wants_more(plugreg_slot_watch, NULL);
    assert_ok(plugreg_slot_commit(slot, NULL, &last_why));
    assert_null(plugreg_slot_find(NULL, "codec"));
    assert_null(plugreg_slot_hold(NULL));
    plugreg_slot_unwatch(NULL);
    plugreg_slot_unload(NULL);
    plugreg_slot_remove(NULL);
    assert_int_equal(serving(slot), 9);
}

static void slot_specs_must_fit_their_table(void **state)
{
    (void)state;
    struct plugreg_slot *slot;
    struct plugreg_slot_spec spec = codec_spec((struct plugreg_slot_spec){0});
    spec.symbols = (const struct plugreg_symbol[]){{"far", 4096, false}, PLUGREG_SYMBOLS_END};
    assert_fails(plugreg_slot_create(registry, &spec, &slot, &last_why), PLUGREG_INVALID,
                 "lies outside `table_size`");
}

static void vendor_calls_check_their_arguments(void **state)
{
    (void)state;
    struct plugreg_vendors_spec spec = {.name = "list"};
    struct plugreg_vendors *list;
    assert_wants_more(plugreg_vendors_create, NULL, &spec, &list);
    assert_wants_more(plugreg_vendors_create, registry, NULL, &list);
    assert_wants_more(plugreg_vendors_create, registry, &spec, NULL);
    assert_fails(plugreg_vendors_create(registry, &spec, &list, &last_why), PLUGREG_INVALID,
                 "size field is 0");
    spec.size = sizeof spec;
    spec.sources = (const struct plugreg_vendor_source[]){{PLUGREG_VENDOR_NAMES + 1, "", ""}, {0}};
    assert_fails(plugreg_vendors_create(registry, &spec, &list, &last_why), PLUGREG_INVALID,
                 "source 0 is of no known kind");

    spec.sources = NULL;
    assert_ok(plugreg_vendors_create(registry, &spec, &list, &last_why));
    assert_wants_more(plugreg_vendors_ensure, NULL);
    assert_wants_more(plugreg_vendors_add, NULL, "name");
    assert_wants_more(plugreg_vendors_add, list, NULL);
    assert_wants_more(plugreg_vendors_remove, NULL, "name");
    assert_wants_more(plugreg_vendors_remove, list, NULL);
    assert_wants_more(plugreg_admission_yield, NULL, "name", NULL);
    plugreg_admission_skip(NULL, PLUGREG_REFUSED, "reason");
    assert_int_equal(plugreg_vendors_serial(list), 0);

    struct plugreg_guard guard = plugreg_read_begin();
    assert_null(plugreg_vendor_find(plugreg_vendors_read(list, guard), NULL));
    plugreg_read_end(guard);
}

static void set_calls_check_their_arguments(void **state)
{
    (void)state;
    int calls = 0;
    assert_wants_more(plugreg_params_attach, NULL, &a_params);
    assert_wants_more(plugreg_params_attach, registry, NULL);
    assert_wants_more(plugreg_params_check, NULL);
    assert_wants_more(plugreg_params_freeze, NULL);
    assert_wants_more(plugreg_params_reload, NULL);
    assert_wants_more(plugreg_params_watch, NULL);
    assert_wants_more(plugreg_params_set_sources, NULL, NULL);
    assert_fails(plugreg_params_set_sources(&a_params, &(struct plugreg_sources){0}, &last_why),
                 PLUGREG_INVALID, "size field is 0");
    assert_wants_more(plugreg_params_listen, NULL, count_change, &calls);
    assert_wants_more(plugreg_params_listen, &a_params, NULL, NULL);
    assert_wants_more(plugreg_params_visit_set, NULL, count_info, &calls);
    assert_wants_more(plugreg_params_visit_set, &a_params, NULL, NULL);
    assert_wants_more(plugreg_params_visit_foreign, NULL, count_setting, &calls);
    assert_wants_more(plugreg_params_visit_foreign, &a_params, NULL, NULL);

    assert_ok(plugreg_params_attach(registry, &a_params, &last_why));
    plugreg_params_visit(NULL, count_info, &calls);
    plugreg_params_visit(registry, NULL, NULL);
    plugreg_params_visit_owned(NULL, NULL, count_info, &calls);
    plugreg_params_visit_owned(registry, NULL, NULL, NULL);
    plugreg_params_visit_unknown(NULL, count_unknown, &calls);
    plugreg_params_visit_unknown(registry, NULL, NULL);
    plugreg_params_unlisten(NULL, count_change, &calls);
    plugreg_params_unwatch(NULL);
    plugreg_params_detach(NULL, &a_params);
    plugreg_params_detach(registry, NULL);
    plugreg_params_detach(registry, &unused_params);
    assert_int_equal(calls, 0);
    plugreg_params_visit(registry, count_info, &calls);
    assert_int_equal(calls, 1);
}

static void parameter_calls_check_their_arguments(void **state)
{
    (void)state;
    struct plugreg_setting *setting;
    struct plugreg_scope *scope;
    bool chosen;
    assert_wants_more(plugreg_param_set_default, NULL, "1");
    assert_wants_more(plugreg_param_update, NULL, "ARGUMENTS_HCA", "a");
    assert_wants_more(plugreg_params_update, registry, NULL, 1);
    assert_wants_more(plugreg_params_prepare, registry, NULL, 0, NULL);
    assert_wants_more(plugreg_params_commit, NULL);
    assert_wants_more(plugreg_variable_read, registry, NULL, &setting);
    assert_wants_more(plugreg_variable_read, registry, "HOME", NULL);
    assert_wants_more(plugreg_scope_create, NULL, NULL, 0, &scope);
    assert_wants_more(plugreg_scope_create, &a_params, NULL, 0, NULL);
    assert_wants_more(plugreg_scope_create, &a_params, NULL, 1, &scope);
    assert_wants_more(plugreg_param_select, NULL, NULL, NULL, 0, NULL);
    assert_wants_more(plugreg_param_select, &a_hca_param, NULL, NULL, 1, &chosen);
    assert_wants_more(plugreg_param_select, &a_hca_param, NULL, (const char *[]){"a"}, 1, NULL);
    assert_false(plugreg_param_is_set(NULL));

    struct plugreg_guard guard = plugreg_read_begin();
    assert_null(plugreg_param_find(NULL, "ARGUMENTS_HCA", guard));
    assert_null(plugreg_scope_view(NULL, guard));
    plugreg_read_end(guard);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        registry_test(registry_calls_check_their_arguments),
        registry_test(unknown_statuses_and_levels_are_harmless),
        registry_test(library_calls_check_their_arguments),
        registry_test(slot_calls_check_their_arguments),
        registry_test(slot_specs_must_fit_their_table),
        registry_test(vendor_calls_check_their_arguments),
        registry_test(set_calls_check_their_arguments),
        registry_test(parameter_calls_check_their_arguments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
