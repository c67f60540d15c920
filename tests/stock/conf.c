/* What plugreg params --conf writes for NCCL's variables, NCCL reads as it was meant. */
#include "tests/stock/fixture.h"

#define PORTED PLUGIN("stock_ported")

static const char *write_conf(const char *environment)
{
    use_release(NULL);
    const char *text = ask(0, environment, "params", "--conf " PORTED);
    write_text(in_folder("out.conf"), text);
    return text;
}

static void values_are_bare_and_numbers_are_digits(void **state)
{
    (void)state;
    const char *text = write_conf(
        "NCCL_BUFFSIZE=8M NCCL_SHM_DISABLE=yes NCCL_NVLS_ENABLE=auto NCCL_CROSS_NIC=always "
        "NCCL_DEBUG=info NCCL_IB_TIMEOUT=@default NCCL_NET='AWS Libfabric' "
        "NCCL_ALGO='Ring;allreduce:Tree'");
    static const char *const lines[] = {"NCCL_BUFFSIZE=8388608",  "NCCL_SHM_DISABLE=1",
                                        "NCCL_NVLS_ENABLE=2",     "NCCL_CROSS_NIC=1",
                                        "NCCL_DEBUG=INFO",        "NCCL_IB_TIMEOUT=20",
                                        "NCCL_NET=AWS Libfabric", "NCCL_ALGO=Ring;allreduce:Tree"};
    for (size_t i = 0; i < COUNT(lines); i++)
        assert_contains(text, format_text("\n%s\n", lines[i]));
    assert_string_equal(ask(0, "NCCL_CONF_FILE=out.conf", "params", "--conf " PORTED), text);
    install("NetPlugin_v8", "lib/libnccl-net.so");
    use_release("2.27.3");
    ask(0, "NCCL_CONF_FILE=out.conf NCCL_NET_GDR_LABEL='AWS Libfabric'", "check", "");
}

static void a_commented_default_is_safe_to_put_in_force(void **state)
{
    (void)state;
    const char *text = write_conf("");
    assert_contains(text, "\n#NCCL_BUFFSIZE=-2\n");
    assert_contains(text, "\n#NCCL_SHM_DISABLE=0\n");
    assert_lacks(text, "@default");
    assert_lacks(text, "NCCL_NET=");
}

static void a_value_that_needs_quotes_is_kept_from_nccl(void **state)
{
    (void)state;
    const char *text = write_conf("NCCL_NET='a # b' NCCL_ALGO=@default NCCL_PAT_ENABLE=auto");
    assert_contains(text, "\nexport NCCL_PAT_ENABLE=auto\n");
    assert_contains(text, "\nexport NCCL_NET='a # b'\n");
    assert_contains(text, "\nexport NCCL_ALGO=@default\n");
    assert_string_equal(ask(0, "NCCL_CONF_FILE=out.conf", "params", "--conf " PORTED), text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STOCK_TEST(values_are_bare_and_numbers_are_digits),
        STOCK_TEST(a_commented_default_is_safe_to_put_in_force),
        STOCK_TEST(a_value_that_needs_quotes_is_kept_from_nccl),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
