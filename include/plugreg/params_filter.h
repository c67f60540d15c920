/* The value of a list parameter: names that choose devices, in NCCL's form `^=mlx5_0:1,mlx5_1`. */
#ifndef PLUGREG_PARAMS_FILTER_H
#define PLUGREG_PARAMS_FILTER_H

#include <plugreg/params_info.h>

PLUGREG_BEGIN_DECLS

#define PLUGREG_ANY_PORT (-1)

struct plugreg_filter_item {
    const char *text; /* "mlx5_0:1:2" */
    const char *name; /* "mlx5_0" */
    int port;         /* 1; PLUGREG_ANY_PORT if no number follows the first colon */
};

struct plugreg_filter {
    size_t count; /* 0 if the list is empty or unset */
    const struct plugreg_filter_item *items;
    bool exclude; /* it began with ^ */
    bool exact;   /* then came =; otherwise an item matches each name that starts with it */
};

/* Whether the list lets a device through. An empty list lets all through. Takes no lock. */
PLUGREG_API bool plugreg_filter_match(const struct plugreg_filter *filter, const char *name,
                                      int port);

/*
 * Reads a list parameter, in `scope` unless that is NULL, and sets chosen[i] for each of the
 * `count` names. Warns of an item that is one name and also the start of others. If none is
 * chosen, PLUGREG_NOT_FOUND names the parameter, its origin and the names.
 */
PLUGREG_API enum plugreg_status plugreg_param_select(struct plugreg_param *param,
                                                     const struct plugreg_scope *scope,
                                                     const char *const *names, size_t count,
                                                     bool *chosen, char **why);

PLUGREG_END_DECLS

#endif
