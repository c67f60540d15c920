#include "registry/loading/ld_cache.h"
#include "registry/loading/loader_setup.h"
#include "tests/support/support.h"

struct cache {
    char old_magic[12];
    uint32_t old_count, old_entry[3], padding;
    struct {
        char magic[20];
        uint32_t count, unused[6];
        struct {
            uint32_t flags, name, path, unused;
            uint64_t hardware;
        } entries[3];
        char name[8], paths[3][40];
    } table;
};

#define AT(member) (uint32_t)(offsetof(struct cache, table.member) - offsetof(struct cache, table))

static const struct cache cache = {
    .old_magic = "ld.so-1.7.0",
    .old_count = 1,
    .table = {.magic = "glibc-ld.so.cache1.1",
              .count = 3,
              .entries = {{.name = AT(name), .path = AT(paths[0]), .hardware = UINT64_C(1) << 62},
                          {.name = AT(name), .path = AT(paths[1])},
                          {.name = AT(name), .path = AT(paths[2])}},
              .name = "libx.so",
              .paths = {"/lib/glibc-hwcaps/x86-64-v3/libx.so", "/lib/libx.so", "/lib32/libx.so"}},
};

static const char *all_paths(const void *bytes, size_t size, const char *name, const char *level)
{
    const char *paths = "";
    size_t cursor = 0;
    for (const char *path; (path = ld_cache_next(bytes, size, name, level, &cursor));)
        paths = format_text("%s[%s]", paths, path);
    return paths;
}

static void entries_are_found_in_both_formats(void **state)
{
    (void)state;
    assert_string_equal(all_paths(&cache, sizeof cache, "libx.so", NULL),
                        "[/lib/libx.so][/lib32/libx.so]");
    assert_string_equal(all_paths(&cache.table, sizeof cache.table, "libx.so", "x86-64-v3"),
                        "[/lib/glibc-hwcaps/x86-64-v3/libx.so]");
    assert_string_equal(all_paths(&cache, sizeof cache, "libx.so", "x86-64-v4"), "");
    assert_string_equal(all_paths(&cache, sizeof cache, "libx", NULL), "");
}

static void cut_cache_gives_no_cut_path(void **state)
{
    (void)state;
    for (size_t size = 0; size <= offsetof(struct cache, table.paths[1][12]); size++)
        assert_string_equal(all_paths(&cache, size, "libx.so", NULL), "");
}

static void systems_cache_reads_as_ldconfig_prints_it(void **state)
{
    (void)state;
    size_t size, checked = 0;
    const char *bytes = read_bytes(loader_setup.cache_path, &size);
    char *rest = (char *)run_command("/sbin/ldconfig -p | grep -v hwcap").out;
    for (char *line, name[256]; (line = strsep(&rest, "\n"));) {
        const char *arrow = strstr(line, " => ");
        if (arrow && sscanf(line, "%255s", name) == 1) {
            assert_contains(all_paths(bytes, size, name, NULL), format_text("[%s]", arrow + 4));
            checked++;
        }
    }
    assert_true(checked > 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_are_found_in_both_formats),
        cmocka_unit_test(cut_cache_gives_no_cut_path),
        cmocka_unit_test(systems_cache_reads_as_ldconfig_prints_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
