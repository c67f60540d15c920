/* liburcu's hash table under the flavour that needs no registration, inlined. */
#define _LGPL_SOURCE /* NOLINT(bugprone-reserved-identifier) */

#include "bench/suites/lookup/entry.h"

#include <urcu/urcu-bp.h>

#include <urcu/rculfhash.h>

struct entry {
    struct key key;
    struct cds_lfht_node node;
};

static int matches(struct cds_lfht_node *node, const void *key)
{
    return key_equal(&caa_container_of(node, struct entry, node)->key, key);
}

static struct entry *add(struct cds_lfht *table, struct key name)
{
    struct entry *entry = entry_new(sizeof *entry, name);
    urcu_bp_read_lock();
    cds_lfht_add(table, key_hash(name), &entry->node);
    urcu_bp_read_unlock();
    return entry;
}

static void *make_lfht(const struct key *names, size_t count)
{
    unsigned long buckets = 8;
    while (buckets < 2 * count)
        buckets *= 2;
    struct cds_lfht *table =
        cds_lfht_new_flavor(buckets, buckets, buckets, 0, &urcu_bp_flavor, NULL);
    BENCH_CHECK(table);
    for (size_t i = 0; i < count; i++)
        add(table, names[i]);
    return table;
}

PLUGREG_INLINE const void *find_in_lfht(void *table, int thread, struct key key)
{
    (void)thread;
    struct cds_lfht_iter found;
    unsigned long hash = key_hash(key);
    urcu_bp_read_lock();
    cds_lfht_lookup(table, hash, matches, &key, &found);
    urcu_bp_read_unlock();
    return cds_lfht_iter_get_node(&found);
}

static void add_and_remove(void *lookups)
{
    struct cds_lfht *table = ((struct lookups *)lookups)->table;
    struct entry *entry = add(table, (struct key){PASSING_NAME, sizeof PASSING_NAME - 1});
    urcu_bp_read_lock();
    cds_lfht_del(table, &entry->node);
    urcu_bp_read_unlock();
    urcu_bp_synchronize_rcu();
    free(entry);
}

LOOKUP_CASES("cds_lfht", make_lfht, find_in_lfht, add_and_remove, BENCH_EVERYWHERE);
LOOKUP_TARGETS("cds_lfht");
