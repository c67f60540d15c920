/* examples/nccl, as the two porting guides run it. */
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

/* The user's file holds `lines`. The timeout turns a deadlock at the start into a failure. */
static struct outcome run_settings(const char *lines, const char *variables, const char *arguments)
{
    write_text(scratch("user/.nccl.conf"), lines);
    struct outcome outcome =
        run_command("timeout 60 env -i TSAN_OPTIONS=\"$TSAN_OPTIONS\" HOME=%s %s " BUILD_DIR
                    "/examples/nccl/nccl-settings %s",
                    scratch("user"), variables, arguments);
    assert_int_equal(outcome.status, 0);
    return outcome;
}

static void env_plugin_named_in_a_file_gives_declared_and_undeclared_values(void **state)
{
    (void)state;
    struct outcome outcome =
        run_settings("NCCL_ENV_PLUGIN=site\nSITE_TIMEOUT=22\n", "", "NCCL_ALGO");
    assert_string_equal(outcome.err, "");
    assert_string_equal(outcome.out, "timeout 22, retries 7\nNCCL_ALGO is Tree\n");
}

static void files_lines_are_passed_on_and_the_environment_wins(void **state)
{
    (void)state;
    struct outcome outcome = run_settings(
        "export FI_A=\"a b\" # why\nFI_A=second\nFI_B=file\nFI_C=$HOME\nNCCL_IB_TIMEOUT=0x10\n"
        "NCCL_BUFFSIZE=8M\nNCCL_CONF_FILE=/absent\n",
        "FI_B=environment", "FI_A FI_B FI_C NCCL_IB_TIMEOUT NCCL_BUFFSIZE");
    assert_string_equal(outcome.out,
                        "timeout 16, retries 7\nFI_A is a b\nFI_B is environment\n"
                        "FI_C is unset\nNCCL_IB_TIMEOUT is 16\nNCCL_BUFFSIZE is 8388608\n");
    assert_contains(outcome.err, ".nccl.conf:4: FI_C");
}

static void only_what_no_cache_names_is_read_again(void **state)
{
    (void)state;
    const char *changes = "NCCL_IB_TIMEOUT=10 NCCL_IB_RETRY_CNT=3";
    assert_contains(run_settings("", "", changes).out,
                    "7\ntimeout 20, retries 7\ntimeout 20, retries 7");
    assert_contains(run_settings("", "NCCL_NO_CACHE=NCCL_IB,NCCL_IB_RETRY_CNT", changes).out,
                    "timeout 20, retries 3");
    assert_contains(run_settings("", "NCCL_NO_CACHE=ALL", changes).out, "timeout 10, retries 3");
}

static void value_read_again_can_be_emptied_or_refused(void **state)
{
    (void)state;
    struct outcome outcome = run_settings("", "NCCL_NO_CACHE=ALL NCCL_IB_TIMEOUT=9",
                                          "NCCL_IB_TIMEOUT= NCCL_IB_TIMEOUT=soon");
    assert_string_equal(outcome.out,
                        "timeout 9, retries 7\ntimeout 20, retries 7\ntimeout 9, retries 7\n");
    assert_contains(outcome.err, "NCCL_IB_TIMEOUT=soon");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(old_communicator_keeps_its_tuner_through_a_swap),
        cmocka_unit_test(settings_file_can_name_the_tuner),
        cmocka_unit_test(absent_tuner_is_a_warning),
        cmocka_unit_test(env_plugin_named_in_a_file_gives_declared_and_undeclared_values),
        cmocka_unit_test(files_lines_are_passed_on_and_the_environment_wins),
        cmocka_unit_test(only_what_no_cache_names_is_read_again),
        cmocka_unit_test(value_read_again_can_be_emptied_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
