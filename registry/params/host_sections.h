/* The lines that begin a section of a settings file: [host PATTERN...]. */
#ifndef REGISTRY_PARAMS_HOST_SECTIONS_H
#define REGISTRY_PARAMS_HOST_SECTIONS_H

struct header {
    enum {
        HEADER_NONE,
        HEADER_FOREIGN,  /* another program's, such as [Service] */
        HEADER_DOUBTFUL, /* the same, but it may be meant as ours */
        HEADER_HERE,
        HEADER_ELSEWHERE, /* or one that cannot be read */
    } kind;
    const char *problem; /* static, or NULL */
};

/* `line` has no blanks before it. `host` is this machine's name. */
struct header header_parse(const char *line, const char *host);

#endif
