#include "tests/torture/params.h"

struct model updated_model, filed_model;
static const char *settings_path;
static uint64_t notifications; /* of changes to UPDATED */
static int64_t last_heard_number;

struct together {
    char number[32], text[64];
    struct plugreg_assignment assignments[4];
};

static const struct plugreg_assignment *assign_all(struct together *together, uint64_t number)
{
    snprintf(together->number, sizeof together->number, "%" PRIu64, number);
    snprintf(together->text, sizeof together->text, "n%" PRIu64 ",n%" PRIu64, number, number);
    const struct plugreg_assignment assignments[] = {
        {"TORTURE_HOST_REAL", together->number},
        {"TORTURE_HOST_TEXT", together->text},
        {"TORTURE_HOST_LIST", together->text},
        {"TORTURE_HOST_NUMBER", together->number},
    };
    return memcpy(together->assignments, assignments, sizeof assignments);
}

static bool update_one(void)
{
    if (!model_claim(&updated_model))
        return false;
    char text[32];
    uint64_t version = updated_model.version + 1;
    snprintf(text, sizeof text, "%" PRIu64, version);
    bool done = ATTEMPT(plugreg_param_update(registry, "TORTURE_HOST_UPDATED", text, &reason), 0);
    if (done)
        model_advance(&updated_model, version);
    REQUIRE(host_updated() == updated_model.version, "an update was lost, or a failed one shows");
    model_release(&updated_model);
    return done;
}

static bool update_together(void)
{
    struct together together;
    assign_all(&together, random_below(NUMBER_MAX));
    if (ONE_IN(8))
        for (size_t i = 0; i < 4; i++)
            together.assignments[i].text = NULL;
    return ATTEMPT(plugreg_params_update(registry, together.assignments, 4, &reason), 0);
}

static bool update_in_two_steps(void)
{
    struct together together;
    struct plugreg_update *update;
    assign_all(&together, random_below(NUMBER_MAX));
    if (!ATTEMPT(plugreg_params_prepare(registry, together.assignments, 4, &update, &reason), 0))
        return false;
    dawdle();
    if (ONE_IN(4))
        plugreg_params_discard(update);
    else
        MUST(plugreg_params_commit(update, &reason));
    return true;
}

static bool update_is_refused(void)
{
    struct together together;
    bool accepted =
        ATTEMPT(plugreg_params_update(registry, assign_all(&together, NUMBER_MAX + 1), 4, &reason),
                MAY(BAD_VALUE)) ||
        ATTEMPT(plugreg_param_update(registry, "TORTURE_HOST_FIXED", "1", &reason), MAY(FIXED));
    REQUIRE(!accepted, "an update that is out of range, or of a fixed parameter, was accepted");
    return true;
}

static bool update_plugin_param(void)
{
    char text[32];
    snprintf(text, sizeof text, "%" PRIu64, random_below(1000) * GAIN_STEP);
    return ATTEMPT(plugreg_param_update(registry, GAIN_NAME, ONE_IN(8) ? NULL : text, &reason),
                   MAY(NOT_FOUND));
}

static void write_settings(uint64_t version)
{
    char text[64];
    int length = snprintf(text, sizeof text, "TORTURE_HOST_FILED=%" PRIu64 "\n", version);
    file_replace(settings_path, text, (size_t)length);
}

/* The watcher reloads too, and must never put an older file's value back. */
static bool rewrite_and_reload(void)
{
    if (!model_claim(&filed_model))
        return false;
    uint64_t version = filed_model.version + 1;
    write_settings(version);
    bool done = ATTEMPT(plugreg_params_reload(registry, &reason), 0);
    REQUIRE(!done || host_filed() == version, "a reload did not take effect");
    if (done)
        model_advance(&filed_model, version);
    model_release(&filed_model);
    return done;
}

static bool watch_settings_anew(void)
{
    plugreg_params_unwatch(registry);
    return ATTEMPT(plugreg_params_watch(registry, &reason), 0);
}

static bool create_and_destroy_scope(void)
{
    struct plugreg_scope *scope;
    if (!ATTEMPT(scope_create(&scope), 0))
        return false;
    for (int i = 0; i < 16; i++)
        scope_check(scope);
    plugreg_scope_destroy(scope);
    return true;
}

/* Its variables are plain, so ThreadSanitizer checks that it is called one change at a time. */
static void hear_in_order(void *user, const struct plugreg_param_info *before,
                          const struct plugreg_param_info *after)
{
    (void)user;
    static bool is_hearing;
    REQUIRE(!is_hearing, "a listener hears two changes at once");
    is_hearing = true;
    REQUIRE(strcmp(before->text, after->text) != 0, "%s is announced unchanged", after->name);
    linger(SLOW_LISTENER);
    if (!strcmp(after->name, "TORTURE_HOST_NUMBER")) {
        REQUIRE(before->value.integer == last_heard_number,
                "a listener hears changes out of order");
        last_heard_number = after->value.integer;
    }
    notifications += !strcmp(after->name, "TORTURE_HOST_UPDATED");
    is_hearing = false;
}

static void hear_for_a_while(void *term, const struct plugreg_param_info *before,
                             const struct plugreg_param_info *after)
{
    (void)before, (void)after;
    term_check(term, "a listener", "an unlisten");
    nap(1000); /* so that an unlisten often finds it running */
    term_check(term, "a listener", "an unlisten");
}

static bool listen_for_a_while(void)
{
    static struct model listener;
    if (!model_claim(&listener))
        return false;
    struct term *term = term_begin();
    MUST(plugreg_params_listen(&host_params, hear_for_a_while, term, &reason));
    nap(4000);
    enum plugreg_status status;
    do
        status = plugreg_params_unlisten(&host_params, hear_for_a_while, term);
    while (status == PLUGREG_TIMEOUT);
    model_release(&listener);
    return term_end(term, status, 0);
}

static void start(void)
{
    settings_path = scratch("settings/torture.conf");
    write_settings(0);
    struct plugreg_sources sources = {.size = sizeof sources, .system_file = settings_path};
    MUST(plugreg_params_set_sources(&host_params, &sources, &reason));
    MUST(plugreg_params_attach(registry, &host_params, &reason));
    MUST(plugreg_params_listen(&host_params, hear_in_order, NULL, &reason));
    MUST(plugreg_params_watch(registry, &reason));
}

static void finish(void)
{
    REQUIRE(notifications == updated_model.version,
            "%" PRIu64 " updates were made, but %" PRIu64 " announced", updated_model.version,
            notifications);
    REQUIRE(last_heard_number == host_number(), "the last change that was heard is not the last");
    plugreg_params_unwatch(registry);
}

static struct operation operations[] = {
    OPERATION(update_one, WRITE, 4),          OPERATION(update_together, WRITE, 6),
    OPERATION(update_in_two_steps, WRITE, 3), OPERATION(update_is_refused, WRITE, 1),
    OPERATION(update_plugin_param, WRITE, 3), OPERATION(rewrite_and_reload, WRITE, 2),
    OPERATION(watch_settings_anew, WRITE, 1), OPERATION(create_and_destroy_scope, WRITE, 2),
    OPERATION(listen_for_a_while, WRITE, 2),  OPERATIONS_END,
};
const struct subject param_writes = {operations, start, finish};
