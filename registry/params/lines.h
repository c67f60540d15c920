/* The grammar of a settings file's lines: nccl.conf's, and what people paste from job scripts. */
#ifndef REGISTRY_PARAMS_LINES_H
#define REGISTRY_PARAMS_LINES_H

#include <stddef.h>

#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz0123456789"

struct line {
    enum {
        LINE_NOTHING, /* blank, or a comment */
        LINE_SETTING,
        LINE_EXPORT, /* a plain `export NAME` */
        LINE_OTHER,  /* not NAME=value; `name` is all of it */
    } kind;
    const char *name, *text;
    const char *refusal; /* static; `text` is then the value as it was written */
};

/* Cuts the next line out of the text at *rest, and advances *rest. NULL at the end. */
char *line_next(char **rest);

const char *line_skip_blanks(const char *text);

/* Works in place; the result points into `line`. */
struct line line_parse(char *line);

#endif
