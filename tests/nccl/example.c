/* examples/nccl, as docs/replacing-the-nccl-loader.md runs it. */
#include "tests/support/support.h"

#define LOADER BUILD_DIR "/examples/nccl/nccl-loader"

static void old_communicator_keeps_its_tuner_through_a_swap(void **state)
{
    (void)state;
    struct outcome outcome =
        run_command("env -i TSAN_OPTIONS=\"$TSAN_OPTIONS\" NCCL_TUNER_PLUGIN=v4 " LOADER " v5");
    assert_string_equal(outcome.err, "");
    assert_string_equal(outcome.out, "communicator 1: tuner by-nodes, channels 2\n"
                                     "communicator 2: tuner by-ranks, channels 16\n");
    assert_int_equal(outcome.status, 0);
}

static void settings_file_can_name_the_tuner(void **state)
{
    (void)state;
    write_text(scratch("home/.nccl.conf"), "NCCL_TUNER_PLUGIN=v5\n");
    assert_contains(
        run_command("env -i TSAN_OPTIONS=\"$TSAN_OPTIONS\" HOME=%s " LOADER, scratch("home")).out,
        "1: tuner by-ranks");
}

static void absent_tuner_is_a_warning(void **state)
{
    (void)state;
    struct outcome outcome =
        run_command("env -i TSAN_OPTIONS=\"$TSAN_OPTIONS\" NCCL_TUNER_PLUGIN=v9 " LOADER);
    assert_contains(outcome.err, "libnccl-tuner-v9.so");
    assert_contains(outcome.out, "1: tuner none");
    assert_int_equal(outcome.status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(old_communicator_keeps_its_tuner_through_a_swap),
        cmocka_unit_test(settings_file_can_name_the_tuner),
        cmocka_unit_test(absent_tuner_is_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
