/* A plugin that reaches an NCCL slot by broadcast. */
#include "tests/nccl/host.h"

#include <plugreg/agree.h>

#include <unistd.h>

static enum plugreg_status gather_alone(void *user, const void *mine, void *all, size_t size,
                                        char **why)
{
    (void)user, (void)why;
    memmove(all, mine, size);
    return PLUGREG_OK;
}

static enum plugreg_status broadcast_alone(void *user, void *data, size_t size, int root,
                                           char **why)
{
    (void)user, (void)data, (void)size, (void)root, (void)why;
    return PLUGREG_OK;
}

/* Removing the file puts this rank in the place of one that never saw it. */
static void receive_into_a_list(const char *name, bool live)
{
    host_kind("net")->live = live;
    chosen("net", PLUGIN("nccl_alpha") "," PLUGIN("nccl_all"));
    struct plugreg_group_spec spec = {
        .size = sizeof spec, .ranks = 1, .allgather = gather_alone, .broadcast = broadcast_alone};
    struct plugreg_group *group;
    assert_ok(plugreg_group_create(&spec, &group, &last_why));
    const char *file = install(name, "sent.so");
    assert_ok(plugreg_group_broadcast_swap(group, first_slot("net"), file, true, &last_why));
    assert_int_equal(unlink(file), 0);
    plugreg_group_destroy(group);
}

static void broadcast_plugin_needs_no_file_after_its_last_release(void **state)
{
    (void)state;
    for (int live = 0; live < 2; live++) {
        receive_into_a_list("next", live);
        for (int i = 0; i < 3; i++) {
            struct plugreg_nccl_hold hold = acquire("net");
            assert_string_equal(name_of(&hold), "next");
            release(&hold);
            hold = acquire_named("net", "Socket");
            release(&hold);
        }
        if (!live)
            assert_fails(try_acquire("net", "all"), PLUGREG_NOT_FOUND, "one external plugin");
        restart();
        assert_contains(events(), "next fini");
    }
}

static void one_that_is_not_admitted_goes_and_lets_the_next_serve(void **state)
{
    (void)state;
    for (int live = 0; live < 2; live++) {
        receive_into_a_list("bare", live);
        events();
        for (int i = 0; i < 3; i++) {
            struct plugreg_nccl_hold hold = acquire("net");
            assert_string_equal(name_of(&hold), "all");
            release(&hold);
        }
        assert_int_equal(count_in(events(), "bare fini;"), 1);
        restart();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        NCCL_TEST(broadcast_plugin_needs_no_file_after_its_last_release),
        NCCL_TEST(one_that_is_not_admitted_goes_and_lets_the_next_serve),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
