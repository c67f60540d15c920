/* Listeners: the order in which they hear, how they end, and the libraries that they are in. */
#include "tests/params/scenarios.h"

#include <dlfcn.h>

PLUGREG_PARAMS(u, "U_");
PLUGREG_PARAM_INT(u, number, "NUMBER", 0, "Of another registry.", PLUGREG_LIVE);

static const char *heard = "", *heard_by_another = "";

static void remember(void *all, const struct plugreg_param_info *before,
                     const struct plugreg_param_info *after)
{
    *(const char **)all = format_text("%s%s>%s ", *(const char **)all, before->text, after->text);
    raise_event(LISTENER);
}

static void start_listening(void)
{
    attach();
    assert_ok(plugreg_params_listen(&t_params, remember, &heard, &last_why));
}

static void set_to_1(void)
{
    assert_updates("T_NUMBER", "1");
}

static void set_to_2(void)
{
    assert_updates("T_NUMBER", "2");
}

static void halve_down_to_100(void *user, const struct plugreg_param_info *before,
                              const struct plugreg_param_info *after)
{
    (void)user, (void)before;
    if (after->value.integer <= 100)
        return;
    assert_updates("T_NUMBER", format_text("%d", (int)after->value.integer / 2));
    assert_int_equal(t_number(), after->value.integer / 2);
}

static void updates_that_a_listener_makes_are_heard_in_order_by_all(void)
{
    start_listening();
    assert_ok(plugreg_params_listen(&t_params, halve_down_to_100, NULL, &last_why));
    assert_ok(plugreg_params_listen(&t_params, remember, &heard_by_another, &last_why));
    assert_updates("T_NUMBER", "400");
    assert_string_equal(heard, "-1>400 400>200 200>100 ");
    assert_string_equal(heard_by_another, heard);
}

static void an_update_waits_until_the_one_before_has_been_heard(void)
{
    start_listening();
    assert_ok(plugreg_params_listen(&t_params, remember, &heard_by_another, &last_why));
    struct crew *first = stall_in(LISTENER, set_to_1), *second = crew_start_waiting(1, set_to_2);
    assert_int_equal(t_number(), 1);
    resume();
    crew_join(first);
    crew_join(second);
    assert_string_equal(heard_by_another, "-1>1 1>2 ");
}

static void a_stalled_listener_holds_up_no_other_registry(void)
{
    start_listening();
    struct crew *updater = stall_in(LISTENER, set_to_1);
    struct plugreg *other;
    assert_ok(plugreg_create(NULL, &other, &last_why));
    assert_ok(plugreg_params_attach(other, &u_params, &last_why));
    assert_ok(plugreg_params_listen(&u_params, remember, &heard_by_another, &last_why));
    assert_ok(plugreg_param_update(other, "U_NUMBER", "5", &last_why));
    assert_ok(plugreg_params_reload(other, &last_why));
    assert_ok(plugreg_params_unlisten(&u_params, remember, &heard_by_another));
    assert_string_equal(heard_by_another, "0>5 ");
    resume();
    crew_join(updater);
    assert_ok(plugreg_destroy(other));
}

static void unlisten(void)
{
    assert_ok(plugreg_params_unlisten(&t_params, remember, &heard));
}

static void detach(void)
{
    assert_ok(plugreg_params_detach(registry, &t_params));
}

static void destroy(void)
{
    assert_ok(plugreg_destroy(registry));
}

static void end_during_the_listener(void (*change)(void), void (*end)(void))
{
    struct crew *changer = stall_in(LISTENER, change), *ender = crew_start_waiting(1, end);
    resume();
    crew_join(ender);
    assert_string_equal(heard, "-1>1 ");
    crew_join(changer);
}

static void an_unlisten_waits_for_the_running_listener_which_then_hears_no_more(void)
{
    start_listening();
    end_during_the_listener(set_to_1, unlisten);
    set_to_2();
    assert_int_equal(raised(LISTENER), 1);
    assert_fails(plugreg_params_unlisten(&t_params, remember, &heard), PLUGREG_NOT_FOUND, "");
}

static void a_detach_waits_for_the_running_listener(void)
{
    start_listening();
    end_during_the_listener(set_to_1, detach);
    assert_string_equal(text_of("T_NUMBER"), "(absent)");
}

static const char *settings;

static void watch_settings(void)
{
    put("T_CONF_FILE", settings = scratch("watched.conf"));
    write_text(settings, "");
    assert_ok(plugreg_params_watch(registry, &last_why));
}

static void write_number(void)
{
    write_text(settings, "T_NUMBER=1\n");
}

static void a_destroy_waits_for_a_listener_on_the_watchers_thread(void)
{
    watch_settings();
    start_listening();
    end_during_the_listener(write_number, destroy);
}

static void update_and_unlisten(void)
{
    set_to_2();
    unlisten();
}

static void a_listener_that_unlistens_does_not_hear_what_was_queued(void)
{
    start_listening();
    assert_ok(plugreg_params_listen(&t_params, remember, &heard_by_another, &last_why));
    once_on(LISTENER, update_and_unlisten);
    set_to_1();
    assert_string_equal(heard, "-1>1 ");
    assert_string_equal(heard_by_another, "-1>1 1>2 ");
}

static void a_listener_may_detach_its_set(void)
{
    start_listening();
    once_on(LISTENER, detach);
    set_to_1();
    assert_int_equal(t_number(), 1);
    assert_string_equal(text_of("T_NUMBER"), "(absent)");
}

static void unlisten_and_detach(void)
{
    unlisten();
    set_to_1();
    detach();
    assert_string_equal(heard, "");
}

static void an_unlisten_and_a_detach_succeed_inside_a_section(void)
{
    start_listening();
    struct plugreg_guard guard = plugreg_read_begin();
    unlisten_and_detach();
    plugreg_read_end(guard);
}

static void an_unlisten_and_a_detach_succeed_at_exit(void)
{
    assert_int_equal(atexit(unlisten_and_detach), 0);
    start_listening();
    serve(PLUGIN("params_v1")); /* which moves plugreg's own exit hook ahead of that one */
}

static void close_the_library_during(enum event event, void (*change)(void))
{
    struct crew *changer = stall_in(event, change);
    close_listening();
    assert_int_equal(raised(DESTRUCTOR), 0);
    resume();
    crew_join(changer);
    assert_eventually(!count_mappings("params_listening"));
}

static void listen_from_a_library(void)
{
    attach();
    assert_ok(plugreg_params_listen(&t_params, open_listening()->listener, NULL, &last_why));
}

static void a_listeners_library_stays_during_an_update(void)
{
    listen_from_a_library();
    close_the_library_during(LISTENER, set_to_1);
}

static void a_listeners_library_stays_on_the_watchers_thread(void)
{
    watch_settings();
    listen_from_a_library();
    close_the_library_during(LISTENER, write_number);
}

static void set_depth(void)
{
    assert_updates("T_V_DEPTH", "5");
}

static void a_checks_library_stays_during_an_update(void)
{
    assert_ok(plugreg_params_attach(registry, open_listening()->set, &last_why));
    close_the_library_during(CHECK, set_depth);
}

static void a_listener_whose_library_is_gone_is_not_called(void)
{
    listen_from_a_library();
    close_listening();
    assert_int_equal(count_mappings("params_listening"), 0);
    set_to_1();
    assert_int_equal(raised(LISTENER), 0);
}

static void a_library_stays_though_its_listener_came_during_the_update(void)
{
    start_listening();
    struct crew *updater = stall_in(LISTENER, set_to_1);
    assert_ok(plugreg_params_listen(&t_params, open_listening()->listener, NULL, &last_why));
    close_the_library_during(LISTENER, resume);
    crew_join(updater);
}

static void a_plugin_that_is_unloaded_stays_until_its_listener_returns(void)
{
    struct plugreg_slot *slot = serve(PLUGIN("params_listening"));
    struct crew *updater = stall_in(LISTENER, set_depth);
    assert_fails(plugreg_slot_close(slot, 20, &last_why), PLUGREG_TIMEOUT, "read section");
    assert_int_equal(raised(DESTRUCTOR), 0);
    resume();
    crew_join(updater);
    assert_ok(plugreg_drain(registry, DRAIN_MS, &last_why));
    assert_int_equal(raised(DESTRUCTOR), 1);
}

static struct plugreg_params *extender;
static struct plugreg_param *extenders_param;

static void attach_extender(void)
{
    assert_ok(plugreg_params_attach(registry, extender, &last_why));
}

static void attach_a_library_with_a_callback(void)
{
    const struct listening *listening = open_listening();
    struct plugreg_sources sources = {.size = sizeof sources,
                                      .environment = listening->environment};
    const struct plugreg_param_spec spec = {"RINGS", PLUGREG_TYPE_INT, "1", "Fixed.", NULL};
    attach();
    assert_ok(plugreg_params_set_sources(listening->set, &sources, &last_why));
    assert_ok(plugreg_params_attach(registry, listening->set, &last_why));
    assert_ok(plugreg_params_create("x", "T_V_X_", NULL, &spec, 1, &extender, &extenders_param,
                                    &last_why));
}

static void read_extender(void)
{
    assert_int_equal(plugreg_param_value(extenders_param).integer, 1);
}

static void freeze_extender(void)
{
    assert_ok(plugreg_params_freeze(extender, &last_why));
}

static void read_undeclared_variable(void)
{
    struct plugreg_setting *setting;
    assert_ok(plugreg_variable_read(registry, "T_V_PLUGIN", &setting, &last_why));
    assert_null(setting);
}

static void ignore_unknown(void *user, const struct plugreg_setting *setting,
                           const char *suggestion)
{
    (void)user, (void)setting, (void)suggestion;
}

static void visit_unknown(void)
{
    plugreg_params_visit_unknown(registry, ignore_unknown, NULL);
}

static void make_a_scope_that_names_it(void)
{
    struct plugreg_scope *scope;
    assert_ok(plugreg_scope_create(&t_params, &(struct plugreg_assignment){"T_V_DEPTH", "5"}, 1,
                                   &scope, &last_why));
    plugreg_scope_destroy(scope);
}

static void a_callbacks_library_stays_while_a_set_that_extends_it_is_attached(void)
{
    attach_a_library_with_a_callback();
    close_the_library_during(ENVIRONMENT, attach_extender);
}

static void a_callbacks_library_stays_during_the_first_read_of_such_a_set(void)
{
    attach_a_library_with_a_callback();
    attach_extender();
    close_the_library_during(ENVIRONMENT, read_extender);
}

static void a_callbacks_library_stays_while_such_a_set_is_frozen(void)
{
    attach_a_library_with_a_callback();
    attach_extender();
    close_the_library_during(ENVIRONMENT, freeze_extender);
}

static void a_callbacks_library_stays_while_its_host_is_attached(void)
{
    attach_a_library_with_a_callback();
    detach();
    close_the_library_during(ENVIRONMENT, attach);
}

static void a_callbacks_library_stays_while_a_variable_is_read(void)
{
    attach_a_library_with_a_callback();
    close_the_library_during(ENVIRONMENT, read_undeclared_variable);
}

static void a_callbacks_library_stays_while_unknown_names_are_listed(void)
{
    attach_a_library_with_a_callback();
    put("T_V_OTHER", "1");
    close_the_library_during(ENVIRONMENT, visit_unknown);
}

static void a_callbacks_library_stays_while_a_scope_names_its_parameter(void)
{
    attach_a_library_with_a_callback();
    close_the_library_during(ENVIRONMENT, make_a_scope_that_names_it);
}

static struct drained {
    struct plugreg *registry;
    struct plugreg_slot *slot;
    void (*work)(void);
    struct crew *worker;
} drained;

static void start_work_and_drain(void)
{
    drained.worker = crew_start_waiting(1, drained.work);
    plugreg_slot_unload(drained.slot);
    assert_ok(plugreg_drain(drained.registry, DRAIN_MS, &last_why));
}

/* A destructor keeps the loader locked, and may drain, which waits for every read section. */
static void drain_in_a_destructor_during(void (*work)(void))
{
    static const struct plugreg_builtin builtins[] = {{"plain", ""}, {NULL, NULL}};
    static const struct plugreg_version versions[] = {{"unused", 1}, {NULL, 0}};
    struct plugreg_slot_spec spec = {
        .size = sizeof spec, .name = "own", .versions = versions, .builtins = builtins};
    struct plugreg *other;
    struct plugreg_slot *slot;
    assert_ok(plugreg_create(NULL, &other, &last_why));
    assert_ok(plugreg_slot_create(other, &spec, &slot, &last_why));
    assert_ok(plugreg_slot_load(slot, "plain", &last_why));
    void *bystander =
        dlopen(copy_over(PLUGIN("params_listening"), scratch("bystander.so")), RTLD_NOW);
    assert_non_null(bystander);
    drained = (struct drained){other, slot, work, NULL};
    once_on(DESTRUCTOR, start_work_and_drain);
    assert_int_equal(dlclose(bystander), 0);
    crew_join(drained.worker);
    assert_ok(plugreg_destroy(other));
}

static void ask_whether_extender_is_set(void)
{
    assert_false(plugreg_param_is_set(extenders_param));
}

static void read_extenders_variable(void)
{
    struct plugreg_setting *setting;
    assert_ok(plugreg_variable_read(registry, "T_V_X_RINGS", &setting, &last_why));
    free(setting);
}

static void no_section_is_open_while_a_hold_waits_for_the_loader(void)
{
    void (*const works[])(void) = {read_undeclared_variable, visit_unknown,
                                   make_a_scope_that_names_it, ask_whether_extender_is_set,
                                   read_extenders_variable};
    attach_a_library_with_a_callback();
    attach_extender();
    for (size_t i = 0; i < COUNT(works); i++)
        drain_in_a_destructor_during(works[i]);
}

static void nor_is_one_during_a_first_read(void)
{
    attach_a_library_with_a_callback();
    attach_extender();
    drain_in_a_destructor_during(read_extender);
}

static void nor_is_one_during_a_freeze(void)
{
    attach_a_library_with_a_callback();
    attach_extender();
    drain_in_a_destructor_during(freeze_extender);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct scenario scenarios[] = {
        SCENARIO(updates_that_a_listener_makes_are_heard_in_order_by_all),
        SCENARIO(an_update_waits_until_the_one_before_has_been_heard),
        SCENARIO(a_stalled_listener_holds_up_no_other_registry),
        SCENARIO(an_unlisten_waits_for_the_running_listener_which_then_hears_no_more),
        SCENARIO(a_detach_waits_for_the_running_listener),
        SCENARIO(a_destroy_waits_for_a_listener_on_the_watchers_thread),
        SCENARIO(a_listener_that_unlistens_does_not_hear_what_was_queued),
        SCENARIO(a_listener_may_detach_its_set),
        SCENARIO(an_unlisten_and_a_detach_succeed_inside_a_section),
        SCENARIO(an_unlisten_and_a_detach_succeed_at_exit),
        SCENARIO(a_listeners_library_stays_during_an_update),
        SCENARIO(a_listeners_library_stays_on_the_watchers_thread),
        SCENARIO(a_checks_library_stays_during_an_update),
        SCENARIO(a_listener_whose_library_is_gone_is_not_called),
        SCENARIO(a_library_stays_though_its_listener_came_during_the_update),
        SCENARIO(a_plugin_that_is_unloaded_stays_until_its_listener_returns),
        SCENARIO(a_callbacks_library_stays_while_a_set_that_extends_it_is_attached),
        SCENARIO(a_callbacks_library_stays_during_the_first_read_of_such_a_set),
        SCENARIO(a_callbacks_library_stays_while_such_a_set_is_frozen),
        SCENARIO(a_callbacks_library_stays_while_its_host_is_attached),
        SCENARIO(a_callbacks_library_stays_while_a_variable_is_read),
        SCENARIO(a_callbacks_library_stays_while_unknown_names_are_listed),
        SCENARIO(a_callbacks_library_stays_while_a_scope_names_its_parameter),
        SCENARIO(no_section_is_open_while_a_hold_waits_for_the_loader),
        SCENARIO(nor_is_one_during_a_first_read),
        SCENARIO(nor_is_one_during_a_freeze),
    };
    return scenarios_run(scenarios, COUNT(scenarios), argv);
}
