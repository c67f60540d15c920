/* What the README tells a new user to run. */
#include "tests/support/support.h"

#define DEMO BUILD_DIR "/examples/demo/demo"
#define CODEC(name) BUILD_DIR "/examples/demo/libcodec-" name ".so"

static void the_demo_carries_a_file_through_every_codec_and_level(void **state)
{
    (void)state;
    struct outcome demo = run_command("'" DEMO "' '" SOURCE_DIR "/README.md'");
    assert_string_equal(demo.err, "");
    assert_int_equal(demo.status, 0);
    assert_contains(demo.out, "swaps:   300\n");
    assert_contains(demo.out, "errors:  0\n");
    assert_contains(demo.out, "frames at level 6");
    assert_null(strstr(demo.out, " 0 by "));
    assert_null(strstr(demo.out, "(0 by "));
}

static void the_demo_says_what_is_wrong_with_its_input(void **state)
{
    (void)state;
    write_text(scratch("empty"), "");
    assert_contains(run_command("'" DEMO "' '%s'", scratch("empty")).err, "is empty");
    assert_contains(run_command("'" DEMO "' /").err, "is not a regular file");
    struct outcome demo = run_command("DEMO_LEVEL=12 '" DEMO "'");
    assert_int_equal(demo.status, 1);
    assert_contains(demo.err, "DEMO_LEVEL=12 is outside 1..9");
}

static void the_smallest_example_swaps_and_survives_a_bad_name(void **state)
{
    (void)state;
    struct outcome hello = run_command(
        "'" BUILD_DIR "/examples/hello' '" CODEC("lz4") "' ./absent.so '" CODEC("zstd") "'");
    assert_string_equal(hello.out, "serving: lz4\nserving: lz4\nserving: zstd\n");
    assert_contains(hello.err, "plugreg error: codec: ./absent.so");
}

static void python_swaps_a_plugin_through_the_exported_calls(void **state)
{
    (void)state;
#if defined(UNDER_ASAN) || defined(UNDER_TSAN)
    skip(); /* their runtimes must come first in a process */
#endif
    struct outcome python = run_command(
        "python3 '" SOURCE_DIR "/examples/swap.py' '" BUILD_DIR
        "/lib/libplugreg.so' ./absent.so '" CODEC("lz4") "' ./absent.so '" CODEC("zstd") "'");
    assert_string_equal(python.out,
                        "serving: nothing\nserving: lz4\nserving: lz4\nserving: zstd\n");
    assert_int_equal(python.status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_demo_carries_a_file_through_every_codec_and_level),
        cmocka_unit_test(the_demo_says_what_is_wrong_with_its_input),
        cmocka_unit_test(the_smallest_example_swaps_and_survives_a_bad_name),
        cmocka_unit_test(python_swaps_a_plugin_through_the_exported_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
