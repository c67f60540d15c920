/* Sets in libraries that come and go: opened by hand, and as a slot's plugins. */
#include "tests/params/sample.h"

#include <dlfcn.h>

struct versioned {
    int64_t (*depth)(void), (*depth_in_cxx)(void);
    const char *(*name)(void);
};

static const struct plugreg_symbol symbols[] = {
    PLUGREG_SYMBOL(struct versioned, depth, "versioned_depth"),
    PLUGREG_SYMBOL(struct versioned, depth_in_cxx, "versioned_depth_in_cxx"),
    PLUGREG_SYMBOL(struct versioned, name, "versioned_name"),
    PLUGREG_SYMBOLS_END,
};

static int64_t depth_at_init;

static enum plugreg_status init(void *user, const struct plugreg_plugin *plugin, void **context,
                                char **why)
{
    (void)user, (void)context;
    depth_at_init = ((const struct versioned *)plugreg_plugin_table(plugin))->depth();
    return depth_at_init == 13 ? plugreg_fail(why, PLUGREG_REFUSED, "unlucky") : PLUGREG_OK;
}

static struct plugreg_slot *make_slot(const char *name, bool live)
{
    struct plugreg_slot_spec spec = {.size = sizeof spec,
                                     .name = name,
                                     .symbols = symbols,
                                     .table_size = sizeof(struct versioned),
                                     .variable = "T_PLUGIN",
                                     .init = init,
                                     .live = live,
                                     .quiet = true};
    struct plugreg_slot *slot;
    assert_ok(plugreg_slot_create(registry, &spec, &slot, &last_why));
    return slot;
}

static const struct versioned *table_of(const struct plugreg_plugin *plugin)
{
    return plugreg_plugin_table(plugin);
}

static void note_name(void *user, const struct plugreg_param_info *info)
{
    const char **all = user;
    *all = format_text("%s%s ", *all, info->name);
}

static void a_library_that_hides_and_drops_all_it_can_shows_its_sets(void **state)
{
    (void)state;
    struct plugreg_library *library;
    assert_ok(plugreg_library_open(PLUGIN("params_v2"), 0, &library, &last_why));
    assert_null(plugreg_library_symbol(library, "v_params"));
    assert_ok(plugreg_params_attach_library(registry, library, &last_why));
    const char *all = "";
    plugreg_params_visit(registry, note_name, &all);
    assert_contains(all, "T_V_DEPTH T_V_MODE T_V_NAME T_V_UNREAD ");
    assert_contains(all, "T_SECOND_GAIN ");
    assert_null(strstr(all, "T_NUMBER"));

    plugreg_library_close(library);
    assert_int_equal(count_mappings("libparams_v2"), 0);
    assert_string_equal(text_of("T_V_DEPTH"), "(absent)");
    assert_fails(plugreg_param_update(registry, "T_V_DEPTH", "1", &last_why), PLUGREG_NOT_FOUND,
                 "");
}

static void an_update_survives_a_swap_and_comes_before_init(void **state)
{
    (void)state;
    struct plugreg_slot *slot = make_slot("net", true);
    assert_ok(plugreg_slot_load(slot, PLUGIN("params_v1"), &last_why));
    assert_ok(plugreg_param_update(registry, "T_V_DEPTH", "30", &last_why));
    assert_ok(plugreg_param_update(registry, "T_V_NAME", "mine", &last_why));
    struct plugreg_plugin *old = plugreg_slot_pin(slot);
    assert_ok(plugreg_slot_load(slot, PLUGIN("params_v2"), &last_why));
    struct plugreg_plugin *new = plugreg_slot_pin(slot);
    assert_int_equal(depth_at_init, 30);
    assert_string_equal(table_of(new)->name(), "mine");

    assert_ok(plugreg_param_reset(registry, "T_V_DEPTH", &last_why));
    assert_int_equal(table_of(new)->depth(), 2);
    assert_int_equal(table_of(new)->depth_in_cxx(), 2);
    assert_int_equal(table_of(old)->depth_in_cxx(), 1);
    assert_string_equal(table_of(old)->name(), "mine");
    plugreg_plugin_unpin(old);
    plugreg_plugin_unpin(new);
    plugreg_slot_unload(slot);
    assert_string_equal(text_of("T_V_DEPTH"), "(absent)");
}

static void two_versions_keep_their_own_values_and_share_updates(void **state)
{
    (void)state;
    struct plugreg_slot *first = make_slot("first", false), *second = make_slot("second", false);
    assert_ok(plugreg_slot_load(first, PLUGIN("params_v1"), &last_why));
    assert_ok(plugreg_slot_load(second, PLUGIN("params_v2"), &last_why));
    struct plugreg_plugin *one = plugreg_slot_pin(first), *two = plugreg_slot_pin(second);
    assert_int_equal(table_of(one)->depth() * 10 + table_of(two)->depth(), 12);
    assert_string_equal(text_of("T_V_DEPTH"), "2");
    assert_fails(plugreg_param_update(registry, "T_V_DEPTH", "60", &last_why), PLUGREG_BAD_VALUE,
                 "0..50");
    assert_int_equal(table_of(one)->depth(), 1);
    assert_ok(plugreg_param_update(registry, "T_V_DEPTH", "5", &last_why));
    assert_int_equal(table_of(one)->depth() * 10 + table_of(two)->depth(), 55);
    plugreg_plugin_unpin(one);
    plugreg_plugin_unpin(two);

    assert_ok(plugreg_slot_close(second, 30000, &last_why));
    assert_ok(plugreg_param_update(registry, "T_V_DEPTH", "60", &last_why));
    assert_ok(plugreg_slot_load(second, PLUGIN("params_v2"), &last_why));
    assert_int_equal(depth_at_init, 2);
    assert_contains(log_take(), "update: T_V_DEPTH=60 is outside 0..50; using 2");
}

static void a_shared_image_stays_attached_until_its_last_slot_lets_go(void **state)
{
    (void)state;
    struct plugreg_slot *first = make_slot("first", false), *second = make_slot("second", false);
    assert_ok(plugreg_slot_load(first, PLUGIN("params_v1"), &last_why));
    assert_ok(plugreg_slot_load(second, PLUGIN("params_v1"), &last_why));
    struct plugreg_plugin *pinned = plugreg_slot_pin(second);
    plugreg_slot_unload(first);
    assert_ok(plugreg_param_update(registry, "T_V_DEPTH", "7", &last_why));
    plugreg_slot_unload(second);
    assert_string_equal(text_of("T_V_DEPTH"), "(absent)");
    assert_ok(plugreg_slot_load(second, PLUGIN("params_v1"), &last_why));
    assert_string_equal(text_of("T_V_DEPTH"), "7");
    plugreg_plugin_unpin(pinned);
}

static void a_plugin_that_fails_or_is_discarded_leaves_no_names(void **state)
{
    (void)state;
    struct plugreg_slot *slot = make_slot("net", true);
    struct plugreg_plugin *prepared;
    assert_ok(plugreg_slot_prepare(slot, PLUGIN("params_v1"), &prepared, &last_why));
    plugreg_slot_discard(prepared);
    assert_string_equal(text_of("T_V_DEPTH"), "(absent)");
    put("T_V_DEPTH", "13");
    assert_fails(plugreg_slot_load(slot, PLUGIN("params_v1"), &last_why), PLUGREG_INIT_FAILED,
                 "unlucky");
    assert_string_equal(text_of("T_V_DEPTH"), "(absent)");
}

static void a_settings_file_can_name_a_plugin(void **state)
{
    (void)state;
    struct plugreg_slot *slot = make_slot("net", true);
    conf("T_PLUGIN=" PLUGIN("params_v2") "\n");
    attach();
    assert_ok(plugreg_slot_ensure(slot, &last_why));
    assert_int_equal(depth_at_init, 2);
    conf("\nT_PLUGIN=/no/such.so\n");
    assert_ok(plugreg_params_reload(registry, &last_why));
    assert_fails(plugreg_slot_load(slot, NULL, &last_why), PLUGREG_NOT_FOUND, "t.conf:2");
    conf("T_PLUGIN=$HOME/a.so\n");
    assert_ok(plugreg_params_reload(registry, &last_why));
    assert_fails(plugreg_slot_load(slot, NULL, &last_why), PLUGREG_BAD_VALUE, "needs a shell");
}

static void an_init_sees_what_the_update_that_chose_its_plugin_sets_of_its_own(void **state)
{
    (void)state;
    struct plugreg_slot *slot = make_slot("net", true);
    assert_ok(plugreg_slot_load(slot, PLUGIN("params_v1"), &last_why));
    struct plugreg_assignment both[] = {{"T_V_DEPTH", "13"}, {"T_PLUGIN", PLUGIN("params_v2")}};
    assert_fails(plugreg_params_update(registry, both, 2, &last_why), PLUGREG_INIT_FAILED,
                 "unlucky");
    assert_string_equal(text_of("T_V_DEPTH"), "1");
    assert_ok(plugreg_slot_load(slot, PLUGIN("params_v1"), &last_why));
    assert_int_equal(depth_at_init, 1);
    both[0].text = "30";
    assert_ok(plugreg_params_update(registry, both, 2, &last_why));
    assert_int_equal(depth_at_init, 30);
    assert_string_equal(text_of("T_V_DEPTH"), "30");
    both[0].text = NULL;
    both[1].text = PLUGIN("params_v1");
    assert_ok(plugreg_params_update(registry, both, 2, &last_why));
    assert_int_equal(depth_at_init, 1);
}

static void load_read_and_unload(int rounds)
{
    for (int i = 0; i < rounds; i++) {
        void *handle = dlopen(i % 3 ? PLUGIN("params_v1") : PLUGIN("params_v2"), RTLD_NOW);
        assert_non_null(handle);
        const char *(*name)(void);
        *(void **)&name = dlsym(handle, "versioned_name");
        assert_string_equal(name(), "a|b");
        dlclose(handle);
    }
    assert_ok(plugreg_drain(registry, 30000, &last_why));
}

static void unloaded_sets_do_not_pile_up(void **state)
{
    (void)state;
    load_read_and_unload(30);
    size_t before = count_heap_bytes();
    load_read_and_unload(300);
    /* One set takes over 2 KiB. Under a sanitizer both figures are 0, and its leak check speaks. */
    assert_in_range(count_heap_bytes(), 0, before + (64 << 10));
}

static void look_up_and_update(void *user, size_t number)
{
    while (!__atomic_load_n((bool *)user, __ATOMIC_RELAXED)) {
        struct plugreg_guard guard = plugreg_read_begin();
        const struct plugreg_param_info *info = plugreg_param_find(registry, "T_V_DEPTH", guard);
        if (info && strcmp(info->help, "Live") != 0)
            abort();
        plugreg_read_end(guard);
        if (number)
            plugreg_param_update(registry, "T_V_DEPTH", number == 1 ? "3" : NULL, NULL);
    }
}

static void names_may_be_used_while_their_libraries_come_and_go(void **state)
{
    (void)state;
    struct plugreg_slot *slot = make_slot("net", true);
    bool stop = false;
    struct threads *threads = threads_start(3, look_up_and_update, &stop);
    for (int i = 0; i < 15; i++) {
        struct plugreg_library *library;
        assert_ok(plugreg_slot_load(slot, PLUGIN("params_v1"), &last_why));
        assert_ok(plugreg_library_open(PLUGIN("params_v2"), 0, &library, &last_why));
        assert_ok(plugreg_params_attach_library(registry, library, &last_why));
        plugreg_library_close(library);
    }
    __atomic_store_n(&stop, true, __ATOMIC_RELAXED);
    threads_join(threads);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(a_library_that_hides_and_drops_all_it_can_shows_its_sets),
        SAMPLE_TEST(an_update_survives_a_swap_and_comes_before_init),
        SAMPLE_TEST(two_versions_keep_their_own_values_and_share_updates),
        SAMPLE_TEST(a_shared_image_stays_attached_until_its_last_slot_lets_go),
        SAMPLE_TEST(a_plugin_that_fails_or_is_discarded_leaves_no_names),
        SAMPLE_TEST(a_settings_file_can_name_a_plugin),
        SAMPLE_TEST(an_init_sees_what_the_update_that_chose_its_plugin_sets_of_its_own),
        SAMPLE_TEST(unloaded_sets_do_not_pile_up),
        SAMPLE_TEST(names_may_be_used_while_their_libraries_come_and_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
