/* The stamp that lets an agreement reuse its fingerprint. */
#include "tests/params/scenarios.h"

#include <plugreg/adapter.h>

static uint64_t last;

/* As an agreement does, it looks at the unread parameters; that alone must change nothing. */
static void assert_changed(void)
{
    assert_int_not_equal(plugreg_stamp(registry), last);
    assert_ok(plugreg_params_check(registry, &last_why));
    last = plugreg_stamp(registry);
    assert_ok(plugreg_params_check(registry, &last_why));
    assert_int_not_equal(last, 0);
    assert_int_equal(plugreg_stamp(registry), last);
}

static void each_change_of_a_value_or_a_plugin_changes_the_stamp(void)
{
    conf("");
    attach();
    assert_changed();
    assert_updates("T_NUMBER", "9");
    assert_changed();
    assert_ok(plugreg_param_set_default(&t_count_param, "5", &last_why));
    assert_changed();
    conf("T_COUNT=6\n");
    assert_ok(plugreg_params_reload(registry, &last_why));
    assert_changed();
    struct plugreg_slot *slot = serve(PLUGIN("params_v1"));
    assert_changed();
    plugreg_slot_unload(slot);
    assert_changed();
    assert_ok(plugreg_params_detach(registry, &t_params));
    assert_changed();
}

static void the_environment_counts_by_its_content_until_the_set_is_frozen(void)
{
    static char entry[] = "T_COUNT=5";
    attach();
    assert_changed();
    putenv(entry);
    assert_changed();
    entry[strlen(entry) - 1] = '6';
    assert_changed();
    put("HOME", scratch("home"));
    assert_changed();
    assert_ok(plugreg_params_freeze(&t_params, &last_why));
    assert_changed();
    unsetenv("T_COUNT");
    assert_int_equal(plugreg_stamp(registry), last);
}

static const char *nothing(void *user, const char *name)
{
    (void)user, (void)name;
    return NULL;
}

static void there_is_none_while_a_callback_may_give_new_values(void)
{
    struct plugreg_sources sources = {.size = sizeof sources, .environment = nothing};
    attach();
    assert_ok(plugreg_params_set_sources(&t_params, &sources, &last_why));
    assert_int_equal(plugreg_stamp(registry), 0);
    assert_ok(plugreg_params_freeze(&t_params, &last_why));
    assert_changed();
}

static void add_to_digest(void *digest, const struct plugreg_param_info *info)
{
    uint64_t *sum = digest;
    for (const char *text = format_text("%s=%s;", info->name, info->text ? info->text : ""); *text;)
        *sum = *sum * 1000003 + (unsigned char)*text++;
}

static uint64_t look_afresh(void)
{
    uint64_t digest = 0;
    plugreg_params_check(registry, NULL);
    plugreg_params_visit(registry, add_to_digest, &digest);
    return digest;
}

/* Some are refused, which must be right too. */
static void change_something(unsigned *seed, struct plugreg_params *other,
                             struct plugreg_param *others_param)
{
    static const char *const names[] = {"T_NUMBER", "T_KEY_SIZE", "T_BUFFER_BYTES", "T_V_RINGS"};
    const char *name = names[rand_r(seed) % (int)COUNT(names)];
    const char *text = format_text("%d", 1 + rand_r(seed) % 2);
    struct plugreg_params *set = rand_r(seed) % 2 ? other : &t_params;
    switch (rand_r(seed) % 12) {
    case 0:
        put(name, text);
        break;
    case 1:
    case 2:
        unsetenv(name);
        break;
    case 3:
        write_text(scratch(text), format_text("%s=%d\n", name, rand_r(seed) % 9));
        break;
    case 4:
        put(set == other ? "T_V_CONF_FILE" : "T_CONF_FILE", scratch(text));
        break;
    case 5:
        plugreg_params_reload(registry, NULL);
        break;
    case 6:
        plugreg_param_update(registry, name, rand_r(seed) % 2 ? text : NULL, NULL);
        break;
    case 7:
        plugreg_params_detach(registry, set);
        break;
    case 8:
    case 9:
        plugreg_params_attach(registry, set, NULL);
        break;
    case 10:
        plugreg_param_set_default(others_param, text, NULL);
        break;
    default:
        if (rand_r(seed) % 20 == 0)
            plugreg_param_value(others_param);
        if (rand_r(seed) % 100 == 0)
            plugreg_params_freeze(set, NULL);
    }
}

static void a_stamp_that_was_seen_before_means_the_same_values(void)
{
    static struct memo {
        uint64_t stamp, digest;
    } memos[256];
    const struct plugreg_param_spec spec = {"RINGS", PLUGREG_TYPE_INT, "1", "Fixed.", NULL};
    struct plugreg_params *other;
    struct plugreg_param *param;
    assert_ok(plugreg_params_create("v", "T_V_", NULL, &spec, 1, &other, &param, &last_why));
    unsigned seed = 1, recalled = 0;
    for (int step = 0; step < 2000; step++) {
        do
            change_something(&seed, other, param);
        while (rand_r(&seed) % 2);
        uint64_t stamp = plugreg_stamp(registry), digest = look_afresh();
        struct memo *memo = &memos[stamp % COUNT(memos)];
        if (memo->stamp == stamp)
            assert_int_equal(digest, memo->digest);
        recalled += memo->stamp == stamp;
        if (plugreg_stamp(registry) == stamp)
            *memo = (struct memo){stamp, digest};
    }
    assert_in_range(recalled, 100, 1900);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(each_change_of_a_value_or_a_plugin_changes_the_stamp),
        SCENARIO(the_environment_counts_by_its_content_until_the_set_is_frozen),
        SCENARIO(there_is_none_while_a_callback_may_give_new_values),
        SCENARIO(a_stamp_that_was_seen_before_means_the_same_values),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}
