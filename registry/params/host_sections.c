/* Reads a section's header, and tells whether its patterns match this machine. */
#include "registry/params/host_sections.h"

#include "registry/params/lines.h"
#include "registry/params/numbers.h"

#include <fnmatch.h>
#include <limits.h>

#define PATTERN_MAX 1024
#define MALFORMED "is not of the form [host PATTERN]"

static void copy_lower(char *to, const char *from, size_t length)
{
    while (length--)
        *to++ = (char)ascii_lower(*from++);
    *to = '\0';
}

/* People write a host's short name also where uname gives the full one. */
static bool matches(const char *text, size_t length, const char *host)
{
    char pattern[PATTERN_MAX + 1], name[HOST_NAME_MAX + 1];
    copy_lower(pattern, text, length);
    copy_lower(name, host, strnlen(host, HOST_NAME_MAX));
    if (!fnmatch(pattern, name, 0))
        return true;
    name[strcspn(name, ".")] = '\0';
    return !fnmatch(pattern, name, 0);
}

/* node[01-16] and node[1,3] are lists to Slurm, and something else as a shell pattern. */
static bool is_host_list(const char *inside, size_t length)
{
    size_t first = strspn(inside, DIGITS);
    if (!first || strspn(inside, DIGITS "-,") != length)
        return false;
    bool is_one_range =
        inside[first] == '-' && first + 1 + strspn(inside + first + 1, DIGITS) == length;
    return memchr(inside, ',', length) || (is_one_range && length > strlen("0-9"));
}

static const char *skip_separators(const char *text)
{
    for (const char *before = NULL; text != before;) {
        before = text;
        text = line_skip_blanks(text + strspn(text, ",\"'"));
    }
    return text;
}

/* Finds the end of a pattern. NULL, or what is wrong with it. */
static const char *scan_pattern(const char **at)
{
    const char *start = *at;
    for (; **at && **at != ']' && skip_separators(*at) == *at; ++*at) {
        if (**at == '{')
            return "has braces, which only a shell expands; list the names";
        if (strchr("!^|()", **at))
            return "has a sign that no host name has; list the names, with blanks between them";
        const char *close = **at == '[' ? strchr(*at, ']') : *at;
        /* As in [[:digit:]]. */
        while (close && close != *at && close[-1] == ':')
            close = strchr(close + 1, ']');
        if (!close)
            return MALFORMED;
        if (close != *at && is_host_list(*at + 1, (size_t)(close - *at - 1)))
            return "has a Slurm host list, and takes only shell patterns, such as node0[1-9] "
                   "node1[0-6]";
        *at = close;
    }
    return *at - start > PATTERN_MAX ? "has a pattern of more than 1,024 bytes" : NULL;
}

static struct header parse_patterns(const char *at, const char *host)
{
    struct header header = {HEADER_ELSEWHERE, MALFORMED};
    while (*(at = skip_separators(at)) && *at != ']') {
        const char *start = at;
        if ((header.problem = scan_pattern(&at)))
            return (struct header){HEADER_ELSEWHERE, header.problem};
        if (matches(start, (size_t)(at - start), host))
            header.kind = HEADER_HERE;
    }
    const char *rest = *at ? line_skip_blanks(at + 1) : NULL;
    return rest && (!*rest || *rest == '#') ? header : (struct header){HEADER_ELSEWHERE, MALFORMED};
}

/* [hots a], [node a], [[host a]], [host_a]. Other programs' files may have them too. */
static bool is_doubtful(const char *line)
{
    const char *word = line + strspn(line, "["), *after = word + strspn(word, NAME_LETTERS);
    return ascii_skip(word, "host_") ||
           (after != word && line_skip_blanks(after) != after && *line_skip_blanks(after) != ']');
}

struct header header_parse(const char *line, const char *host)
{
    if (*line != '[')
        return (struct header){HEADER_NONE, NULL};
    const char *word = line_skip_blanks(line + 1), *after = ascii_skip(word, "host");
    if (after && line_skip_blanks(after) != after && !strchr("=:", *line_skip_blanks(after)))
        return parse_patterns(after, host);
    /* [hosts a], [hostname a], [host:a], [host] */
    size_t more = after ? strspn(after, NAME_LETTERS) : 0;
    if (after && (!more || after[more] != ']'))
        return (struct header){HEADER_ELSEWHERE, MALFORMED};
    if (is_doubtful(line))
        return (struct header){HEADER_DOUBTFUL, NULL};
    /* A shell's test has a blank after its bracket. */
    return (struct header){word == line + 1 && *word != '[' ? HEADER_FOREIGN : HEADER_NONE, NULL};
}
