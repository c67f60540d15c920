#include "registry/slots/plugin.h"
#include "registry/base/pack.h"
#include "registry/base/path.h"
#include "registry/loading/library.h"
#include "registry/loading/tokens.h"
#include "registry/params/params.h"

#include <errno.h>

const char *plugreg_plugin_path(const struct plugreg_plugin *plugin)
{
    return plugin->texts->path;
}

const char *plugreg_plugin_name(const struct plugreg_plugin *plugin)
{
    return plugin->texts->name ? plugin->texts->name : plugin->texts->path;
}

const char *plugreg_plugin_build_id(const struct plugreg_plugin *plugin)
{
    return plugin->texts->build_id;
}

int plugreg_plugin_version(const struct plugreg_plugin *plugin)
{
    return plugin->exports[0].version ? plugin->exports[0].version->number : 0;
}

struct plugreg_library *plugreg_plugin_library(const struct plugreg_plugin *plugin)
{
    return plugin->instance.library;
}

const struct plugreg_export *plugreg_plugin_exports(const struct plugreg_plugin *plugin)
{
    return plugin->exports;
}

/* It pins by way of a count of holds, which need not be kept since it only ever has that one. */
struct plugreg_plugin *plugreg_plugin_outgoing(const struct plugreg_plugin *plugin)
{
    if (!plugin)
        return NULL;
    struct plugreg_plugin *starting = plugin_of(&plugin->instance);
    writer_lock();
    if (starting->instance.state == INSTANCE_STARTING && !starting->outgoing &&
        plugin_config(starting) == slot_config_locked(starting->slot) &&
        (starting->outgoing = starting->slot->head.plugin))
        holds_take_locked(&(size_t){0}, &starting->outgoing->head.pins);
    struct plugreg_plugin *outgoing = starting->outgoing;
    writer_unlock();
    return outgoing;
}

static void release_outgoing_locked(struct plugreg_plugin *plugin)
{
    if (plugin->outgoing)
        holds_drop_locked(&(size_t){1}, &plugin->outgoing->head.pins);
    plugin->outgoing = NULL;
}

static enum plugreg_status start(struct instance *instance, const void *unused, char **why)
{
    (void)unused;
    struct plugreg_plugin *plugin = plugin_of(instance);
    const struct plugreg_slot_spec *spec = &plugin_config(plugin)->spec;
    const struct plugreg_export *found = &plugin->exports[0];
    enum plugreg_status status = PLUGREG_OK, refusal = PLUGREG_WRONG_VERSION;
    char *reason = NULL;
    if (spec->adapt && found->version && found->version != spec->versions) {
        plugin->head.table = plugin->own_table;
        errno = 0;
        status = spec->adapt(spec->user, found->version->number, found->table, plugin->own_table,
                             &reason);
        /* The hook itself may have removed the slot, and been told that no other hook follows. */
        writer_lock();
        if (!status && instance->spec != instance->owner->spec)
            status = plugreg_fail(&reason, refusal = PLUGREG_INVALID, "the slot has been removed");
        writer_unlock();
    }
    if (!status && spec->init) {
        refusal = PLUGREG_INIT_FAILED;
        errno = 0;
        status = spec->init(spec->user, plugin, &plugin->head.context, &reason);
    }
    if (status)
        status = plugreg_fail(
            why, plugreg_status_of_hook(status, refusal), "%s %s: %s", plugin->texts->path,
            refusal == PLUGREG_WRONG_VERSION ? "has an older version that could not be adapted"
                                             : "failed to initialise",
            message_or_text(reason, status));
    free(reason);
    return status;
}

static enum plugreg_status finish(struct instance *instance, char **why)
{
    (void)why;
    const struct plugreg_slot_spec *spec = &plugin_config(plugin_of(instance))->spec;
    spec->fini(spec->user, plugin_of(instance));
    return PLUGREG_OK;
}

static void free_locked(struct instance *instance)
{
    release_outgoing_locked(plugin_of(instance)); /* after a failed init, or a fork during one */
    config_release_locked(instance->spec);
    free(plugin_of(instance)->spare_tenure);
    free(plugin_of(instance)->texts);
    free(plugin_of(instance));
}

static bool let_go_unlocking(struct instance *instance)
{
    return !plugin_of(instance)->has_left ||
           params_release_unlocking(instance->owner->registry, instance->library);
}

static const struct instance_kind kind = {start,       finish, params_sweep,
                                          free_locked, true,   let_go_unlocking};

bool is_plugin(const struct instance *instance)
{
    return instance->kind == &kind;
}

static void pack_texts(struct packer *packer, void *record)
{
    const struct plugin_texts *texts = record;
    pack_text(packer, &texts->path);
    pack_text(packer, &texts->build_id);
    pack_text(packer, &texts->name);
}

/* NULL if memory ran out. */
static struct plugin_texts *texts_make(struct plugreg_library_info info, const char *name)
{
    /* A watch loads this name again, perhaps after the host has changed its folder. */
    bool is_path = name && strchr(name, '/') && !(*name == '$' && tokens_are_in(name));
    char *absolute = is_path ? path_absolute(name) : NULL;
    struct plugin_texts texts = {info.path, info.build_id, is_path ? absolute : name};
    struct plugin_texts *copy =
        is_path && !absolute ? NULL : pack(&texts, sizeof texts, pack_texts);
    free(absolute);
    return copy;
}

static bool runs_a_copy(const struct slot_config *config, const char *name)
{
    return config->spec.live && name && strcmp(name, PLUGREG_HOST_PROGRAM) != 0;
}

enum plugreg_status plugin_open(const struct plugreg *registry, const struct slot_config *config,
                                const char *name, struct plugreg_library **library, char **why)
{
    unsigned copy = runs_a_copy(config, name) ? PLUGREG_LIBRARY_PRIVATE_COPY : 0;
    return library_open_for((struct copy_owner){registry->serial, config->serial}, config->caller,
                            name, config->spec.library_flags | copy, library, why);
}

/* With a reference to the config. NULL if memory ran out. */
static struct plugreg_plugin *plugin_make(const struct load *load, struct plugreg_library *library,
                                          const char *name, const struct plugreg_builtin *builtin)
{
    const struct plugreg_slot_spec *spec = &load->config->spec;
    size_t line = _Alignof(struct plugreg_plugin);
    size_t size = sizeof(struct plugreg_plugin) + (spec->table_size + line - 1) / line * line;
    struct plugin_texts *texts =
        builtin ? texts_make((struct plugreg_library_info){builtin->name, "", NULL}, NULL)
                : texts_make(plugreg_library_describe(library),
                             runs_a_copy(load->config, name) ? name : NULL);
    struct plugreg_plugin *plugin = texts ? aligned_alloc(line, size) : NULL;
    writer_lock();
    bool is_whole = plugin && (builtin || served_reserve_locked(load->config));
    load->config->references += is_whole;
    writer_unlock();
    if (!is_whole) {
        free(texts);
        free(plugin);
        return NULL;
    }
    memset(plugin, 0, size);
    plugin->slot = load->slot;
    plugin->builtin = builtin;
    plugin->texts = texts;
    uintptr_t key =
        builtin ? (uintptr_t)builtin->table ^ served_hash(builtin->name) : (uintptr_t)library;
    plugin->instance = (struct instance){
        .kind = &kind,
        .owner = &load->slot->owner,
        .spec = load->config,
        .key = spec->init || spec->fini ? key : 0, /* without them, nothing must happen only once */
        .library = library,
        .hosts = load->config->hosts,
        .needs_finish = spec->fini,
        .retired = {.pins = &plugin->head.pins, .name = load->slot->text, .path = texts->path},
    };
    return plugin;
}

static struct instance *find_pending_locked(const struct load *load)
{
    struct instance *instance;
    OWNER_EACH (instance, &load->slot->owner)
        if (plugin_of(instance)->is_pending && instance->state == INSTANCE_READY)
            return instance;
    return NULL;
}

/*
 * A constructor makes a first use with a copy that it opened itself, beside the thread that it
 * holds up. Whichever of the two comes here second takes the other's plugin, so there is one init.
 */
static enum plugreg_status get_unlocking(const struct load *load, struct plugreg_plugin *fresh,
                                         struct instance **result, char **why)
{
    struct condition condition = load->condition;
    bool is_lazy = condition.holds_locked && !load->is_watch;
    if (condition.holds_locked && !condition.holds_locked(condition.user))
        return PLUGREG_OK;
    if (is_lazy && (*result = find_pending_locked(load))) {
        instance_use_locked(*result);
        return PLUGREG_OK;
    }
    enum plugreg_status status = instance_get_unlocking(&fresh->instance, NULL, result, why);
    if (!status) {
        release_outgoing_locked(fresh);
        plugin_of(*result)->asked_as = fresh->asked_as;
        plugin_of(*result)->is_pending |= is_lazy && condition.holds_locked(condition.user);
    }
    return status;
}

enum plugreg_status plugin_prepare(const struct load *load, struct plugreg_library *library,
                                   const char *name, const struct plugreg_builtin *builtin,
                                   struct plugreg_plugin **result, char **why)
{
    const struct plugreg_slot_spec *spec = &load->config->spec;
    struct plugreg_plugin *fresh = plugin_make(load, library, name, builtin);
    enum plugreg_status status = fresh ? plugin_bind(fresh, why) : fail_no_memory(why);
    /* The init hook may read what was updated at run time. */
    if (!status && library)
        status = params_preset(load->slot->owner.registry, library, why);

    struct instance *instance = NULL;
    struct visit visit;
    writer_lock();
    if (!status && (spec->adapt || spec->init))
        status = gate_enter_locked(&visit, &load->slot->owner, 0, "this slot's own init hook", why);
    else if (!status)
        gate_join_locked(&visit, &load->slot->owner);
    if (!status) {
        fresh->asked_as = name ? served_hash(name) : 0;
        status = get_unlocking(load, fresh, &instance, why);
        gate_leave_locked(&visit);
    }
    *result = instance ? plugin_of(instance) : NULL;

    bool is_taken = fresh && *result == fresh;
    if (fresh && !is_taken)
        free_locked(&fresh->instance);
    writer_unlock();
    if (!is_taken)
        plugreg_library_close(library);
    return status;
}
