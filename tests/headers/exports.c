/* What the built library shows to the dynamic loader. */
#include "tests/support/support.h"

static void only_versioned_plugreg_names_are_exported(void **state)
{
    (void)state;
    struct outcome symbols = run_command(NM " -D --defined-only '" LIBRARY "'");
    assert_contains(symbols.out, " plugreg_slot_load@@PLUGREG_1.0\n");
    struct outcome others = run_command(NM " -D --defined-only '" LIBRARY "' | grep -Ev "
                                           "' ((plugreg_.*|PLUGREG_1.0)@@)?PLUGREG_1.0$'");
    assert_string_equal(others.out, "");
}

static void the_library_is_never_unloaded(void **state)
{
    (void)state;
    struct outcome dynamic = run_command(READELF " -d '" LIBRARY "'");
    assert_contains(dynamic.out, "NODELETE");
    assert_contains(dynamic.out, "[libplugreg.so.1]");
}

/* A dlopened library's whole TLS comes out of a surplus of some 1,600 bytes that all must share. */
static void its_tls_is_small(void **state)
{
    (void)state;
    struct outcome size =
        run_command(READELF " -lW '" LIBRARY "' | awk '$1 == \"TLS\" {print $6}'");
    assert_in_range(strtoul(size.out, NULL, 16), 1, 96);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_versioned_plugreg_names_are_exported),
        cmocka_unit_test(the_library_is_never_unloaded),
        cmocka_unit_test(its_tls_is_small),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
