/* Warns of the lines that hold one of a set's names, and do not set it. */
#include "registry/params/lines.h"
#include "registry/params/sources.h"

/* Where the line's comment starts; the end of the text if it has none. */
static const char *find_comment(const char *text)
{
    char quote = '\0';
    for (; *text && (quote || text[0] != ' ' || text[1] != '#'); text++)
        if (*text == quote)
            quote = '\0';
        else if (!quote && strchr("\"'", *text))
            quote = *text;
    return text;
}

/* As in NAME=1, NAME = 1 and "NAME": 1. */
static bool is_given_a_value(const char *after)
{
    const char *sign = after + strspn(after, "\"' ");
    return *sign == '=' || (*sign == ':' && (sign != after || sign[1] == '='));
}

/*
 * The first of the set's names in the line, or NULL. Inside another setting's value, a name counts
 * only if it is given a value, since a value may rightly mention or expand one.
 */
static const struct name *find_name(const struct set *set, const struct conf_skipped *skipped)
{
    const char *text = skipped->text, *comment = skipped->is_value ? NULL : find_comment(text);
    for (const char *word = text; *word && (!comment || word < comment);) {
        size_t length = strspn(word, NAME_LETTERS);
        /* As in -xNAME=1, -DNAME=1 and \nNAME=1. */
        size_t option =
            length > 1 && word > text && strchr("-\\", word[-1]) && !set_has_prefix_of(set, word);
        const struct name *name = name_table_find(&set->spellings, word + option, length - option);
        if (name && (!skipped->is_value || is_given_a_value(word + length)))
            return name;
        word += length + (word[length] != '\0');
    }
    return NULL;
}

void skipped_lines_log(const struct plugreg *registry, const struct set *set,
                       const struct conf *file)
{
    unsigned count = 0;
    FOR_EACH (skipped, file->skipped) {
        const struct name *name = find_name(set, skipped);
        /* A plain `export NAME` beside the line that sets it is fine. */
        if (!name || (!skipped->is_value && conf_find(file, skipped->text)))
            continue;
        if (count++ == PROBLEMS_MAX) {
            plugreg_log(registry, PLUGREG_LOG_WARNING, set->name,
                        "%s: further warnings are not shown", file->path);
            return;
        }
        plugreg_log(registry, PLUGREG_LOG_WARNING, set->name,
                    "%s:%u: this line does not set %s; write %s=value on a line of its own",
                    file->path, skipped->line, name->text, name->text);
    }
}
