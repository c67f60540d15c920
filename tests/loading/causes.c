/* A failure names the file or the symbol that is at fault. */
#include "tests/loading/loading.h"
#include "tests/support/scenario.h"

#include <plugreg/plugreg.h>

#include <unistd.h>

void scenario_set_up(void)
{
    assert_int_equal(chdir(scratch(format_text("%d/.", getpid()))), 0);
    struct plugreg_logger logger = log_capture(PLUGREG_LOG_WARNING);
    plugreg_set_process_logger(&logger);
}

static const char *without_its_function(const char *path)
{
    return replace_text(path, "middle_value", "muddle_value");
}

static void an_undefined_symbol_names_the_files_that_were_taken(void)
{
    struct chain chain = make_chain(BUILT("middle"), BUILT("base_2"));
    without_its_function(chain.middle);
    assert_refused(chain.top, PLUGREG_UNDEFINED_SYMBOL, "; the loader took ");
    assert_contains(last_failure(), chain.middle);
}

/* A second version of the whole chain, whose libraries have the first one's sonames. */
static struct chain upgrade(struct chain chain)
{
    const char *folder = format_text("%s new", chain.folder);
    assert_int_equal(run_command("cp -r '%s' '%s'", chain.folder, folder).status, 0);
    chain.top = format_text("%s/libtop.so", folder);
    chain.middle = format_text("%s/%s", folder, chain.middle_name);
    return chain;
}

static void a_dependency_that_an_older_version_left_loaded_is_named(void)
{
    struct chain old = make_chain(BUILT("middle"), BUILT("base_2")), new = upgrade(old);
    without_its_function(old.middle);
    plugreg_library_close(open_ok(old.top, PLUGREG_LIBRARY_LAZY | COPY));
    assert_refused(new.top, PLUGREG_UNDEFINED_SYMBOL,
                   format_text("%s has it, but the loader took %s; that one is loaded already (it "
                               "is a dependency of %s)",
                               new.middle, old.middle, old.top));
}

static void a_new_version_that_gets_the_old_dependency_is_warned_of(void)
{
    for (int has_build_id = 0; has_build_id < 2; has_build_id++) {
        struct chain old = make_chain(BUILT("middle"), BUILT("base_2")), new = upgrade(old);
        edit_headers(new.middle, remove_notes_and_sections);
        if (!has_build_id)
            edit_headers(old.middle, remove_notes_and_sections);
        for (int i = 0; i < 2; i++)
            assert_int_equal(call_once(old.top, TIDY_COPY, "top_value"), 117);
        assert_string_equal(log_take(), "");
        assert_int_equal(call_once(new.top, COPY, "top_value"), 117);
        assert_contains(
            log_take(),
            format_text("%s will not run with %s, but with the build that is loaded from %s",
                        new.top, new.middle, old.middle));
    }
}

static void a_call_from_cpp_without_extern_c_is_named(void)
{
    assert_refused(BUILT("mangled_call"), PLUGREG_UNDEFINED_SYMBOL,
                   "has base_value, but the C++ name");
}

static const char *failure_of(struct plugreg_slot_spec spec, const char *path,
                              enum plugreg_status status)
{
    struct plugreg *registry;
    struct plugreg_slot *slot;
    spec.size = sizeof spec;
    spec.name = "net";
    spec.table_size = sizeof(void *);
    assert_ok(plugreg_create(NULL, &registry, &last_why));
    assert_ok(plugreg_slot_create(registry, &spec, &slot, &last_why));
    assert_fails(plugreg_slot_load(slot, path, &last_why), status, path);
    const char *failure = last_failure();
    assert_ok(plugreg_destroy(registry));
    return failure;
}

static void an_export_with_a_mangled_name_is_named(void)
{
    struct plugreg_slot_spec spec = {.symbols = (struct plugreg_symbol[]){{.name = "value"}, {0}}};
    assert_contains(failure_of(spec, BUILT("mangled"), PLUGREG_MISSING_SYMBOL),
                    "it has _Z5valuev,");
    assert_null(strstr(failure_of(spec, BUILT("base_1"), PLUGREG_MISSING_SYMBOL), "C++"));
    spec.symbols = (struct plugreg_symbol[]){{.name = "vendor"}, {.name = "valu"}, {0}};
    assert_null(strstr(failure_of(spec, BUILT("mangled"), PLUGREG_MISSING_SYMBOL), "C++"));
    spec = (struct plugreg_slot_spec){
        .versions = (struct plugreg_version[]){{"table_v3", 3}, {"table_v2", 2}, {0}}};
    assert_contains(failure_of(spec, BUILT("mangled"), PLUGREG_WRONG_VERSION),
                    "it has _ZN6vendor8table_v2Ev,");
}

static void a_folder_of_dependencies_may_arrive_after_its_plugin(void)
{
    struct chain chain = make_chain(BUILT("middle"), BUILT("base_2"));
    const char *folder = format_text("%s/deps", chain.folder);
    assert_int_equal(rename(folder, "aside"), 0);
    struct plugreg_library *library;
    assert_fails(plugreg_library_open(chain.middle, COPY, &library, &last_why),
                 PLUGREG_MISSING_DEPENDENCY, "was not");
    assert_int_equal(rename("aside", folder), 0);
    assert_int_equal(call_once(chain.middle, COPY, "middle_value"), 17);

    /* In place that cannot be helped, as for dlopen. */
    chain = make_chain(BUILT("middle"), BUILT("base_2"));
    folder = format_text("%s/deps", chain.folder);
    assert_int_equal(rename(folder, "aside"), 0);
    assert_fails(plugreg_library_open(chain.middle, 0, &library, &last_why),
                 PLUGREG_MISSING_DEPENDENCY, "was not");
    assert_int_equal(rename("aside", folder), 0);
    assert_fails(plugreg_library_open(chain.middle, 0, &library, &last_why),
                 PLUGREG_MISSING_DEPENDENCY, "open it first by its path");
    open_ok(chain.base, 0);
    assert_int_equal(call_once(chain.middle, 0, "middle_value"), 17);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(an_undefined_symbol_names_the_files_that_were_taken),
        SCENARIO(a_dependency_that_an_older_version_left_loaded_is_named),
        SCENARIO(a_new_version_that_gets_the_old_dependency_is_warned_of),
        SCENARIO(a_call_from_cpp_without_extern_c_is_named),
        SCENARIO(an_export_with_a_mangled_name_is_named),
        SCENARIO(a_folder_of_dependencies_may_arrive_after_its_plugin),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}
