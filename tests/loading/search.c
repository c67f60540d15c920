#include "tests/loading/loading.h"

#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#define SELF BUILD_DIR "/tests/loading/loading.search"

static const char *locate(const void *caller, const char *name)
{
    char *path = NULL;
    assert_ok(plugreg_library_locate_from(caller, name, &path, &last_why));
    const char *kept = format_text("%s", path);
    free(path);
    return kept;
}

/* Under another loader than the machine's, one of its libraries may be found and still refused. */
#define TOO_NEW "it needs a newer glibc"

/* In a new process: prints what we find for `name`, then what the library's own dlopen finds. */
static int compare_with_dlopen(const char *library_path, const char *name)
{
    void *address = plugreg_library_symbol(open_ok(library_path, 0), "open_later");
    puts(locate(address, name));
    void (*open_later)(const char *name, void **handle), *handle;
    memcpy(&open_later, &address, sizeof address);
    open_later(name, &handle);
    struct link_map *map;
    if (handle && !dlinfo(handle, RTLD_DI_LINKMAP, &map))
        puts(map->l_name);
    else if (!handle && strstr(format_text("%s", dlerror()), "version `GLIBC_"))
        puts(TOO_NEW);
    return 0;
}

/* With `expected` NULL, it is enough that the two agree. */
static void assert_found(const char *environment, const char *library, const char *name,
                         const char *expected)
{
    struct outcome outcome = run_command("%s %s '%s' %s", environment, SELF, library, name);
    assert_int_equal(outcome.status, 0);
    const char *ours = format_text("%.*s", (int)strcspn(outcome.out, "\n"), outcome.out);
    if (expected)
        assert_string_equal(ours, expected);
#if !defined(UNDER_ASAN) && !defined(UNDER_TSAN) /* their dlopen hides who called it */
    if (!strstr(outcome.out, TOO_NEW))
        assert_string_equal(outcome.out, format_text("%s\n%s\n", ours, ours));
#endif
}

static const char *place(const char *folder, const char *name)
{
    return copy_over(BUILT("value_1"), format_text("%s/%s", folder, name));
}

static void folders_are_searched_in_the_loaders_order(void **state)
{
    (void)state;
    const char *listed = copy_over(BUILT("value_2"), scratch("listed/libz.so.1"));
    const char *environment = format_text("LD_LIBRARY_PATH=/absent:%s", scratch("listed"));

    struct chain chain = make_chain(BUILT("middle"), BUILT("base_2"));
    assert_found("", chain.middle, "libz.so.1", NULL);
    const char *beside = place(chain.folder, "deps/libz.so.1");
    assert_found("", chain.middle, "libz.so.1", beside);
    assert_found(environment, chain.middle, "libz.so.1", listed);

    chain = make_chain(BUILT("middle_rpath"), BUILT("base_2"));
    assert_found(environment, chain.middle, "libz.so.1", place(chain.folder, "deps/libz.so.1"));
}

static void system_libraries_are_found_as_dlopen_finds_them(void **state)
{
    (void)state;
    struct chain chain = make_chain(BUILT("middle"), BUILT("base_2"));
    static const char *const names[] = {"libc.so.6", "libz.so", "libgomp.so.1", "libblas.so.3"};
    for (size_t i = 0; i < COUNT(names); i++)
        assert_found("", chain.middle, names[i], NULL);
}

static void best_hwcaps_folder_is_taken(void **state)
{
    (void)state;
    struct chain chain = make_chain(BUILT("middle"), BUILT("base_2"));
    const char *environment = format_text("LD_LIBRARY_PATH=%s", scratch("tuned"));
    copy_over(BUILT("value_1"), scratch("tuned/libtuned.so"));
    for (int level = 2; level <= 4; level++) {
        copy_over(BUILT("value_1"),
                  scratch(format_text("tuned/glibc-hwcaps/x86-64-v%d/libtuned.so", level)));
        assert_found(environment, chain.middle, "libtuned.so", NULL);
    }
    if (!dlsym(RTLD_DEFAULT, "__x86_get_cpuid_feature_leaf"))
        return; /* an older glibc does not tell what has been masked */
    static const char *const features[] = {"POPCNT", "SSSE3", "SSE4_1", "SSE4_2",
                                           "AVX",    "AVX2",  "BMI1",   "BMI2",
                                           "FMA",    "LZCNT", "MOVBE",  "AVX512F"};
    for (size_t i = 0; i < COUNT(features); i++)
        assert_found(
            format_text("%s GLIBC_TUNABLES=glibc.cpu.hwcaps=-%s", environment, features[i]),
            chain.middle, "libtuned.so", NULL);
}

static void make_32_bit(ElfW(Ehdr) *header)
{
    header->e_ident[EI_CLASS] = ELFCLASS32;
}

static void other_architecture_is_passed_over_but_reported(void **state)
{
    (void)state;
    struct chain chain = make_chain(BUILT("middle"), BUILT("base_2"));
    edit_headers(place(chain.folder, "deps/libz.so.1"), make_32_bit);
    assert_found("", chain.middle, "libz.so.1", NULL);

    const char *only = edit_headers(place(chain.folder, "deps/libonly32.so"), make_32_bit);
    struct plugreg_library *caller = open_ok(chain.middle, 0), *library;
    assert_fails(plugreg_library_open_from(plugreg_library_symbol(caller, "here"), "libonly32.so",
                                           0, &library, &last_why),
                 PLUGREG_WRONG_ARCHITECTURE, only);
    plugreg_library_close(caller);
}

static int constructors;

static void count_constructors(bool opening)
{
    constructors += opening;
}

static void callers_runpath_applies_to_it_alone(void **state)
{
    (void)state;
    struct chain chain = make_chain(BUILT("middle"), BUILT("base_2"));
    const char *path = place(chain.folder, "deps/libx.so.12");
    struct plugreg_library *caller = open_ok(chain.middle, 0), *library;
    const void *here = plugreg_library_symbol(caller, "here");
    on_plugin_event = count_constructors;
    assert_string_equal(locate(here, "libx.so.12"), path);
    assert_string_equal(locate(here, "$ORIGIN/deps/libx.so.12"), path);
    assert_int_equal(constructors, 0);
    on_plugin_event = NULL;
    assert_refused("libx.so.12", PLUGREG_NOT_FOUND, "was not found in");

    /* Only the versioned file is there, as in a runtime image: a host may go on to try that. */
    assert_fails(plugreg_library_open_from(here, "libx.so", 0, &library, &last_why),
                 PLUGREG_NOT_FOUND, format_text("%s/deps", chain.folder));
    assert_ok(plugreg_library_open_from(here, "libx.so.12", COPY, &library, &last_why));
    plugreg_library_close(library);

    assert_int_equal(mkfifo(format_text("%s/deps/libfifo.so", chain.folder), 0666), 0);
    assert_fails(plugreg_library_open_from(here, "libfifo.so", 0, &library, &last_why),
                 PLUGREG_NOT_A_FILE, "FIFO");
    plugreg_library_close(caller);
}

static void loaded_soname_wins_over_folders(void **state)
{
    (void)state;
    const char *path = copy_over(BUILT("value_1"), scratch("librenamed.so"));
    struct plugreg_library *library = open_ok(path, 0);
    assert_string_equal(locate(NULL, "libloading_value_1.so"), path);
    assert_int_equal(call(library, "count_calls"), 1);
    assert_int_equal(call_once("libloading_value_1.so", COPY, "count_calls"), 1);
    assert_refused("librenamed.so", PLUGREG_NOT_FOUND, "not found"); /* as for dlopen */
    plugreg_library_close(library);
    assert_string_equal(locate(NULL, PLUGREG_HOST_PROGRAM), SELF);
}

static void relative_path_is_taken_as_given(void **state)
{
    (void)state;
    copy_over(BUILT("value_1"), scratch("a/libreal.so"));
    copy_over(BUILT("value_2"), scratch("b/liblink.so"));
    assert_int_equal(symlink("libreal.so", scratch("a/liblink.so")), 0);
    assert_int_equal(chdir(scratch("a")), 0);
    assert_string_equal(locate(NULL, "./liblink.so"), scratch("a/liblink.so"));
    assert_refused("libreal.so", PLUGREG_NOT_FOUND, "working directory, write ./libreal.so");
    struct plugreg_library *first = open_ok("./liblink.so", 0);
    assert_int_equal(chdir(scratch("b")), 0);
    assert_int_equal(call_once("./liblink.so", 0, "value"), 2);
    plugreg_library_close(first);
    assert_int_equal(chdir(BUILD_DIR), 0);
}

static void debug_log_traces_the_search(void **state)
{
    (void)state;
    struct chain chain = make_chain(BUILT("middle"), BUILT("base_2"));
    const char *log = run_command("PLUGREG_LOG=debug %s '%s' libz.so.1", SELF, chain.middle).err;
    assert_contains(log, format_text("trying %s/deps/libz.so.1: not found", chain.folder));
    assert_contains(log, format_text("opened %s", chain.middle));
    assert_contains(log, format_text("keeping %s", chain.base));
}

int main(int argc, char **argv)
{
    if (argc == 3)
        return compare_with_dlopen(argv[1], argv[2]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folders_are_searched_in_the_loaders_order),
        cmocka_unit_test(system_libraries_are_found_as_dlopen_finds_them),
        cmocka_unit_test(best_hwcaps_folder_is_taken),
        cmocka_unit_test(other_architecture_is_passed_over_but_reported),
        cmocka_unit_test(callers_runpath_applies_to_it_alone),
        cmocka_unit_test(loaded_soname_wins_over_folders),
        cmocka_unit_test(relative_path_is_taken_as_given),
        cmocka_unit_test(debug_log_traces_the_search),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
