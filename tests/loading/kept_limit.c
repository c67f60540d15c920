/* What stays mapped is limited, well short of what the rest of the process needs. */
#include "tests/loading/loading.h"
#include "tests/support/scenario.h"

#include <plugreg/plugreg.h>

#include <dlfcn.h>
#include <sys/resource.h>
#include <unistd.h>

static int constructors;

static void count_constructors(bool opening)
{
    constructors += opening;
}

void scenario_set_up(void)
{
    assert_int_equal(chdir(scratch(format_text("%d/.", getpid()))), 0);
    setenv("PLUGREG_COPY_DIR", ".", 1);
    on_plugin_event = count_constructors;
}

/* The same build id and size, and another content for each number. */
static const char *version(const char *built, size_t number)
{
    static const char *bytes, *read_from;
    static size_t size;
    if (read_from != built)
        bytes = read_bytes(read_from = built, &size);
    unlink("./libgrowing.so"); /* ext4 flushes a file that is written over */
    FILE *file = fopen("./libgrowing.so", "we");
    assert_non_null(file);
    fwrite(bytes, 1, size, file);
    fwrite(&number, sizeof number, 1, file);
    assert_int_equal(fclose(file), 0);
    return "./libgrowing.so";
}

static size_t count_loads_until(const char *built, unsigned flags, const char *refusal)
{
    struct plugreg_library *library;
    enum plugreg_status status;
    size_t count = 0;
    while (!(status = plugreg_library_open(version(built, count), flags, &library, &last_why))) {
        plugreg_library_close(library);
        assert_in_range(++count, 0, PLUGREG_KEPT_MAX);
    }
    assert_fails(status, PLUGREG_LIMIT, refusal);
    return count;
}

static void skip_if_sanitized(void)
{
#if defined(UNDER_ASAN) || defined(UNDER_TSAN)
    scenario_skip("a sanitizer reads the list of all libraries anew at each load");
#endif
}

static void load_past_the_limit_fails_before_it_runs(void)
{
    skip_if_sanitized();
    const char *built = BUILT("value_1");
    for (size_t i = 1; i < PLUGREG_KEPT_MAX; i++)
        plugreg_library_close(open_ok(version(built, i), KEPT_COPY));

    /* The last is one that the loader keeps, against our will. */
    struct plugreg_library *library = open_ok(version(built, 0), COPY);
    void *holder = dlopen(loaded_name(library), RTLD_NOW | RTLD_NOLOAD);
    plugreg_library_close(library);

    const char *next = version(built, PLUGREG_KEPT_MAX);
    assert_fails(plugreg_library_open(next, KEPT_COPY, &library, &last_why), PLUGREG_LIMIT,
                 "limit of 2048 images; restart the process");
    assert_fails(plugreg_library_open(next, COPY, &library, &last_why), PLUGREG_LIMIT,
                 "kept earlier versions");
    assert_int_equal(constructors, PLUGREG_KEPT_MAX);

    assert_int_equal(call_once(version(built, 7), KEPT_COPY, "value"), 1);
    assert_int_equal(call_once(BUILT("value_2"), COPY, "value"), 2);
    dlclose(holder);
    assert_int_equal(call_once(version(built, PLUGREG_KEPT_MAX), KEPT_COPY, "value"), 1);
}

static void limit_descriptors(rlim_t most)
{
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most}), 0);
}

static struct plugreg_slot *make_slot(struct plugreg *registry, const char *name, bool live)
{
    static const struct plugreg_symbol symbols[] = {{.name = "value"}, {0}};
    struct plugreg_slot_spec spec = {.size = sizeof spec,
                                     .name = name,
                                     .symbols = symbols,
                                     .table_size = sizeof(void *),
                                     .live = live};
    struct plugreg_slot *slot;
    assert_ok(plugreg_slot_create(registry, &spec, &slot, &last_why));
    return slot;
}

static void a_thousand_builds_of_a_cpp_plugin_swap_under_the_usual_limit(void)
{
    skip_if_sanitized();
    limit_descriptors(1024);
    struct plugreg *registry;
    assert_ok(plugreg_create(NULL, &registry, &last_why));
    struct plugreg_slot *slot = make_slot(registry, "net", true);
    size_t descriptors = count_descriptors();
    for (size_t i = 0; i < 1000; i++)
        assert_ok(plugreg_slot_load(slot, version(BUILT("statics_1"), i), &last_why));
    assert_ok(plugreg_destroy(registry));
    assert_int_equal(count_copies(), 1000);
    assert_int_equal(count_descriptors(), descriptors);
}

static void memfds_take_a_quarter_of_the_descriptors_at_most(void)
{
    limit_descriptors(80);
    setenv("PLUGREG_COPY_DIR", "none", 1);
    assert_int_equal(count_loads_until(BUILT("leaves_key"), COPY, "ulimit -n in descriptors"), 20);
    assert_contains(last_failure(), "PLUGREG_LIBRARY_CLEANS_UP");
    plugreg_library_close(open_ok(BUILT("leaves_key"), TIDY_COPY));
    setenv("PLUGREG_COPY_DIR", ".", 1);
    plugreg_library_close(open_ok(BUILT("leaves_key"), COPY));
}

static void large_plugins_meet_the_limit_in_bytes(void)
{
    assert_int_equal(count_loads_until(BUILT("gibibyte"), KEPT_COPY, "limit of 4 GiB"), 3);
    assert_null(strstr(last_failure(), "CLEANS_UP")); /* which would not help */
}

/* Moves its table of segments to the end, and adds a thousand that each map a page. */
static const char *with_many_segments(const char *built)
{
    size_t size, page = (size_t)getpagesize();
    ElfW(Ehdr) *header = (void *)read_bytes(built, &size);
    const ElfW(Phdr) *segments = (const void *)((const char *)header + header->e_phoff);
    size_t own = header->e_phnum, end = (size + page - 1) / page * page;
    header->e_phoff = end;
    header->e_phnum = (ElfW(Half))(header->e_phnum + 1000);
    write_bytes("libmany.so", header, size);
    assert_int_equal(truncate("libmany.so", (off_t)end), 0);
    FILE *file = fopen("libmany.so", "ae");
    assert_non_null(file);
    fwrite(segments, sizeof *segments, own, file);
    for (size_t i = 0; i < 1000; i++)
        fwrite(&(ElfW(Phdr)){.p_type = PT_LOAD,
                             .p_flags = PF_R,
                             .p_vaddr = (1000 + i) * page,
                             .p_filesz = 1,
                             .p_memsz = 1,
                             .p_align = page},
               sizeof *segments, 1, file);
    assert_int_equal(fclose(file), 0);
    return "libmany.so";
}

static void plugins_with_many_segments_meet_the_limit_in_mappings(void)
{
    skip_if_sanitized();
    const char *built = with_many_segments(BUILT("value_1"));
    assert_int_equal(count_loads_until(built, KEPT_COPY, "limit of 16384 mappings"), 16);
}

static void swaps_leave_static_tls_for_other_libraries(void)
{
    const char *built = BUILT("static_tls");
    for (size_t i = 0; i < 100; i++)
        plugreg_library_close(open_ok(version(built, i % 2), TIDY_COPY));
    assert_int_equal(count_loads_until(built, TIDY_COPY, "512 bytes of static TLS"), 9);
    assert_null(strstr(last_failure(), "CLEANS_UP"));
    assert_non_null(dlopen(built, RTLD_NOW));
    plugreg_library_close(open_ok(copy_over(built, "./libunrelated.so"), 0));
}

static void static_tls_that_other_slots_are_running_is_not_held_against_one(void)
{
    struct plugreg *registry;
    assert_ok(plugreg_create(NULL, &registry, &last_why));
    for (size_t i = 0; i < 12; i++)
        assert_ok(plugreg_slot_load(make_slot(registry, format_text("%zu", i), true),
                                    version(BUILT("static_tls"), i), &last_why));
    assert_ok(plugreg_destroy(registry));
}

static void replaced_files_that_stay_in_place_count_too(void)
{
    struct plugreg_library *library;
    for (size_t i = 0; i < 4; i++)
        plugreg_library_close(
            open_ok(rename_over(BUILT("gibibyte"), "./libbig.so"), PLUGREG_LIBRARY_RESIDENT));
    assert_fails(plugreg_library_open(rename_over(BUILT("gibibyte"), "./libbig.so"),
                                      PLUGREG_LIBRARY_RESIDENT, &library, &last_why),
                 PLUGREG_LIMIT, "limit of 4 GiB");
}

static size_t count_swaps(struct plugreg *registry, const char *name, bool live,
                          const char *refusal)
{
    static size_t builds;
    struct plugreg_slot *slot = make_slot(registry, name, live);
    for (size_t count = 0;; count++) {
        builds++;
        const char *path =
            copy_over(version(BUILT("static_tls"), builds), format_text("./lib%zu.so", builds));
        enum plugreg_status status = plugreg_slot_load(slot, path, &last_why);
        if (status) {
            assert_fails(status, PLUGREG_LIMIT, refusal);
            return count;
        }
        assert_ok(plugreg_slot_close(slot, 30000, &last_why));
    }
}

static void each_slot_fixed_or_live_has_a_share_of_the_static_tls(void)
{
    struct plugreg *registry;
    assert_ok(plugreg_create(NULL, &registry, &last_why));
    assert_int_equal(
        count_swaps(registry, "fixed", false, "512 bytes of static TLS for one plugin"), 9);
    assert_int_equal(count_swaps(registry, "live", true, "1024 bytes of static TLS"), 8);
    assert_non_null(dlopen(BUILT("static_tls"), RTLD_NOW));
    assert_ok(plugreg_destroy(registry));
}

static void libraries_in_place_count_only_once_they_are_closed(void)
{
    struct plugreg_library *libraries[6], *refused;
    for (size_t i = 0; i < COUNT(libraries); i++)
        libraries[i] = open_ok(copy_over(BUILT("gibibyte"), format_text("./lib%zu.so", i)),
                               PLUGREG_LIBRARY_RESIDENT);
    for (size_t i = 0; i < COUNT(libraries); i++)
        plugreg_library_close(libraries[i]);
    assert_fails(plugreg_library_open(BUILT("leaves_key"), 0, &refused, &last_why), PLUGREG_LIMIT,
                 "limit of 4 GiB");
    plugreg_library_close(open_ok("./lib0.so", 0));
    assert_int_equal(call_once(BUILT("value_1"), 0, "value"), 1);
    assert_int_equal(call_once(BUILT("value_1"), KEPT_COPY, "value"), 1);
}

static void closed_libraries_with_static_tls_keep_out_no_other(void)
{
    for (size_t i = 0; i < 18; i++)
        plugreg_library_close(
            open_ok(copy_over(BUILT("static_tls"), format_text("./lib%zu.so", i)), 0));
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(load_past_the_limit_fails_before_it_runs),
        SCENARIO(a_thousand_builds_of_a_cpp_plugin_swap_under_the_usual_limit),
        SCENARIO(memfds_take_a_quarter_of_the_descriptors_at_most),
        SCENARIO(large_plugins_meet_the_limit_in_bytes),
        SCENARIO(plugins_with_many_segments_meet_the_limit_in_mappings),
        SCENARIO(swaps_leave_static_tls_for_other_libraries),
        SCENARIO(static_tls_that_other_slots_are_running_is_not_held_against_one),
        SCENARIO(replaced_files_that_stay_in_place_count_too),
        SCENARIO(each_slot_fixed_or_live_has_a_share_of_the_static_tls),
        SCENARIO(libraries_in_place_count_only_once_they_are_closed),
        SCENARIO(closed_libraries_with_static_tls_keep_out_no_other),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}
