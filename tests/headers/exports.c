/* What the built library shows to the dynamic loader. */
#include "tests/support/support.h"

#define SKIPPED (WITH_NCCL ? WITH_MPI ? "^$" : "mpi|agree" : WITH_MPI ? "nccl" : "nccl|mpi|agree")

/* The version script lists each name, so one that it lacks would be hidden without a word. */
static void exports_are_those_of_the_headers(void **state)
{
    (void)state;
    const char *exported =
        run_command("for library in '" BUILD_DIR "'/lib/libplugreg*.so; do " NM
                    " -D --defined-only \"$library\"; done | "
                    "awk '$2 != \"A\" { sub(/@.*/, \"\", $3); print $3 }' | sort")
            .out;
    /* An inline call is exported too, unless it is a helper or the adapters' own. */
    const char *declared =
        run_command("cd '" SOURCE_DIR
                    "/include/plugreg' && cat $(ls *.h detail/*.h | grep -Ev '%s') | "
                    "grep -v '^#' | tr '\\n' ' ' | grep -oE 'PLUGREG_(API|DATA_|INLINE) [^(;]*' | "
                    "grep -Ev 'INLINE.*(_| id|_in|text_alike)$' | sed 's/.*[ *]//' | sort",
                    SKIPPED)
            .out;
    assert_contains(exported, "plugreg_slot_pin\n");
    assert_contains(exported, "plugreg_slot_load\n");
    assert_string_equal(exported, declared);
}

static void each_export_is_listed_under_its_release(void **state)
{
    (void)state;
    const char *symbols = run_command(NM " -D --defined-only '" LIBRARY "'").out;
    assert_contains(symbols, " plugreg_slot_load@@PLUGREG_1.0\n");
    assert_contains(symbols, " plugreg_status_may_pass@@PLUGREG_1.1\n");
    const char *private =
        run_command(NM " -D --defined-only '" LIBRARY "' | sed -n "
                       "'s/.* T \\(.*\\)@@PLUGREG_PRIVATE_" PLUGREG_VERSION "$/\\1/p' | sort")
            .out;
    const char *for_adapters =
        run_command("tr '\\n' ' ' <'" SOURCE_DIR "/include/plugreg/adapter.h' | "
                    "grep -oE 'PLUGREG_API[^(;]*' | sed 's/.*[ *]//' | sort")
            .out;
    assert_contains(private, "plugreg_options_copy\n");
    assert_string_equal(private, for_adapters);
}

static void the_library_is_never_unloaded(void **state)
{
    (void)state;
    struct outcome dynamic = run_command(READELF " -d '" LIBRARY "'");
    assert_contains(dynamic.out, "NODELETE");
    assert_contains(dynamic.out, "[libplugreg.so.2]");
}

/* Where there is room, its whole TLS comes out of 512 bytes that all dlopened libraries share. */
static void its_tls_is_small(void **state)
{
    (void)state;
    struct outcome size =
        run_command(READELF " -lW '" LIBRARY "' | awk '$1 == \"TLS\" {print $6}'");
    assert_in_range(strtoul(size.out, NULL, 16), 1, 128);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exports_are_those_of_the_headers),
        cmocka_unit_test(each_export_is_listed_under_its_release),
        cmocka_unit_test(the_library_is_never_unloaded),
        cmocka_unit_test(its_tls_is_small),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
