/*
 * A live slot that follows its variable. An update prepares the plugin first, and is refused if
 * that fails. A reload is published first, since one plugin must not hold up all the settings.
 *
 * Either then enters the gate of the slot's first use, and reads the variable there. So the last
 * of several changes decides, and none is lost to a first use that has read the value before.
 */
#include "atomics/publish.h"
#include "registry/base/failure.h"
#include "registry/params/members.h"
#include "registry/plugins/variable_users.h"
#include "registry/process/observer.h"
#include "registry/process/process.h"
#include "registry/slots/tenures.h"

#include <stdlib.h>

/* A list that only grows, at its head, and so is walked without the lock. */
struct following_slot {
    struct following_slot *next;
    struct plugreg_slot *slot;
};

struct planned_swap {
    struct planned_swap *next;
    struct plugreg_slot *slot;
    bool is_left_alone;            /* a rollback puts its plugin back by other means */
    uint64_t config;               /* the serial of the config that it was prepared for */
    uint64_t value;                /* the value_hash that it was prepared for; 0 if nothing was */
    struct plugreg_plugin *plugin; /* NULL if that value names none */
};

enum cause {
    BY_CALL,   /* whose caller gets a failure */
    BY_RELOAD, /* which has succeeded by then, so a failure is logged even by a quiet slot */
    BY_WATCH,  /* which tries again by itself, and logs each failure once */
};

uint64_t value_hash(enum plugreg_status status, const char *text)
{
    return status ? UINT64_C(2) : served_hash(text ? text : "");
}

/* With a reference. NULL if the slot was removed, or made again as one that does not follow. */
static struct slot_config *config_take(const struct plugreg_slot *slot)
{
    writer_lock();
    struct slot_config *config = slot_config_locked(slot);
    config = config && config_follows(config) ? config : NULL;
    if (config)
        config->references++;
    writer_unlock();
    return config;
}

static void config_release(struct slot_config *config)
{
    writer_lock();
    config_release_locked(config);
    writer_unlock();
}

static const char *own_name(const struct plugreg *registry, const char *name,
                            struct plugreg_guard guard)
{
    const struct plugreg_param_info *info = plugreg_param_find(registry, name, guard);
    return info ? info->name : name;
}

static bool has_variable(const struct plugreg_slot *slot, const char *name)
{
    const struct plugreg *registry = slot->owner.registry;
    struct plugreg_guard guard = plugreg_read_begin();
    writer_lock();
    const struct slot_config *config = slot_config_locked(slot);
    bool has =
        config && config_follows(config) &&
        !strcmp(own_name(registry, config->spec.variable, guard), own_name(registry, name, guard));
    writer_unlock();
    plugreg_read_end(guard);
    return has;
}

static bool include(const struct plugreg *registry, const char *name)
{
    FOR_EACH (item, FOLLOW(registry->following))
        if (has_variable(item->slot, name))
            return true;
    return false;
}

/* A slot that nobody has used yet, or that was emptied, reads its variable at its next use. */
static bool is_behind(const struct plugreg_slot *slot, uint64_t value)
{
    writer_lock();
    bool behind = slot->head.plugin ? slot->head.plugin->chosen_by != value : slot->settled;
    writer_unlock();
    return behind;
}

static struct planned_swap *swap_of(struct planned_swap *swaps, const struct plugreg_slot *slot)
{
    while (swaps && swaps->slot != slot)
        swaps = swaps->next;
    return swaps;
}

static enum plugreg_status prepare_swap(struct planned_swap *swap,
                                        const struct plugreg_setting *variable, char **why)
{
    struct slot_config *config = config_take(swap->slot);
    uint64_t value = value_hash(PLUGREG_OK, variable->text);
    enum plugreg_status status = PLUGREG_OK;
    swap->is_left_alone = observer->is_restoring(swap->slot);
    if (config && !swap->is_left_alone && is_behind(swap->slot, value)) {
        swap->config = config->serial;
        swap->value = value;
        status = slot_prepare(&(struct load){.slot = swap->slot, .variable = variable}, NULL,
                              &swap->plugin, why);
    }
    config_release(config);
    return status;
}

static enum plugreg_status prepare(const struct plugreg *registry, const char *name,
                                   const char *text, struct planned_swap **swaps, char **why)
{
    FOR_EACH (item, FOLLOW(registry->following)) {
        if (swap_of(*swaps, item->slot) || !has_variable(item->slot, name))
            continue;
        struct planned_swap *swap = malloc(sizeof *swap);
        if (!swap)
            return fail_no_memory(why);
        *swap = (struct planned_swap){.next = *swaps, .slot = item->slot};
        *swaps = swap;
        enum plugreg_status status =
            prepare_swap(swap, &(struct plugreg_setting){.name = name, .text = text}, why);
        if (status)
            return status;
    }
    return PLUGREG_OK;
}

static void preview(const struct planned_swap *swaps, const char *name,
                    plugreg_plugin_visitor *visit, void *user)
{
    FOR_EACH (swap, swaps) {
        if (swap->is_left_alone || !has_variable(swap->slot, name))
            continue;
        struct plugreg_plugin *staying = swap->value ? NULL : plugreg_slot_pin(swap->slot);
        if (staying || swap->plugin)
            visit(user, swap->slot, staying ? staying : swap->plugin);
        plugreg_plugin_unpin(staying);
    }
}

static void discard(struct planned_swap *swaps)
{
    for (struct planned_swap *next; swaps; swaps = next) {
        next = swaps->next;
        plugreg_slot_discard(swaps->plugin);
        free(swaps);
    }
}

/* Only an optional slot can choose nothing. It then goes on following. */
static void choose_nothing(struct plugreg_slot *slot, const struct slot_config *config)
{
    writer_lock();
    if (config == slot_config_locked(slot)) {
        slot_empty_locked(slot);
        PUBLISH(slot->settled, true);
    }
    writer_unlock();
    process_renew_exit_hook();
}

/*
 * The variable's value_hash, or 0 if it cannot be had just now. After an update that gave a text it
 * needs no memory. It is no first read, which would make a fixed parameter refuse a reload.
 */
static uint64_t peek(struct plugreg *registry, const char *variable)
{
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_param_info *info = plugreg_param_find(registry, variable, guard);
    const char *text = info ? info->text : remembered_update(registry, variable);
    bool is_known = info || (text && !plugreg_text_alike(text, PLUGREG_USE_DEFAULT));
    uint64_t value = value_hash(PLUGREG_OK, text);
    plugreg_read_end(guard);
    if (is_known)
        return value;
    struct plugreg_setting *setting;
    enum plugreg_status status = plugreg_variable_read(registry, variable, &setting, NULL);
    value =
        plugreg_status_may_pass(status) ? 0 : value_hash(status, setting ? setting->text : NULL);
    free(setting);
    return value;
}

/* For a change that has not prepared the plugin of the present value. */
static enum plugreg_status prepare_now(struct load *load, const struct slot_config *config,
                                       struct plugreg_plugin **plugin, char **why)
{
    struct plugreg_setting *setting, unset = {0};
    char *message = NULL;
    enum plugreg_status status = plugreg_variable_read(load->slot->owner.registry,
                                                       config->spec.variable, &setting, &message);
    if (status)
        return slot_report(load->slot, status == load->logged, status, message, why);
    load->variable = setting ? setting : &unset;
    status = slot_prepare(load, NULL, plugin, why);
    load->variable = NULL;
    free(setting);
    return status;
}

static enum plugreg_status commit_plugin(struct plugreg_plugin *plugin, bool quiet, char **why)
{
    const struct plugreg_slot *slot = plugin->slot;
    char *message = NULL;
    enum plugreg_status status = slot_commit_untold(plugin, &message);
    return slot_report(slot, quiet, status, message, why);
}

/* After a failure the value does not count as seen, so the next reload tries again. */
static enum plugreg_status follow_in_gate(struct planned_swap *swap, struct slot_config *config,
                                          enum cause cause, char **why)
{
    struct plugreg_slot *slot = swap->slot;
    uint64_t value = peek(slot->owner.registry, config->spec.variable);
    struct load load = {.slot = slot, .is_watch = cause != BY_CALL};
    writer_lock();
    if (cause == BY_WATCH && config->tried_value == value)
        load.logged = config->outcome;
    writer_unlock();

    enum plugreg_status status = PLUGREG_OK;
    if (!value || is_behind(slot, value)) {
        struct plugreg_plugin *plugin = NULL;
        if (swap->config == config->serial && swap->value == value) {
            plugin = swap->plugin;
            swap->plugin = NULL;
        } else {
            status = prepare_now(&load, config, &plugin, why);
        }
        if (plugin)
            status = commit_plugin(plugin, config->spec.quiet && cause == BY_CALL, why);
        else if (!status)
            choose_nothing(slot, config);
    }
    writer_lock();
    config->seen_value = status ? config->seen_value : value;
    config->tried_value = value;
    config->outcome = status;
    writer_unlock();
    return status;
}

/* A slot that is not in use does not read its variable, which would fix a parameter too early. */
static enum plugreg_status follow(struct planned_swap *swap, struct slot_config *config,
                                  enum cause cause, char **why)
{
    struct plugreg_slot *slot = swap->slot;
    struct visit visit;
    char *message = NULL;
    enum plugreg_status status = gate_enter(&visit, slot, PLUGREG_GATE_NESTS | PLUGREG_GATE_OPENS,
                                            "a load by the slot's variable", &message);
    if (status)
        return slot_report(slot, false, status, message, why);
    writer_lock();
    bool is_in_use = config == slot_config_locked(slot) && (slot->head.plugin || slot->settled);
    if (!is_in_use)
        config->seen_value = 0;
    writer_unlock();
    if (is_in_use)
        status = follow_in_gate(swap, config, cause, why);
    /* The hooks come outside the gate, since one on another thread may be changing the variable. */
    writer_lock();
    gate_leave_locked(&visit);
    if (is_in_use)
        tenures_tell_unlocking(slot, 0, NULL);
    writer_unlock();
    return status;
}

/* A slot that was made after the prepare has no planned swap, and follows all the same. */
static bool is_reached(const struct plugreg_slot *slot, const struct planned_swap *swap,
                       const struct plugreg_assignment *assignments, size_t count)
{
    if (swap)
        return !swap->is_left_alone;
    for (size_t i = 0; i < count; i++)
        if (has_variable(slot, assignments[i].name))
            return true;
    return false;
}

/* One slot's failure does not stop the others. */
static enum plugreg_status commit(const struct plugreg *registry,
                                  const struct plugreg_assignment *assignments, size_t count,
                                  struct planned_swap *swaps, char **why)
{
    enum plugreg_status first = PLUGREG_OK;
    FOR_EACH (item, FOLLOW(registry->following)) {
        struct planned_swap *swap = swap_of(swaps, item->slot), unplanned = {.slot = item->slot};
        if (!is_reached(item->slot, swap, assignments, count))
            continue;
        char *reason = NULL;
        struct slot_config *config = config_take(item->slot);
        enum plugreg_status status =
            config ? follow(swap ? swap : &unplanned, config, BY_CALL, &reason) : PLUGREG_OK;
        config_release(config);
        if (status && !first)
            first = plugreg_fail(why, status,
                                 "the values have changed, but a slot keeps its plugin: %s",
                                 message_or_text(reason, status));
        free(reason);
    }
    return first;
}

static uint64_t seen_value(const struct slot_config *config)
{
    writer_lock();
    uint64_t value = config->seen_value;
    writer_unlock();
    return value;
}

/* A slot that was only ever loaded by name has not seen its variable, and starts from it now. */
static void see_first_value(const struct plugreg_slot *slot, struct slot_config *config)
{
    uint64_t value = seen_value(config) ? 0 : peek(slot->owner.registry, config->spec.variable);
    writer_lock();
    if (!config->seen_value)
        config->seen_value = value;
    writer_unlock();
}

static void before_reload(struct plugreg *registry)
{
    FOR_EACH (item, FOLLOW(registry->following)) {
        struct slot_config *config = config_take(item->slot);
        if (config)
            see_first_value(item->slot, config);
        config_release(config);
    }
}

/* A value that has not changed leaves alone what a load by name or a rollback has put there. */
static enum plugreg_status follow_if_changed(struct plugreg_slot *slot, struct slot_config *config,
                                             enum cause cause, char **why)
{
    uint64_t value = peek(slot->owner.registry, config->spec.variable);
    if (value)
        return value == seen_value(config)
                   ? PLUGREG_OK
                   : follow(&(struct planned_swap){.slot = slot}, config, cause, why);
    char *message = NULL;
    plugreg_fail(&message, PLUGREG_SYSTEM,
                 "it keeps its plugin, since %s cannot be looked up just now",
                 config->spec.variable);
    return slot_report(slot, config->spec.quiet && cause == BY_CALL, PLUGREG_SYSTEM, message, why);
}

static enum plugreg_status after_reload(struct plugreg *registry, bool by_watch)
{
    enum plugreg_status first = PLUGREG_OK;
    writer_lock();
    registry_retain_locked(registry); /* a hook may destroy it */
    writer_unlock();
    FOR_EACH (item, FOLLOW(registry->following)) {
        struct slot_config *config = config_take(item->slot);
        enum plugreg_status status =
            config ? follow_if_changed(item->slot, config, by_watch ? BY_WATCH : BY_RELOAD, NULL)
                   : PLUGREG_OK;
        config_release(config);
        first = first ? first : status;
    }
    writer_lock();
    registry_release_locked(registry);
    writer_unlock();
    return first;
}

enum plugreg_status plugreg_slot_follow(struct plugreg_slot *slot, char **why)
{
    if (!slot)
        return fail_null(why, __func__);
    struct slot_config *config = config_take(slot);
    if (!config)
        return plugreg_fail(why, PLUGREG_INVALID, "%s: it is not a live slot with a variable",
                            slot->text);
    see_first_value(slot, config);
    enum plugreg_status status = follow_if_changed(slot, config, BY_CALL, why);
    config_release(config);
    return status;
}

bool slot_follow_variable_locked(struct plugreg_slot *slot)
{
    static const struct variable_users users = {include, prepare,       preview,     commit,
                                                discard, before_reload, after_reload};
    struct plugreg *registry = slot->owner.registry;
    if (slot->has_followed)
        return true;
    struct following_slot *item = malloc(sizeof *item);
    if (!item)
        return false;
    *item = (struct following_slot){registry->following, slot};
    slot->has_followed = true;
    PUBLISH(registry->following, item);
    PUBLISH(registry->variable_users, &users);
    return true;
}

void slots_free_following(struct plugreg *registry)
{
    for (struct following_slot *item = registry->following, *next; item; item = next) {
        next = item->next;
        free(item);
    }
}
