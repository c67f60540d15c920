/* Fails the Nth allocation or system call of each request, for every N. */
#include "control/change.h"
#include "control/show.h"
#include "tests/control/fixture.h"
#include "tests/faults/inject.h"

#include <plugreg/plugreg.h>

PLUGREG_PARAMS(own, "OWN_");
PLUGREG_PARAM_INT(own, depth, "DEPTH", 4, "", PLUGREG_LIVE);

static struct plugreg *registry;
static struct plugreg_slot *slot;

static enum plugreg_status change(const char *words, size_t size)
{
    struct message message = {.header = {WIRE_MARK, (uint32_t)size}}, reply = {0};
    if (!(message.words = malloc(size)))
        return PLUGREG_NO_MEMORY;
    memcpy(message.words, words, size);
    struct request request;
    struct client_change own = {0};
    char *why = NULL;
    enum plugreg_status status = request_parse(&message, &request, &why);
    if (!status)
        status = client_change_prepare(&own, &request, &message, &reply, &why);
    if (!status)
        status = client_change_confirm(&own, &why);
    if (!status)
        status = client_change_commit(&own, &why);
    message_clear(&message);
    message_clear(&reply);
    free(request.assignments);
    free(why);
    return status;
}
#define CHANGE(words) change(words, sizeof(words))

static int state_now(void)
{
    struct plugreg_plugin *plugin = plugreg_slot_pin(slot);
    int (*const *value)(void) = plugreg_plugin_table(plugin);
    int result = (*value)() + (int)own_depth();
    plugreg_plugin_unpin(plugin);
    return result;
}

static void set_up(void)
{
    static const struct plugreg_symbol symbols[] = {{"codec_value", 0, false}, PLUGREG_SYMBOLS_END};
    const struct plugreg_slot_spec spec = {.size = sizeof spec,
                                           .name = "codec",
                                           .symbols = symbols,
                                           .table_size = sizeof(void *),
                                           .live = true,
                                           .quiet = true};
    assert_ok(plugreg_create(NULL, &registry, &last_why));
    assert_ok(plugreg_slot_create(registry, &spec, &slot, &last_why));
    assert_ok(plugreg_params_attach(registry, &own_params, &last_why));
    assert_ok(plugreg_slot_load(slot, ONE, &last_why));
    assert_ok(CHANGE("swap\0codec\0" TWO));
    assert_ok(CHANGE("set\0OWN_DEPTH\0005"));
    assert_ok(plugreg_drain(registry, 30000, &last_why));
}

static void walk(const char *words, size_t size, int changed)
{
    int failures = 0;
    for (int nth = 1;; nth++) {
        set_up();
        faults_arm(nth, false);
        enum plugreg_status status = change(words, size);
        bool has_failed = faults_disarm();
        assert_int_equal(state_now(), status ? 205 : changed);
        if (status)
            assert_ok(change(words, size));
        assert_int_equal(state_now(), changed);
        failures += status != PLUGREG_OK;
        assert_ok(plugreg_destroy(registry));
        if (!has_failed)
            break;
    }
    assert_true(failures > 2);
}
#define WALK(words, changed) walk(words, sizeof(words), changed)

static void a_change_is_whole_or_absent_and_can_be_repeated(void **state)
{
    (void)state;
    struct plugreg_logger quiet = log_capture(PLUGREG_LOG_ERROR);
    plugreg_set_process_logger(&quiet);
    WALK("swap\0codec\0" THREE, 305);
    WALK("set\0OWN_DEPTH\0006", 206);
    WALK("rollback", 204);
    WALK("rollback\0codec", 105);
}

static void a_show_is_whole_or_says_that_it_is_not(void **state)
{
    (void)state;
    set_up();
    struct message whole = {0};
    assert_ok(show_all(&whole, &last_why));
    for (int nth = 1;; nth++) {
        struct message reply = {0};
        faults_arm(nth, false);
        enum plugreg_status status = show_all(&reply, NULL);
        bool has_failed = faults_disarm();
        assert_true(status || reply.incomplete || reply.header.size == whole.header.size);
        message_clear(&reply);
        if (!has_failed)
            break;
    }
    message_clear(&whole);
    assert_ok(plugreg_destroy(registry));
}

static void an_open_that_fails_leaves_nothing(void **state)
{
    (void)state;
    size_t descriptors = count_descriptors(), failures = 0;
    for (int nth = 1;; nth++) {
        faults_arm(nth, false);
        enum plugreg_status status = plugreg_control_open(NULL);
        bool has_failed = faults_disarm();
        assert_int_equal(count_sockets(), !status);
        assert_int_equal(plugreg_control_close(NULL), status ? PLUGREG_INVALID : PLUGREG_OK);
        assert_int_equal(count_descriptors(), descriptors);
        failures += status != PLUGREG_OK;
        if (!has_failed)
            break;
    }
    assert_true(failures > 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_change_is_whole_or_absent_and_can_be_repeated),
        TEST(a_show_is_whole_or_says_that_it_is_not),
        TEST(an_open_that_fails_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
