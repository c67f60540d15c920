/* The environment and the settings files, read exactly as a stock library reads them. */
#include "cli/stock.h"

#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define CONF_VARIABLE "NCCL_CONF_FILE"

void stock_settings_add(struct stock_settings *settings, struct stock_setting setting)
{
    settings->each = cli_grow(settings->each, settings->count, sizeof setting);
    settings->each[settings->count++] = setting;
}

const struct stock_setting *stock_settings_find(const struct stock_settings *settings,
                                                const char *name)
{
    STOCK_EACH (setting, settings)
        if (!strcmp(setting->name, name))
            return setting;
    return NULL;
}

/* Splits at the first =, and does nothing more. Takes over the text. */
static void add_pair(struct stock_settings *settings, char *pair, const char *file, unsigned line)
{
    const char *name = strsep(&pair, "=");
    if (!pair)
        return;
    if (file && strlen(pair) > NCCL_VALUE_MAX)
        pair[NCCL_VALUE_MAX] = '\0';
    const char *where = file ? cli_format("%s:%u", file, line) : "environment";
    stock_settings_add(settings, (struct stock_setting){name, pair, where, file, NULL});
}

struct stock_settings stock_environment(void)
{
    struct stock_settings settings = {0};
    for (char **pair = environ; *pair; pair++)
        add_pair(&settings, cli_format("%s", *pair), NULL, 0);
    return settings;
}

static const char *named_conf(void)
{
    const char *named = getenv(CONF_VARIABLE);
    return named && *named ? cli_format("%s", named) : NULL;
}

static const char *in_home(const char *home, const char *family)
{
    return home ? cli_format("%s/.%s.conf", home, family) : NULL;
}

static const char *home_of(const struct stock *stock)
{
    if (stock_does(stock, STOCK_READS_HOME_VARIABLE))
        return getenv("HOME");
    const struct passwd *user = getpwuid(getuid());
    return user ? user->pw_dir : NULL;
}

const struct stock_conf *stock_confs(const struct stock *stock)
{
    const char *families[] = {stock->is_rccl ? "rccl" : "nccl", stock->file ? NULL : "rccl", NULL};
    struct stock_conf *confs = cli_alloc(5, sizeof *confs), *next = confs;
    const char *named = stock_reads(stock, CONF_VARIABLE) ? named_conf() : NULL;
    if (named)
        *next++ = (struct stock_conf){named, true};
    for (const char **family = families; *family && !named && home_of(stock); family++)
        next++->path = in_home(home_of(stock), *family);
    for (const char **family = families; *family; family++)
        next++->path = cli_format("/etc/%s.conf", *family);
    return confs;
}

struct stock_conf stock_unread_conf(const struct stock *stock)
{
    const char *named = named_conf();
    const char *path = named ? named : in_home(getenv("HOME"), stock->is_rccl ? "rccl" : "nccl");
    bool is_unread = path && (named || !access(path, F_OK));
    for (const struct stock_conf *conf = stock_confs(stock); is_unread && conf->path; conf++)
        is_unread = strcmp(conf->path, path) != 0 && !stock_is_same_file(conf->path, path);
    return (struct stock_conf){is_unread ? path : NULL, named};
}

void stock_note_unread_conf(const struct stock *stock, json_t *report)
{
    struct stock_conf unread = stock_unread_conf(stock);
    if (unread.path)
        cli_append(report, "notes",
                   cli_json_text(cli_format(
                       "%s does not read %s, since it ignores %s and reads %s; plugreg run passes "
                       "the file on",
                       stock->title, unread.path, unread.is_named ? CONF_VARIABLE : "$HOME",
                       stock_confs(stock)->path)));
}

static void add_file(struct stock_settings *settings, const struct stock *stock, const char *path)
{
    struct stat info;
    /* Reading a pipe or a device could take for ever, and would use up what NCCL is to get. */
    if (stat(path, &info) || !S_ISREG(info.st_mode) || info.st_size > PLUGREG_SETTINGS_BYTES_MAX)
        return;
    FILE *stream = fopen(path, "re");
    if (!stream)
        return;
    char *line = NULL;
    size_t room = 0;
    for (unsigned number = 1; getline(&line, &room, stream) > 0; number++) {
        size_t length = strcspn(line, "\n");
        if (length && line[length - 1] == '\r' && stock_does(stock, STOCK_STRIPS_CARRIAGE_RETURN))
            length--;
        if (*line != '#')
            add_pair(settings, cli_format("%.*s", (int)length, line), path, number);
    }
    free(line);
    fclose(stream);
}

struct stock_settings stock_settings_read(const struct stock *stock)
{
    struct stock_settings settings = stock_environment();
    for (const struct stock_conf *conf = stock_confs(stock); conf->path; conf++)
        add_file(&settings, stock, conf->path);
    return settings;
}

void stock_settings_export(const struct stock_settings *settings, bool exported)
{
    STOCK_EACH (setting, settings) {
        if (!setting->file || stock_settings_find(settings, setting->name) != setting)
            continue;
        if (exported)
            setenv(setting->name, setting->value, 0);
        else
            unsetenv(setting->name);
    }
}
