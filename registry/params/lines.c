/* Parses one line of a settings file, and prints one that reads back the same. */
#include "registry/params/lines.h"

#include <plugreg/params.h>

#include <stdlib.h>

#define HEX_DIGITS "0123456789abcdefABCDEF"
#define EXPANSION "needs a shell to expand it; write the value out, or put it in single quotes"
#define UNCLOSED "has a quote that is not closed on its line"
#define MIXED "has text outside its quotes; put the whole value in one pair of quotes"

static size_t starts_with(const char *text, const char *start)
{
    size_t length = strlen(start);
    return strncmp(text, start, length) ? 0 : length;
}

/* Web pages give no-break spaces, and `cat` leaves a BOM in the middle of a file. */
static size_t blank_length(const char *text)
{
    if (*text == ' ' || *text == '\t' || *text == '\f' || *text == '\v')
        return 1;
    return starts_with(text, "\xc2\xa0") + starts_with(text, "\xef\xbb\xbf");
}

const char *line_skip_blanks(const char *text)
{
    for (size_t length; (length = blank_length(text));)
        text += length;
    return text;
}

static char *skip_blanks(char *text)
{
    return text + (line_skip_blanks(text) - text);
}

/* Also in Lua, C and INI files, which people give as settings files too. */
static bool is_comment(const char *text)
{
    return *text == '#' || *text == ';' || starts_with(text, "//") ||
           (starts_with(text, "--") && (blank_length(text + 2) || text[2] == '['));
}

char *line_next(char **rest)
{
    char *line = *rest, *end = line + strcspn(line, "\r\n");
    if (!*line)
        return NULL;
    *rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    *end = '\0';
    return line;
}

static bool is_expansion(const char *at)
{
    return *at == '`' || (*at == '$' && at[1] && strchr(NAME_LETTERS "{(@*#?!$-", at[1]));
}

static bool opens_quote(const char *at)
{
    return *at == '"' || *at == '\'' || starts_with(at, "$'");
}

static bool is_curly_quote(const char *at)
{
    return starts_with(at, "\xe2\x80") && at[2] && strchr("\x98\x99\x9c\x9d\x9e", at[2]);
}

/* A value is scanned twice, first with no output, so that a refused one stays as it was written. */
struct scan {
    char *at, *out;
    const char *name;
    bool exported;
};

static void put(struct scan *scan, char byte)
{
    if (scan->out)
        *scan->out++ = byte;
}

/* What follows a backslash in $'...', the one form that can hold a line break. */
static const char *scan_escape(struct scan *scan)
{
    static const char letters[] = "\\'\"nrt", bytes[] = "\\'\"\n\r\t";
    const char *letter = *scan->at ? strchr(letters, *scan->at) : NULL;
    if (letter) {
        put(scan, bytes[letter - letters]);
        scan->at++;
        return NULL;
    }
    char hex[3] = "";
    if (*scan->at == 'x')
        strncat(hex, scan->at + 1, 2);
    long byte = strspn(hex, HEX_DIGITS) == 2 ? strtol(hex, NULL, 16) : 0;
    if (!byte)
        return "has an escape other than \\\\, \\', \\\", \\n, \\r, \\t and \\x01 to \\xff";
    put(scan, (char)byte);
    scan->at += 3;
    return NULL;
}

static const char *scan_quoted(struct scan *scan)
{
    bool escapes = *scan->at == '$';
    scan->at += escapes;
    char quote = *scan->at++;
    while (*scan->at != quote) {
        if (!*scan->at)
            return UNCLOSED;
        if (quote == '"' && is_expansion(scan->at))
            return EXPANSION;
        char byte = *scan->at++;
        if (byte == '\\' && escapes) {
            const char *refusal = scan_escape(scan);
            if (refusal)
                return refusal;
        } else if (byte == '\\' && quote == '"' && *scan->at && strchr("\"\\$`", *scan->at)) {
            put(scan, *scan->at++);
        } else {
            put(scan, byte);
        }
    }
    scan->at++;
    return NULL;
}

static const char *scan_quotes(struct scan *scan)
{
    while (opens_quote(scan->at)) {
        const char *refusal = scan_quoted(scan);
        if (refusal)
            return refusal;
    }
    char *rest = skip_blanks(scan->at);
    if (*rest == ';')
        rest = skip_blanks(rest + 1);
    return !*rest || (*rest == '#' && rest != scan->at) ? NULL : MIXED;
}

/*
 * Whether `word` starts a second setting on the line. Without `export`, a value may hold `a=b`, so
 * only a name that starts as the line's own does, up to its first underscore, counts.
 */
static bool is_second_setting(const struct scan *scan, const char *word)
{
    size_t length = strspn(word, NAME_LETTERS), family = strcspn(scan->name, "_") + 1;
    return length && word[length] == '=' && (scan->exported || !strncmp(word, scan->name, family));
}

static const char *scan_plain(struct scan *scan)
{
    char last = '\0';
    for (;;) {
        char *word = skip_blanks(scan->at);
        bool after_blank = word != scan->at;
        if (!*word || (after_blank && *word == '#'))
            return last == '\\' ? "goes on in the next line; write it on one" : NULL;
        if (after_blank && is_second_setting(scan, word))
            return "holds a second setting; write one on each line";
        if (is_expansion(word))
            return EXPANSION;
        if (*word == '"' || *word == '\'')
            return strchr(word + 1, *word) ? MIXED : UNCLOSED;
        last = *word;
        while (scan->at <= word)
            put(scan, *scan->at++);
    }
}

static const char *scan_value(struct scan *scan)
{
    if (is_curly_quote(scan->at))
        return "has typographic quotes; use plain ones";
    if (starts_with(scan->at, "~/"))
        return EXPANSION;
    /* A list's signs may stand before its quotes. */
    while (*scan->at == '^' || *scan->at == '=')
        put(scan, *scan->at++);
    return opens_quote(scan->at) ? scan_quotes(scan) : scan_plain(scan);
}

struct line line_parse(char *line)
{
    char *start = skip_blanks(line), *name = start;
    /* The second is how bash's `export -p` prints it. */
    char *after_export = start + starts_with(start, "export") + starts_with(start, "declare -x");
    bool exported = after_export != start && blank_length(after_export);
    if (exported)
        name = skip_blanks(after_export);
    char *name_end = name + strspn(name, NAME_LETTERS), *sign = skip_blanks(name_end);
    if (!*start || is_comment(start))
        return (struct line){.kind = LINE_NOTHING};
    if (exported && (!*sign || *sign == '#')) {
        *name_end = '\0';
        return (struct line){.kind = LINE_EXPORT, .name = name};
    }
    if (name == name_end || *sign != '=')
        return (struct line){.kind = LINE_OTHER, .name = name};

    char *text = skip_blanks(sign + 1);
    if (*text == '#' && text != sign + 1)
        *text = '\0';
    *name_end = '\0';
    const char *refusal = scan_value(&(struct scan){text, NULL, name, exported});
    if (!refusal) {
        struct scan scan = {text, text, name, exported};
        scan_value(&scan);
        put(&scan, '\0');
    }
    return (struct line){LINE_SETTING, name, text, refusal};
}

static bool is_control(unsigned char byte)
{
    return byte < ' ' || byte == 0x7f;
}

void plugreg_setting_print(const char *name, const char *text, FILE *stream)
{
    bool escapes = false;
    for (const char *at = text; *at; at++)
        escapes |= is_control((unsigned char)*at) || *at == '\'';
    bool plain = !text[strspn(text, NAME_LETTERS "+-.,:/=^@%")];
    fprintf(stream, "%s=%s", name, plain ? "" : escapes ? "$'" : "'");
    for (const char *at = text; *at; at++) {
        if (is_control((unsigned char)*at))
            fprintf(stream, "\\x%02x", (unsigned char)*at);
        else
            fprintf(stream, "%s%c", escapes && strchr("\\'", *at) ? "\\" : "", *at);
    }
    fputs(plain ? "\n" : "'\n", stream);
}
