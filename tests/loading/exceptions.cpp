// An exception may outlive the last use of the plugin that threw it.
#include <plugreg/library.h>

#include <exception>
#include <initializer_list>

#include "tests/support/support.h"

static void it_can_be_read_after_the_plugin_is_closed(void **)
{
    for (unsigned flags : {0U, unsigned{PLUGREG_LIBRARY_PRIVATE_COPY}}) {
        plugreg_library *library;
        assert_ok(plugreg_library_open(PLUGIN("loading_thrower"), flags, &library, &last_why));
        try {
            reinterpret_cast<int (*)()>(plugreg_library_symbol(library, "value"))();
            fail();
        } catch (const std::exception &error) {
            plugreg_library_close(library);
            assert_string_equal(error.what(), "link down");
        }
    }
}

int main()
{
    const CMUnitTest tests[] = {cmocka_unit_test(it_can_be_read_after_the_plugin_is_closed)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
