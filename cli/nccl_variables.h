/* NCCL's variables: their types, and how to write a value so that every release reads it. */
#ifndef CLI_NCCL_VARIABLES_H
#define CLI_NCCL_VARIABLES_H

#include <stdbool.h>

/* NCCL cuts a value in its settings file to this many bytes. */
#define NCCL_VALUE_MAX 1023
/* Room for any word of our own tables. */
#define NCCL_WORD_MAX 64

enum nccl_type {
    NCCL_UNTYPED,
    NCCL_NUMBER,  /* goes through strtoll */
    NCCL_FLAG,    /* a number, which later releases also take as true or false */
    NCCL_DEVICES, /* ^=a:1,b */
    NCCL_WORD,    /* one of its words, in any case */
    NCCL_WORDS,   /* lists of its words, as in Ring;allreduce:^Tree */
    NCCL_LEVEL,   /* one of its words, in capitals, or a number */
    NCCL_TEXT,
    NCCL_FORMAT, /* a text whose outer blanks do no harm */
};

struct nccl_variable {
    enum nccl_type type;
    int automatic;     /* the number that means "choose"; 0 if there is none */
    const char *words; /* with a blank between them */
};

/* nccl_names.c */

/* NULL if no release that we know of has it. */
const struct nccl_variable *nccl_variable_find(const char *name);
void nccl_variables_visit(void (*visit)(void *user, const char *name), void *user);
/* Whether another program is known to use this name. */
bool nccl_belongs_to_others(const char *name);
/* Whether it may rightly differ between ranks. */
bool nccl_is_per_host(const char *name);

/* For lists with a blank between the items. The first gives NULL at the end. */
const char *nccl_next_word(const char **rest, char word[NCCL_WORD_MAX]);
bool nccl_matches(const char *patterns, const char *name);

/* nccl_values.c */

struct nccl_value {
    const char *plain;   /* NULL if the text means nothing */
    const char *refusal; /* why not: "is not a number" */
    bool is_number;
};

/* What the user meant by `text`, in the form that NCCL reads. */
struct nccl_value nccl_value_of(const char *name, const char *text);

/* Whether it could be the name of a variable. */
bool nccl_is_name(const char *text);
/* Whether it has the prefix of NCCL or of RCCL. */
bool nccl_has_prefix(const char *name);

#endif
