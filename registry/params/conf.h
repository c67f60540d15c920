/* One settings file, read and indexed. It never changes afterwards. */
#ifndef REGISTRY_PARAMS_CONF_H
#define REGISTRY_PARAMS_CONF_H

#include "atomics/name_table.h"
#include "registry/base/pool.h"
#include "registry/watch/digest.h"

#include <plugreg/params.h>

#include <limits.h>

/* More warnings, or more errors, than this from one file would bury the log. */
#define PROBLEMS_MAX 32

#define WHERE_MAX (PATH_MAX + sizeof ":4294967295")

struct conf_setting {
    struct name name;
    struct conf_setting *next;
    const char *text, *refusal;
    unsigned line;
    unsigned section; /* the line that began it, or 0 */
    bool lost;        /* to a duplicate, or to a section for this host */
};

/* What is wrong with the file, or with a line that sets nothing. */
struct conf_problem {
    struct conf_problem *next;
    const char *message;
    bool is_error; /* else only a warning */
};

/*
 * A line that mentions the prefix, and may have been meant to set a name. Only a set knows its
 * names, so skipped.c decides that later.
 */
struct conf_skipped {
    struct conf_skipped *next;
    const char *text;
    unsigned line;
    bool is_value; /* `text` is the value of some other setting */
};

struct conf {
    /* Fill these first. */
    const char *path;     /* as it was named; NULL if the layer has no file */
    const char *location; /* the same, safe from chdir */
    enum plugreg_layer layer;
    const char *prefix; /* only lines with it give problems */
    bool first_wins;

    struct digest content;
    bool is_old; /* a watch read it again and found it unchanged, so its warnings are not news */
    struct conf_setting *settings; /* in the order of their lines */
    struct conf_problem *problems;
    struct conf_skipped *skipped;
    struct name_table names;
};

/* Both allocate from `pool`, which the caller tests. The status is that of reading. */
enum plugreg_status conf_load(struct conf *file, struct pool *pool);
/* `text` has a NUL after its `size` bytes. It is cut up, and must last as long as the file. */
void conf_parse(struct conf *file, struct pool *pool, char *text, size_t size);

const struct conf_setting *conf_find(const struct conf *file, const char *name);

/* As the public API shows it, with `where` as the room for "path:line". */
struct plugreg_setting conf_setting_show(const struct conf *file, const struct conf_setting *found,
                                         char where[WHERE_MAX]);

#endif
