/* A settings file that cannot be read just now is not taken for one that sets nothing. */
#include "tests/support/shortage.h"
#include "tests/params/scenarios.h"

static void attach_without_descriptors(const char *settings)
{
    conf(settings);
    run_short_of_descriptors(0);
    assert_fails(plugreg_params_attach(registry, &t_params, &last_why), PLUGREG_SYSTEM,
                 "Too many open files");
}

static void the_read_of_a_variable_fails_and_the_next_finds_it(void)
{
    attach_without_descriptors("T_PLUGIN=chosen\nT_NUMBER=7\n");
    const char *const expected[][2] = {{"T_PLUGIN", "chosen"}, {"T_NUMBER", "7"}};
    struct plugreg_setting *setting;
    for (size_t i = 0; i < COUNT(expected); i++)
        assert_fails(plugreg_variable_read(registry, expected[i][0], &setting, &last_why),
                     PLUGREG_SYSTEM, "Too many open files");
    assert_ok(plugreg_variable_read(registry, "UNDER_NO_PREFIX", &setting, &last_why));
    end_shortage();
    for (size_t i = 0; i < COUNT(expected); i++) {
        assert_ok(plugreg_variable_read(registry, expected[i][0], &setting, &last_why));
        assert_string_equal(setting->text, expected[i][1]);
        free(setting);
    }
}

static void a_slot_whose_variable_cannot_be_read_does_not_fall_back(void)
{
    static const int tables[2];
    struct plugreg_slot_spec spec = {
        .size = sizeof spec,
        .name = "net",
        .versions = (const struct plugreg_version[]){{"table_v1", 1}, {0}},
        .variable = "T_PLUGIN",
        .builtins =
            (const struct plugreg_builtin[]){{"fallback", &tables[0]}, {"chosen", &tables[1]}, {0}},
    };
    struct plugreg_slot *slot;
    assert_ok(plugreg_slot_create(registry, &spec, &slot, &last_why));
    attach_without_descriptors("T_PLUGIN=chosen\n");
    assert_fails(plugreg_slot_ensure(slot, &last_why), PLUGREG_SYSTEM, "T_PLUGIN");
    end_shortage();
    assert_ok(plugreg_slot_ensure(slot, &last_why));
    struct plugreg_guard guard = plugreg_read_begin();
    assert_ptr_equal(plugreg_slot_table(slot, guard), &tables[1]);
    plugreg_read_end(guard);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(the_read_of_a_variable_fails_and_the_next_finds_it),
        SCENARIO(a_slot_whose_variable_cannot_be_read_does_not_fall_back),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}
