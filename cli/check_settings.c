/* Lists the settings, and finds those that the library would not read as they were meant. */
#include "cli/check.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define OR_RUN ", or start the job with plugreg run"

static enum nccl_type type_of(const char *name)
{
    const struct nccl_variable *variable = nccl_variable_find(name);
    return variable ? variable->type : NCCL_UNTYPED;
}

/* What the library makes of a number: its digits, or "" if it takes its default. */
static const char *number_read(const struct stock *stock, const char *name, const char *text)
{
    if (type_of(name) == NCCL_FLAG && stock_does(stock, STOCK_FLAGS_TAKE_WORDS))
        return nccl_matches("1 [tT] [tT][rR][uU][eE]", text)       ? "1"
               : nccl_matches("0 [fF] [fF][aA][lL][sS][eE]", text) ? "0"
                                                                   : "";
    char *end;
    errno = 0;
    long long number = strtoll(text, &end, 0);
    /* This one has a strtol of its own. */
    bool is_refused = end == text && stock_does(stock, STOCK_IGNORES_NON_NUMBERS) &&
                      strcmp(name, "NCCL_P2P_DISABLE") != 0;
    return !*text || errno || is_refused ? "" : cli_format("%lld", number);
}

/* A plugin's own variable is only a text to us. */
static struct nccl_value meaning_of(const struct check *check, const char *name, const char *text)
{
    bool is_nccls = stock_reads(&check->stock, name) ||
                    (nccl_variable_find(name) && check_is_read(check, name));
    return is_nccls ? nccl_value_of(name, text) : (struct nccl_value){.plain = text};
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* The order within a list of algorithms or protocols means nothing. */
static const char *sort_words(char *text)
{
    const char *sorted = *text == '^' ? "^" : "";
    const char **words = cli_alloc(strlen(text) + 1, sizeof *words);
    size_t count = 0;
    for (char *rest = text + strlen(sorted); rest;)
        words[count++] = strsep(&rest, ",");
    qsort(words, count, sizeof *words, by_text);
    for (size_t i = 0; i < count; i++)
        sorted = cli_format("%s%s%s", sorted, i ? "," : "", words[i]);
    return sorted;
}

/* The value that takes effect, in a form in which equal values have equal texts. */
static const char *effect_of(const struct check *check, const struct stock_setting *setting)
{
    if (meaning_of(check, setting->name, setting->value).is_number)
        return number_read(&check->stock, setting->name, setting->value);
    char *text = cli_format("%s", setting->value);
    bool ignores_case = type_of(setting->name) == NCCL_WORDS || !strcmp(setting->name, "NCCL_NET");
    for (char *at = text; ignores_case && *at; at++)
        *at = (char)(*at >= 'a' && *at <= 'z' ? *at - 'a' + 'A' : *at);
    bool is_one_list = type_of(setting->name) == NCCL_WORDS && !strpbrk(text, ";:");
    return is_one_list && strlen(text) <= NCCL_VALUE_MAX ? sort_words(text) : text;
}

static void list_setting(const struct check *check, const struct stock_setting *setting)
{
    bool is_per_host = nccl_is_per_host(setting->name);
    json_t *entry = json_pack(
        "{s:s, s:o, s:o, s:b, s:[]}", "name", setting->name, "value", cli_json_text(setting->value),
        "where", cli_json_text(check_origin(check, setting)), "per_host", is_per_host, "overrides");
    STOCK_EACH (lower, &check->settings)
        if (lower != setting && !strcmp(lower->name, setting->name))
            cli_append(entry, "overrides", cli_json_text(lower->where));
    cli_append(check->report, "settings", entry);
    const char *effect = effect_of(check, setting);
    bool is_default = !*effect && meaning_of(check, setting->name, setting->value).is_number;
    if (!is_per_host && !is_default)
        check_compare(check, "parameter", setting->name, effect);
    if (nccl_matches("NCCL_TOPO_FILE NCCL_GRAPH_FILE", setting->name) && *setting->value &&
        access(setting->value, R_OK))
        check_note(check, cli_format("%s cannot be read: %s", check_show(check, setting),
                                     strerror(errno)));
}

static bool is_read_as_meant(const struct check *check, const struct stock_setting *real,
                             struct nccl_value meant)
{
    if (meant.is_number)
        return !strcmp(number_read(&check->stock, real->name, real->value), meant.plain);
    return !strcmp(real->value, meant.plain) ||
           (type_of(real->name) == NCCL_FORMAT && !strpbrk(real->value, "\"'#\r") &&
            strstr(real->value, meant.plain));
}

/* What the library gets in place of `meant`. The values of other programs are not shown. */
static const char *describe_reading(const struct check *check, const struct stock_setting *meant,
                                    const struct stock_setting *real, bool is_number)
{
    if (!real)
        return "does not see this line";
    if (strcmp(real->where, meant->where) != 0)
        return cli_format("takes the value from %s instead", real->where);
    if (strlen(meant->value) > NCCL_VALUE_MAX && real->file)
        return cli_format("cuts a value in a file to %d bytes", NCCL_VALUE_MAX);
    if (!check_is_read(check, real->name))
        return "keeps the quotes, blanks or comment in the value";
    if (!is_number)
        return cli_format("reads '%s'", real->value);
    const char *number = number_read(&check->stock, real->name, real->value);
    return *number ? cli_format("reads it as %s", number) : "ignores it";
}

static void judge(const struct check *check, const struct stock_setting *meant)
{
    const char *name = meant->name, *title = check->stock.title;
    const struct stock_setting *real = check_setting(check, name);
    bool is_shown = check_is_read(check, name);
    /* A variable of other releases gets a note, however it is written. */
    if (!is_shown && nccl_variable_find(name))
        return;
    const char *subject =
        is_shown ? check_show(check, meant) : cli_format("%s: %s", meant->where, name);
    struct nccl_value value = meaning_of(check, name, meant->value);
    if (meant->refusal) {
        check_problem(check, name, cli_format("%s %s", subject, meant->refusal));
    } else if (!value.plain) {
        const char *text = cli_format("%s %s", subject, value.refusal);
        /* Our lists of words are those of the NCCL releases that we know. */
        bool may_differ =
            nccl_variable_find(name) && nccl_variable_find(name)->words &&
            (check->stock.is_rccl || stock_does(&check->stock, STOCK_IS_OLDER_THAN_OUR_WORDS) ||
             stock_does(&check->stock, STOCK_IS_NEWER_THAN_WE_KNOW));
        if (may_differ)
            check_note(check, text);
        else
            check_problem(check, name, text);
    } else if (!real || !is_read_as_meant(check, real, value)) {
        if (type_of(name) == NCCL_FLAG && !nccl_matches("0", value.plain))
            value.plain = "1";
        const char *advice =
            strlen(value.plain) > NCCL_VALUE_MAX
                ? "set it in the environment"
                : cli_format("write %s=%s%s", name, is_shown ? value.plain : "VALUE",
                             meant->file ? " with nothing else on the line" : "");
        check_problem(check, name,
                      cli_format("%s: %s %s; %s" OR_RUN, subject, title,
                                 describe_reading(check, meant, real, value.is_number), advice));
    }
}

static void add_remarks(const struct check *check, const json_t *remarks, const char *key,
                        const char *as)
{
    json_array_extend(json_object_get(check->report, as), json_object_get(remarks, key));
}

static struct stock_settings read_as_meant(const struct check *check)
{
    struct stock_settings meant = stock_environment();
    json_t *remarks = json_object();
    for (const struct stock_conf *conf = stock_confs(&check->stock); conf->path; conf++)
        stock_settings_add_meant(&meant, &check->stock, *conf, remarks);
    add_remarks(check, remarks, "errors", "problems");
    add_remarks(check, remarks, "skipped", "problems");
    add_remarks(check, remarks, "harmless", "notes");
    json_decref(remarks);
    stock_note_unread_conf(&check->stock, check->report);
    return meant;
}

void check_settings(const struct check *check)
{
    struct stock_settings meant = check->exported ? check->settings : read_as_meant(check);
    STOCK_EACH (setting, &meant)
        if (stock_settings_find(&meant, setting->name) == setting &&
            (setting->file ? !check->exported : check_is_read(check, setting->name)))
            judge(check, setting);
    STOCK_EACH (setting, &check->settings) {
        if (check_setting(check, setting->name) != setting || !nccl_is_name(setting->name))
            continue;
        if (check_is_read(check, setting->name))
            list_setting(check, setting);
        if (setting->file && (check->exported || !stock_settings_find(&meant, setting->name)))
            check_problem(check, setting->name,
                          cli_format("%s: %s knows no [host] sections and no @default, so it "
                                     "sets %s here; move the line to a file for plugreg run --conf",
                                     setting->where, check->stock.title, setting->name));
    }
}
