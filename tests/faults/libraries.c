/* The calls on libraries themselves, with files whose private copy needs editing. */
#include "tests/faults/walk.h"
#include "tests/loading/loading.h"

static const char *without_id, *orphan;
static struct chain chain;

static enum plugreg_status open_and_close(const char *name, unsigned flags, char **why)
{
    struct plugreg_library *library = NULL;
    enum plugreg_status status = plugreg_library_open(name, flags, &library, why);
    assert_true(!status != !library);
    plugreg_library_close(library);
    return status;
}

static enum plugreg_status copy_one_that_searches_its_folder(char **why)
{
    return open_and_close(chain.middle, COPY, why);
}

static enum plugreg_status copy_one_with_unique_symbols(char **why)
{
    return open_and_close(BUILT("statics_1"), COPY, why);
}

static enum plugreg_status copy_one_without_its_dependency(char **why)
{
    return open_and_close(orphan, COPY, why);
}

static enum plugreg_status open_beside_the_program(char **why)
{
    return open_and_close("$ORIGIN/../plugins/libloading_value_2.so", 0, why);
}

static enum plugreg_status ask_for_one_that_is_not_loaded(char **why)
{
    return open_and_close(BUILT("sysv_hash"), PLUGREG_LIBRARY_IF_LOADED, why);
}

static enum plugreg_status locate(const char *name, char **why)
{
    char *path = NULL;
    enum plugreg_status status = plugreg_library_locate_from(plugreg_here(), name, &path, why);
    assert_true(status ? !path : strstr(path, name) != NULL);
    free(path);
    return status;
}

static enum plugreg_status locate_a_loaded_one(char **why)
{
    return locate("libc.so.6", why);
}

static enum plugreg_status locate_a_path(char **why)
{
    return locate(without_id, why);
}

static enum plugreg_status identify_by_content(char **why)
{
    struct plugreg_library *library = NULL;
    char *identity = NULL;
    enum plugreg_status status = plugreg_library_open(without_id, 0, &library, why);
    if (!status)
        status = plugreg_library_identify(library, &identity, why);
    assert_true(status ? !identity : !strncmp(identity, "content ", strlen("content ")));
    free(identity);
    plugreg_library_close(library);
    return status;
}

static void describe(FILE *stream)
{
    fprintf(stream, "%zu mappings",
            count_mappings("libloading_value_2") + count_mappings(without_id));
}

static void library_calls_survive_every_fault(void **state)
{
    (void)state;
    without_id =
        edit_headers(copy_over(BUILT("value_1"), scratch("libbare.so")), remove_notes_and_sections);
    chain = make_chain(BUILT("middle_rpath"), BUILT("base_2"));
    orphan = copy_over(make_chain(BUILT("middle_rpath"), BUILT("base_2")).middle,
                       scratch("alone/liborphan.so"));
    static const struct step steps[] = {
        STEP(copy_one_that_searches_its_folder),
        STEP(copy_one_with_unique_symbols),
        FAILING_STEP(copy_one_without_its_dependency, PLUGREG_MISSING_DEPENDENCY),
        STEP(open_beside_the_program),
        FAILING_STEP(ask_for_one_that_is_not_loaded, PLUGREG_NOT_FOUND),
        STEP(locate_a_loaded_one),
        STEP(locate_a_path),
        STEP(identify_by_content),
    };
    for (size_t i = 0; i < COUNT(steps); i++) /* none builds on another */
        walk(&(struct job){&steps[i], 1, describe, NULL, NULL});
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(library_calls_survive_every_fault)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
