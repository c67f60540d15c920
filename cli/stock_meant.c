/* A settings file as plugreg's own grammar reads it, which is what its author meant. */
#include "cli/stock.h"

static void keep_message(void *messages, enum plugreg_log_level level, const char *name,
                         const char *message)
{
    (void)level;
    (void)name;
    json_array_append_new(messages, cli_json_text(message));
}

/* The set reads one file, and nothing of the environment. */
static const char *name_the_file(void *user, const char *name)
{
    const struct stock_conf *conf = user;
    return conf->is_named && !strcmp(name, "NCCL_CONF_FILE") ? conf->path : NULL;
}

static void add_line(void *settings, const struct plugreg_setting *line)
{
    stock_settings_add(settings,
                       (struct stock_setting){
                           .name = cli_format("%s", line->name),
                           .value = cli_format("%s", line->text),
                           .where = cli_format("%s", line->where),
                           .file = cli_format("%s", line->file),
                           .refusal = line->refusal ? cli_format("%s", line->refusal) : NULL,
                       });
}

/*
 * Reads the file through `set`, which it destroys. Adds the lines that the set does not declare to
 * `settings` unless that is NULL, and the log to `messages`. Returns the errors, or NULL.
 */
static const char *read_through(struct plugreg_params *set, struct stock_conf conf,
                                struct stock_settings *settings, json_t *messages)
{
    struct plugreg_options options = {.size = sizeof options,
                                      .logger = {keep_message, messages, PLUGREG_LOG_WARNING}};
    struct plugreg_sources sources = {.size = sizeof sources,
                                      .environment = name_the_file,
                                      .user = &conf,
                                      .system_file = conf.is_named ? "" : conf.path};
    struct plugreg *registry = NULL;
    char *why = NULL;
    enum plugreg_status status =
        set ? plugreg_create(&options, &registry, &why) : PLUGREG_NO_MEMORY;
    if (!status)
        status = plugreg_params_set_sources(set, &sources, &why);
    if (!status) {
        status = plugreg_params_attach(registry, set, &why);
        if (settings && plugreg_params_visit_foreign(set, add_line, settings, NULL) && !status)
            status = PLUGREG_NO_MEMORY;
    }
    plugreg_destroy(registry);
    plugreg_params_destroy(set);
    return status ? cli_reason(status, why) : NULL;
}

void stock_settings_add_meant(struct stock_settings *settings, const struct stock *stock,
                              struct stock_conf conf, json_t *remarks)
{
    static const struct plugreg_param_option options[] =
        PLUGREG_OPTIONS(PLUGREG_NCCL_ORDER, PLUGREG_IGNORE("*"));
    /* This set declares nothing, so it hands over every line, and a refused one is no error yet. */
    struct plugreg_params *bare = NULL;
    plugreg_params_create("nccl", "NCCL_", options, NULL, 0, &bare, NULL, NULL);
    json_t *messages = json_array();
    const char *errors = read_through(bare, conf, settings, messages);
    if (errors)
        cli_append(remarks, "errors", cli_json_text(errors));

    /* And this one knows the names that a line may hold without setting them. */
    size_t bare_count = json_array_size(messages);
    read_through(stock_declare(stock, "NCCL_"), conf, NULL, messages);
    for (size_t i = 0; i < json_array_size(messages); i++) {
        json_t *message = json_array_get(messages, i);
        const char *text = json_string_value(message);
        if (i < bare_count ? errors && strstr(errors, text) : !strstr(text, "does not set"))
            continue;
        bool is_harmless = strstr(text, "is also set on line") || strstr(text, "cannot be read");
        cli_append(remarks, is_harmless ? "harmless" : "skipped", json_incref(message));
    }
    json_decref(messages);
}
