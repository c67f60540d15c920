/* Works out a parameter's value from the layers. Call all of this inside a read section. */
#ifndef REGISTRY_PARAMS_RESOLVE_H
#define REGISTRY_PARAMS_RESOLVE_H

#include "registry/params/sources.h"

/* The files of the sets in a registry whose prefix a set extends, those of the longest first. */
struct host_files {
    bool are_new; /* a plan has read some of them anew */
    size_t count;
    const struct files *at[];
};

/* The layers to look at anew. All others are carried over from the earlier resolution. */
struct inputs {
    const struct files *files;
    const struct host_files *host_files; /* only with `files` */
    bool environment;
    enum plugreg_layer layer; /* platform, update or scope; or default for none */
    const char *text;         /* what that layer says now; NULL for nothing */
};

/* Builds aside, in `pool`; `earlier` may be NULL. NULL if memory ran out. */
struct resolution *resolve(struct pool *pool, const struct param *param,
                           const struct resolution *earlier, struct inputs inputs);

bool resolution_equal(const struct resolution *a, const struct resolution *b);

/* What a layer says; NULL for nothing. */
const struct plugreg_setting *resolution_layer(const struct resolution *resolution,
                                               enum plugreg_layer layer);

/*
 * Reports the refusals that `earlier` did not have, or with NULL all. False if there are any. With
 * `in_use`, each also names the value that is used instead.
 */
bool resolution_report(const struct resolution *resolution, const struct resolution *earlier,
                       bool in_use, struct report *report);

/* Warns of the refusals and deprecated names that `earlier` did not have. */
void resolution_log(const struct plugreg *registry, const struct param *param,
                    const struct resolution *resolution, const struct resolution *earlier);

/* For a layer that is no file. */
struct plugreg_setting setting_make(enum plugreg_layer layer, const char *name, const char *text);

/* "/etc/nccl.conf:4: NCCL_IB_TIMEOUT=32" */
#define SETTING_FORMAT "%s: %s=%s"
#define SETTING_ARGUMENTS(setting) (setting)->where, (setting)->name, shown((setting)->text)

static inline const char *shown(const char *text)
{
    return text ? text : "(unset)";
}

/* read.c. Makes this the parameter's first read, unless it had one. NULL if memory ran out. */
const struct resolution *param_take(struct param *param);

/* Makes `resolution` the parameter's, and with `read` makes this its first read. */
void param_publish_locked(struct param *param, struct resolution *resolution, bool read);

#endif
