#include "tests/torture/params.h"

static struct plugreg_scope *lasting_scope;

/* The N of "nN,nN". */
static long number_in_text(const char *text)
{
    char expected[64];
    long number = strtol(text + 1, NULL, 10);
    snprintf(expected, sizeof expected, "n%ld,n%ld", number, number);
    REQUIRE(!strcmp(text, expected), "a live string is garbled or freed");
    return number;
}

static long number_in_list(const struct plugreg_filter *list)
{
    REQUIRE(list->count == 2 && plugreg_filter_match(list, list->items[1].name, PLUGREG_ANY_PORT) &&
                !strcmp(list->items[0].name, list->items[1].text),
            "a live list is garbled or freed");
    return strtol(list->items[0].name + 1, NULL, 10);
}

static bool read_numbers(void)
{
    static _Thread_local uint64_t last_updated, last_filed;
    uint64_t floor = model_floor(&updated_model);
    require_fresh("an updated parameter", host_updated(), floor, &last_updated);
    floor = model_floor(&filed_model);
    require_fresh("a reloaded parameter", host_filed(), floor, &last_filed);
    REQUIRE(host_fixed() == FIXED_VALUE, "a fixed parameter changed");
    REQUIRE(host_number() <= NUMBER_MAX && host_real() <= NUMBER_MAX, "a refused update shows");
    return true;
}

static bool read_live_texts(void)
{
    struct plugreg_guard guard = plugreg_read_begin();
    const char *text = host_text(guard);
    const struct plugreg_filter *list = host_list(guard);
    long in_text = number_in_text(text), in_list = number_in_list(list);
    dawdle();
    REQUIRE(number_in_text(text) == in_text && number_in_list(list) == in_list,
            "a live text changed inside its section");
    plugreg_read_end(guard);
    return true;
}

static void view_check(const struct plugreg_scope *view, struct plugreg_guard guard, int64_t fixed)
{
    REQUIRE(view, "there is no view");
    int64_t number = host_number_in(view);
    dawdle();
    REQUIRE(host_real_in(view) == (double)number &&
                number_in_text(host_text_in(view, guard)) == number &&
                number_in_list(host_list_in(view, guard)) == number,
            "a view shows a part of an update");
    REQUIRE(host_fixed_in(view) == fixed, "a view has the wrong fixed value");
}

static bool read_view(void)
{
    static _Thread_local uint64_t last;
    uint64_t floor = model_floor(&updated_model);
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_scope *view = plugreg_params_view(&host_params, guard);
    view_check(view, guard, FIXED_VALUE);
    require_fresh("a view", host_updated_in(view), floor, &last);
    plugreg_read_end(guard);
    return true;
}

enum plugreg_status scope_create(struct plugreg_scope **scope)
{
    struct plugreg_assignment override = {"TORTURE_HOST_FIXED", "43"};
    return plugreg_scope_create(&host_params, &override, 1, scope, &reason);
}

void scope_check(const struct plugreg_scope *scope)
{
    uint64_t floor = model_floor(&updated_model), last = 0;
    require_fresh("a scope", host_updated_in(scope), floor, &last);
    REQUIRE(host_fixed_in(scope) == SCOPED_VALUE, "a scope has lost its override");
    struct plugreg_guard guard = plugreg_read_begin();
    const char *text = host_text_in(scope, guard);
    view_check(plugreg_scope_view(scope, guard), guard, SCOPED_VALUE);
    number_in_text(text);
    require_fresh("a scope", host_updated_in(scope), floor, &last);
    plugreg_read_end(guard);
}

static bool read_scope(void)
{
    scope_check(lasting_scope);
    return true;
}

static void check_info(void *user, const struct plugreg_param_info *info)
{
    (void)user;
    REQUIRE(!strncmp(info->name, "TORTURE_", 8) && strlen(info->help) > 1 && *info->origin->where,
            "a parameter's description is garbled or freed");
    if (info->type == PLUGREG_TYPE_UINT)
        REQUIRE(strtoull(info->text, NULL, 10) == info->value.natural, "%s is not its text",
                info->name);
}

/* The plugin's parameter comes and goes with the plugin, and its description outlives it. */
static bool find_param(void)
{
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_param_info *own = plugreg_param_find(registry, "TORTURE_HOST_TEXT", guard);
    const struct plugreg_param_info *gain = plugreg_param_find(registry, GAIN_NAME, guard);
    dawdle();
    REQUIRE(own, "an attached parameter was not found");
    number_in_text(own->value.string);
    if (gain)
        check_info(NULL, gain);
    plugreg_read_end(guard);
    return gain;
}

static bool visit_params(void)
{
    plugreg_params_visit(registry, check_info, NULL);
    return true;
}

static void start(void)
{
    MUST(scope_create(&lasting_scope));
    REQUIRE(host_fixed() == FIXED_VALUE, "the environment sets TORTURE_HOST_FIXED");
}

static void finish(void)
{
    REQUIRE(host_updated() == updated_model.version &&
                host_updated_in(lasting_scope) == updated_model.version,
            "the last update does not show");
    plugreg_scope_destroy(lasting_scope);
}

static struct operation operations[] = {
    OPERATION(read_numbers, READ, 2),
    OPERATION(read_live_texts, READ, 2),
    OPERATION(read_view, READ, 2),
    OPERATION(read_scope, READ, 2),
    OPERATION(find_param, READ, 1),
    OPERATION(visit_params, READ, 1),
    OPERATIONS_END,
};
const struct subject param_reads = {operations, start, finish};
