#include "examples/ofi_params/transport.h"
#include "tests/support/support.h"

static void the_example_transport_follows_its_parameters(void **state)
{
    (void)state;
    struct plugreg *registry;
    assert_ok(plugreg_create(NULL, &registry, &last_why));
    assert_ok(ofi_init(registry, true, &last_why));
    assert_true(ofi_uses_rdma());
    assert_true(ofi_uses_interface("eth0"));
    assert_false(ofi_uses_interface("docker0"));

    assert_int_equal(ofi_completions_to_read(100), 4);
    assert_ok(plugreg_param_update(registry, "OFI_NCCL_CQ_READ_COUNT", "8", &last_why));
    assert_int_equal(ofi_completions_to_read(100), 8);

    struct plugreg_scope *comm;
    assert_ok(ofi_comm_create(&(struct plugreg_assignment){"OFI_NCCL_MIN_STRIPE_SIZE", "1K"}, 1,
                              &comm, &last_why));
    assert_int_equal(ofi_stripes(comm, 1025, 4), 4);
    plugreg_scope_destroy(comm);
    plugreg_destroy(registry);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_example_transport_follows_its_parameters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
