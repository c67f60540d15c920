/* A life is written with plain stores, so ThreadSanitizer checks how it is published and freed. */
#include "tests/torture/torture.h"

#define SEAL UINT64_C(0xa11fea11fea11fe0)

static struct operation operations[] = {OCCURRENCE("init_or_admit"), OCCURRENCE("fini_or_release"),
                                        OPERATIONS_END};
static struct operation *const begun = &operations[0], *const ended = &operations[1];
static uint64_t last_version;

struct life *life_begin(const struct table *table)
{
    struct life *life = malloc(sizeof *life);
    REQUIRE(life, "out of memory");
    uint64_t version = ADD(last_version, 1);
    *life = (struct life){version, *table, table->id(), version ^ SEAL};
    if (ADD(table->image->users, 1) == 1)
        POKE(table->image->version, version);
    operation_count(begun, true);
    return life;
}

uint64_t life_use(const struct life *life)
{
    REQUIRE((life->version ^ SEAL) == life->seal, "a plugin is used after its fini");
    REQUIRE(PEEK(life->table.image->users) > 0, "an image is used after its last fini");
    REQUIRE(life->id && life->table.id() == life->id, "an image is used after its destructor");
    return life->version;
}

void life_end(struct life *life)
{
    life_use(life);
    ADD(life->table.image->users, -1);
    explicit_bzero(life, sizeof *life);
    free(life);
    operation_count(ended, true);
}

/* The other subjects have unloaded everything by now. */
static void finish(void)
{
    INSIST(plugreg_drain(registry, 1000, &reason), 0);
    REQUIRE(begun->tally.done == ended->tally.done, "%" PRIu64 " inits, but %" PRIu64 " finis",
            begun->tally.done, ended->tally.done);
}

const struct subject lives = {operations, NULL, finish};
