/* Builds a file's settings from its lines, and notes duplicates, sections and mistakes. */
#include "registry/params/conf.h"

#include "registry/base/failure.h"
#include "registry/base/whole_file.h"
#include "registry/params/host_sections.h"
#include "registry/params/lines.h"
#include "registry/params/numbers.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/utsname.h>

struct parser {
    struct conf *file;
    struct pool *pool;
    struct conf_setting **last_setting;
    struct conf_problem **last_problem;
    struct conf_skipped **last_skipped;
    unsigned line, warnings, errors;
    unsigned section;
    bool is_elsewhere; /* the section is for other hosts */
};

static struct parser parser_make(struct conf *file, struct pool *pool)
{
    return (struct parser){file, pool, &file->settings, &file->problems, &file->skipped, 0, 0, 0,
                           0,    false};
}

static void add_problem(struct parser *parser, bool is_error, const char *message)
{
    struct conf_problem *problem = pool_alloc(parser->pool, sizeof *problem);
    if (!problem)
        return;
    *problem = (struct conf_problem){NULL, message, is_error};
    *parser->last_problem = problem;
    parser->last_problem = &problem->next;
}

static bool may_report(struct parser *parser, bool is_error)
{
    unsigned *count = is_error ? &parser->errors : &parser->warnings;
    if ((*count)++ == PROBLEMS_MAX)
        add_problem(parser, is_error,
                    pool_format(parser->pool, "%s: further %s are not shown", parser->file->path,
                                is_error ? "errors" : "warnings"));
    return *count <= PROBLEMS_MAX;
}

static bool is_ours(const struct conf *file, const char *name)
{
    return !strncmp(name, file->prefix, strlen(file->prefix));
}

static void add_skipped(struct parser *parser, const char *text, bool is_value)
{
    struct conf_skipped *skipped =
        strstr(text, parser->file->prefix) ? pool_alloc(parser->pool, sizeof *skipped) : NULL;
    if (!skipped)
        return;
    *skipped = (struct conf_skipped){NULL, text, parser->line, is_value};
    *parser->last_skipped = skipped;
    parser->last_skipped = &skipped->next;
}

static void add_setting(struct parser *parser, struct line line)
{
    struct conf *file = parser->file;
    struct conf_setting *setting = pool_alloc(parser->pool, sizeof *setting);
    if (!setting)
        return;
    *setting = (struct conf_setting){name_make(line.name, strlen(line.name)),
                                     NULL,
                                     line.text,
                                     line.refusal,
                                     parser->line,
                                     parser->section,
                                     false};
    *parser->last_setting = setting;
    parser->last_setting = &setting->next;

    struct conf_setting *earlier = (struct conf_setting *)conf_find(file, line.name);
    if (!earlier) {
        name_table_add(&file->names, &setting->name);
        return;
    }
    bool is_duplicate = earlier->section == setting->section,
         wins = !is_duplicate || !file->first_wins;
    (wins ? earlier : setting)->lost = true;
    if (wins)
        name_table_replace(&file->names, &earlier->name, &setting->name);
    if (is_duplicate && is_ours(file, line.name) && may_report(parser, false))
        add_problem(parser, false,
                    pool_format(parser->pool, "%s:%u: %s is also set on line %u; using line %u",
                                file->path, setting->line, line.name, earlier->line,
                                (file->first_wins ? earlier : setting)->line));
}

/* `NAME: 4` is an error; `setenv NAME 4` and `-x NAME=4` may be someone else's business. */
static void add_other(struct parser *parser, const char *text)
{
    const char *second = text + strcspn(text, BLANKS);
    bool is_error = is_ours(parser->file, text);
    bool concerns_us = is_error || is_ours(parser->file, second + strspn(second, BLANKS));
    if (!concerns_us)
        add_skipped(parser, text, false);
    if (!concerns_us || !may_report(parser, is_error))
        return;
    add_problem(parser, is_error,
                pool_format(parser->pool,
                            "%s:%u: '%s' is not of the form NAME=value, and is skipped",
                            parser->file->path, parser->line, text));
}

/* False if the line is no header. */
static bool begin_section(struct parser *parser, const char *text)
{
    struct utsname machine = {0};
    if (*text == '[')
        uname(&machine);
    struct header header = header_parse(text, machine.nodename);
    const char *path = parser->file->path;
    if (header.kind == HEADER_FOREIGN && parser->section && may_report(parser, false))
        add_problem(parser, false,
                    pool_format(parser->pool,
                                "%s:%u: '%s' does not end the section of line %u; [host *] would",
                                path, parser->line, text, parser->section));
    if (header.kind == HEADER_DOUBTFUL && may_report(parser, false))
        add_problem(
            parser, false,
            pool_format(parser->pool,
                        "%s:%u: '%s' is not of the form [host PATTERN], and begins no section",
                        path, parser->line, text));
    if (header.kind != HEADER_HERE && header.kind != HEADER_ELSEWHERE)
        return false;
    parser->section = parser->line;
    parser->is_elsewhere = header.kind == HEADER_ELSEWHERE;
    if (header.problem && may_report(parser, true))
        add_problem(parser, true,
                    pool_format(parser->pool, "%s:%u: '%s' %s; the lines under it are not used",
                                path, parser->line, text, header.problem));
    return true;
}

static void add_line(struct parser *parser, struct line line)
{
    if (line.kind == LINE_OTHER && !begin_section(parser, line.name))
        add_other(parser, line.name);
    if (line.kind == LINE_EXPORT && !parser->is_elsewhere)
        add_skipped(parser, line.name, false);
    if (line.kind != LINE_SETTING || parser->is_elsewhere)
        return;
    add_setting(parser, line);
    add_skipped(parser, line.text, true);
}

static size_t count_settings(const char *text)
{
    size_t count = 0;
    for (; (text = strchr(text, '=')); text += strcspn(text, "\r\n"))
        count++;
    return count;
}

static const char *describe_nul(const struct conf *file, struct pool *pool, const char *text)
{
    size_t line = 1;
    for (const char *at = text; *at; at++)
        line += *at == '\n';
    bool wide = strlen(text) < 2 || !strncmp(text, "\xff\xfe", 2) || !strncmp(text, "\xfe\xff", 2);
    return pool_format(pool, "%s:%zu: has a NUL byte, so the file is not used%s", file->path, line,
                       wide ? "; if it is UTF-16, save it as UTF-8" : "");
}

void conf_parse(struct conf *file, struct pool *pool, char *text, size_t size)
{
    struct parser parser = parser_make(file, pool);
    size_t most = count_settings(text);
    if (strlen(text) != size) {
        add_problem(&parser, true, describe_nul(file, pool, text));
        return;
    }
    if (most > PLUGREG_SETTINGS_MAX) {
        add_problem(&parser, true,
                    pool_format(pool, "%s: has more than %d settings, which is the limit",
                                file->path, PLUGREG_SETTINGS_MAX));
        return;
    }
    if (!pool_reserve_names(pool, &file->names, most))
        return;
    for (char *raw; (raw = line_next(&text));) {
        parser.line++;
        add_line(&parser, line_parse(raw));
    }
}

static void add_read_error(struct conf *file, struct pool *pool, int error)
{
    bool named = file->layer == PLUGREG_LAYER_CONF_FILE;
    if (!named && (error == ENOENT || error == ENOTDIR))
        return;
    char buffer[128];
    const char *reason = strerror_r(error, buffer, sizeof buffer);
    if (error == ESPIPE)
        reason = "it is a pipe, and a settings file is read more than once";
    if (error == EFBIG)
        reason = pool_format(pool, "it is larger than %d MiB, which is the limit",
                             PLUGREG_SETTINGS_BYTES_MAX >> 20);
    struct parser parser = parser_make(file, pool);
    /* After su or sudo, $HOME is often someone else's. */
    add_problem(&parser, named || error != EACCES,
                named ? pool_format(pool, "%s, which %sCONF_FILE names, cannot be read: %s",
                                    file->path, file->prefix, reason)
                      : pool_format(pool, "%s cannot be read: %s", file->path, reason));
}

enum plugreg_status conf_load(struct conf *file, struct pool *pool)
{
    char *bytes;
    size_t size;
    int error = whole_file_read(file->location, PLUGREG_SETTINGS_BYTES_MAX, &bytes, &size);
    char *text = error ? NULL : pool_alloc(pool, size + 1);
    if (text && size)
        memcpy(text, bytes, size);
    file->content = error ? (struct digest){.error = error} : digest_of_bytes(bytes, size);
    free(bytes);
    if (error)
        add_read_error(file, pool, error);
    else if (text)
        conf_parse(file, pool, text, size);
    return error ? status_of_errno(error) : PLUGREG_OK;
}

const struct conf_setting *conf_find(const struct conf *file, const char *name)
{
    return (const struct conf_setting *)name_table_find(&file->names, name, strlen(name));
}

struct plugreg_setting conf_setting_show(const struct conf *file, const struct conf_setting *found,
                                         char where[WHERE_MAX])
{
    snprintf(where, WHERE_MAX, "%s:%u", file->path, found->line);
    return (struct plugreg_setting){.name = found->name.text,
                                    .text = found->text,
                                    .layer = file->layer,
                                    .line = found->line,
                                    .file = file->path,
                                    .where = where,
                                    .refusal = found->refusal};
}
