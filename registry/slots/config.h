/* A slot's own copy of its spec. Plugins keep it, since they may outlive the slot's removal. */
#ifndef REGISTRY_SLOTS_CONFIG_H
#define REGISTRY_SLOTS_CONFIG_H

#include <plugreg/slot_spec.h>

struct slot_config {
    size_t references; /* under the writer lock; all else never changes */
    const void *caller;
    struct plugreg_slot_spec spec;
    /* The lists and their strings follow. */
};

/* Checks the spec and copies it, with one reference. */
enum plugreg_status config_create(const void *caller, const struct plugreg_slot_spec *spec,
                                  struct slot_config **result, char **why);
void config_release_locked(struct slot_config *config);

#endif
