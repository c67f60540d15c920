/* A config is a slot's own copy of its spec. Plugins keep it, since they may outlive the slot. */
#ifndef REGISTRY_SLOTS_CONFIG_H
#define REGISTRY_SLOTS_CONFIG_H

#include "registry/loading/hosts.h"

#include <plugreg/adapter.h>

/* A slot remembers this many of the names that it has served, the latest first. */
#define SERVED_MAX 128

struct slot_config {
    const void *caller;
    struct plugreg_slot_spec spec;
    const struct plugreg_slot_extras *extras; /* NULL unless an adapter made the slot */
    struct plugreg_hosts *hosts;              /* of its hooks; NULL if none needs holding */
    struct plugreg_hosts *tenure_hosts;       /* the same for `published` and `retired` */

    /* Under the writer lock. */
    uint64_t serial;  /* names it as the owner of private copies */
    uint64_t *served; /* the hashes of those names; NULL until a file is prepared */
    /* Of its variable, each as a value_hash: the last that it acted on, and the last it tried. */
    uint64_t seen_value, tried_value;
    enum plugreg_status outcome; /* of that try */
    unsigned references;
    /* The lists and their strings follow. */
};

static inline bool config_follows(const struct slot_config *config)
{
    return config->spec.live && config->spec.variable;
}

/* Checks the spec and copies it, with one reference. */
enum plugreg_status config_create(const struct plugreg *registry, const void *caller,
                                  const struct plugreg_slot_spec *spec,
                                  const struct plugreg_slot_extras *extras,
                                  struct slot_config **result, char **why);

void config_release_locked(struct slot_config *config);

/* Never 0. */
uint64_t served_hash(const char *name);

/* False if memory ran out. After it, a note cannot fail. */
bool served_reserve_locked(struct slot_config *config);
void served_note_locked(struct slot_config *config, uint64_t hash);
bool served_includes_locked(const struct slot_config *config, uint64_t hash);

#endif
