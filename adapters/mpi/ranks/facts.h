/* What one rank holds, in an order that is the same on every rank. */
#ifndef ADAPTERS_MPI_RANKS_FACTS_H
#define ADAPTERS_MPI_RANKS_FACTS_H

#include <plugreg/agree.h>

struct fact {
    uint64_t key;
    uint64_t sum;      /* of the hashes of this fact and all before it */
    size_t serial;     /* of two with one key, the later counts */
    char *title;       /* the kind, a space and the name */
    const char *value; /* in the title's block; NULL if unset */
};

/* Starts as zeros. The first failure stays in `status`, and later additions are ignored. */
struct facts {
    struct fact *each;
    size_t count;
    enum plugreg_status status;
    char *why;
    bool is_sealed;
};

/* `text` may be NULL. */
uint64_t facts_hash_text(const char *text, uint64_t seed);

/* `owner` tells apart facts of one name, such as those of two sets. */
void facts_add(struct facts *facts, const char *kind, const char *owner, const char *name,
               const char *value);
void facts_add_plugin(struct facts *facts, const struct plugreg_slot *slot,
                      const struct plugreg_plugin *plugin);
void facts_add_registry(struct facts *facts, struct plugreg *registry, const char *const *per_host);

/* Ends the adding: sorts by key, and sums. */
void facts_seal(struct facts *facts);

/* The fingerprint of up to `count` sealed facts from `first` on. */
uint64_t facts_fingerprint(const struct facts *facts, size_t first, uint64_t count);

void facts_free(struct facts *facts);

#endif
