/* Gathers a parameter's settings from the highest layer down, and reports the refused ones. */
#include "registry/params/resolve.h"

#include "registry/params/numbers.h"

#include <plugreg/adapter.h>

static const char *const layer_names[] = {
    [PLUGREG_LAYER_DEFAULT] = "default",
    [PLUGREG_LAYER_PLATFORM] = "platform default",
    [PLUGREG_LAYER_ENVIRONMENT] = "environment",
    [PLUGREG_LAYER_UPDATE] = "update",
    [PLUGREG_LAYER_SCOPE] = "scope",
};

struct plugreg_setting setting_make(enum plugreg_layer layer, const char *name, const char *text)
{
    return (struct plugreg_setting){
        .name = name, .text = text, .layer = layer, .where = layer_names[layer]};
}

struct own_setting {
    struct plugreg_setting setting;
    bool in_hosts_files; /* see host_files.c */
};

/* Settings are added from the highest layer down, so the first that is accepted wins. */
struct builder {
    struct pool *pool;
    const struct param *param;
    struct plugreg_param_info *info;
    const struct plugreg_setting **last;
    bool use_default, in_hosts_files;
};

static struct plugreg_setting *append(struct builder *builder, struct plugreg_setting setting)
{
    struct own_setting *own = pool_alloc(builder->pool, sizeof *own);
    if (!own)
        return NULL;
    *own = (struct own_setting){setting, builder->in_hosts_files};
    own->setting.below = NULL;
    *builder->last = &own->setting;
    builder->last = &own->setting.below;
    return &own->setting;
}

/* `setting.name` is one of the parameter's own strings; the others are copied. */
static void add(struct builder *builder, struct plugreg_setting setting)
{
    const struct domain *domain = &builder->param->domain;
    struct pool *pool = builder->pool;
    if (value_is_absent(domain, setting.text))
        return;
    setting.text = pool_copy(pool, setting.text);
    setting.refusal = pool_copy(pool, setting.refusal);
    if (setting.file) {
        setting.file = pool_copy(pool, setting.file);
        setting.where = pool_copy(pool, setting.where);
    }
    struct plugreg_setting *own = append(builder, setting);
    if (!own || own->refusal)
        return;
    if (plugreg_text_alike(own->text, PLUGREG_USE_DEFAULT)) {
        builder->use_default = true;
        return;
    }
    union plugreg_value value;
    own->refusal = value_parse(pool, domain, own->text, &value);
    bool by_user = own->layer > PLUGREG_LAYER_PLATFORM;
    if (own->refusal || builder->info->origin || (by_user && builder->use_default))
        return;
    builder->info->origin = own;
    builder->info->is_set = by_user;
    builder->info->value = value;
    builder->info->text = pool_failed(pool) ? NULL : value_print(pool, domain, value);
}

static void add_from_file(struct builder *builder, const struct conf *file)
{
    char where[WHERE_MAX];
    for (size_t i = 0; file->path && i < builder->param->spelling_count; i++) {
        const char *name = builder->param->spellings[i].name.text;
        const struct conf_setting *found = conf_find(file, name);
        if (found) {
            struct plugreg_setting setting = conf_setting_show(file, found, where);
            setting.name = name;
            add(builder, setting);
        }
    }
}

static void add_from_environment(struct builder *builder)
{
    for (size_t i = 0; i < builder->param->spelling_count; i++) {
        const char *name = builder->param->spellings[i].name.text;
        add(builder, setting_make(PLUGREG_LAYER_ENVIRONMENT, name,
                                  environment_get(builder->param->set, name)));
    }
}

const struct plugreg_setting *resolution_layer(const struct resolution *resolution,
                                               enum plugreg_layer layer)
{
    const struct plugreg_setting *setting = resolution ? resolution->info.settings : NULL;
    while (setting && setting->layer != layer)
        setting = setting->below;
    return setting;
}

static void carry_over(struct builder *builder, const struct resolution *earlier,
                       enum plugreg_layer layer, bool only_hosts)
{
    for (const struct plugreg_setting *setting = resolution_layer(earlier, layer);
         setting && setting->layer == layer; setting = setting->below) {
        builder->in_hosts_files = ((const struct own_setting *)setting)->in_hosts_files;
        if (builder->in_hosts_files || !only_hosts)
            add(builder, *setting);
    }
    builder->in_hosts_files = false;
}

static bool has_file(const struct files *files, const struct conf *file)
{
    for (size_t i = 0; i < FILE_LAYERS; i++)
        if (same_text(files->at[i].location, file->location))
            return true;
    return false;
}

/* Within a layer the set's own file comes first. A file that two sets name counts once. */
static void add_from_files(struct builder *builder, const struct resolution *earlier,
                           struct inputs inputs, enum plugreg_layer layer)
{
    const struct host_files *hosts = inputs.host_files;
    size_t index = layer - PLUGREG_LAYER_SYSTEM_FILE;
    add_from_file(builder, &inputs.files->at[index]);
    if (!hosts)
        carry_over(builder, earlier, layer, true);
    for (size_t i = 0; hosts && i < hosts->count; i++) {
        const struct conf *file = &hosts->at[i]->at[index];
        bool is_new = !has_file(inputs.files, file);
        for (size_t before = 0; before < i; before++)
            is_new &= !has_file(hosts->at[before], file);
        builder->in_hosts_files = true;
        if (is_new)
            add_from_file(builder, file);
    }
    builder->in_hosts_files = false;
}

struct resolution *resolve(struct pool *pool, const struct param *param,
                           const struct resolution *earlier, struct inputs inputs)
{
    struct resolution *resolution = pool_alloc(pool, sizeof *resolution);
    if (!resolution)
        return NULL;
    *resolution = (struct resolution){param->declared, pool};
    struct plugreg_param_info *info = &resolution->info;
    struct builder builder = {pool, param, info, &info->settings, false, false};
    for (enum plugreg_layer layer = PLUGREG_LAYER_SCOPE; layer > PLUGREG_LAYER_DEFAULT; layer--) {
        bool is_file = layer >= PLUGREG_LAYER_SYSTEM_FILE && layer <= PLUGREG_LAYER_CONF_FILE;
        if (layer == inputs.layer)
            add(&builder, setting_make(layer, info->name, inputs.text));
        else if (is_file && inputs.files)
            add_from_files(&builder, earlier, inputs, layer);
        else if (layer == PLUGREG_LAYER_ENVIRONMENT && inputs.environment)
            add_from_environment(&builder);
        else
            carry_over(&builder, earlier, layer, false);
    }
    const struct plugreg_setting *fallback =
        append(&builder, setting_make(PLUGREG_LAYER_DEFAULT, info->name, info->default_text));
    if (!info->origin) {
        info->origin = fallback;
        info->text = info->default_text;
    }
    return pool_failed(pool) ? NULL : resolution;
}

static bool say_the_same(const struct plugreg_setting *a, const struct plugreg_setting *b)
{
    return a->layer == b->layer && a->name == b->name && same_text(a->text, b->text) &&
           same_text(a->refusal, b->refusal);
}

bool resolution_equal(const struct resolution *a, const struct resolution *b)
{
    const struct plugreg_setting *left = a->info.settings, *right = b->info.settings;
    for (; left && right; left = left->below, right = right->below)
        if (!say_the_same(left, right) || !same_text(left->where, right->where))
            return false;
    return left == right;
}

static bool is_news(const struct plugreg_setting *setting, const struct resolution *earlier)
{
    for (const struct plugreg_setting *old = resolution_layer(earlier, setting->layer); old;
         old = old->below)
        if (say_the_same(old, setting))
            return false;
    return true;
}

static void report_refusal(const struct plugreg_param_info *info,
                           const struct plugreg_setting *setting, bool in_use,
                           struct report *report)
{
    report_add(report, PLUGREG_BAD_VALUE, SETTING_FORMAT " %s", SETTING_ARGUMENTS(setting),
               setting->refusal);
    if (in_use && info->type != PLUGREG_TYPE_REMOVED)
        report_extend(report, "; using %s", shown(info->text));
}

bool resolution_report(const struct resolution *resolution, const struct resolution *earlier,
                       bool in_use, struct report *report)
{
    bool clean = true;
    for (const struct plugreg_setting *setting = resolution->info.settings; setting;
         setting = setting->below) {
        if (setting->refusal && is_news(setting, earlier)) {
            report_refusal(&resolution->info, setting, in_use, report);
            clean = false;
        }
    }
    return clean;
}

static bool is_deprecated_alias(const struct param *param, const char *name)
{
    for (size_t i = 1; i < param->spelling_count; i++)
        if (param->spellings[i].name.text == name)
            return param->spellings[i].deprecated;
    return false;
}

void resolution_log(const struct plugreg *registry, const struct param *param,
                    const struct resolution *resolution, const struct resolution *earlier)
{
    const struct plugreg_param_info *info = &resolution->info;
    for (const struct plugreg_setting *setting = info->settings;
         setting->layer > PLUGREG_LAYER_PLATFORM; setting = setting->below) {
        if (!is_news(setting, earlier))
            continue;
        if (setting->refusal) {
            struct report report = {0};
            report_refusal(info, setting, true, &report);
            if (report.text)
                plugreg_log(registry, PLUGREG_LOG_WARNING, param->set->name, "%s", report.text);
            report_finish(&report, NULL);
        } else if (info->deprecated) {
            plugreg_log(registry, PLUGREG_LOG_WARNING, param->set->name, "%s: %s is deprecated: %s",
                        setting->where, setting->name, info->deprecated);
        } else if (is_deprecated_alias(param, setting->name)) {
            plugreg_log(registry, PLUGREG_LOG_WARNING, param->set->name,
                        "%s: %s is deprecated: use %s", setting->where, setting->name, info->name);
        }
    }
}
