/* A life is written with plain stores, so ThreadSanitizer checks how it is published and freed. */
#include "tests/torture/torture.h"

#define SEAL UINT64_C(0xa11fea11fea11fe0)

static struct operation operations[] = {OCCURRENCE("init_or_admit"), OCCURRENCE("fini_or_release"),
                                        OPERATIONS_END};
static struct operation *const begun = &operations[0], *const ended = &operations[1];
static uint64_t last_version;

void image_move(struct image *image, size_t owner, enum phase from, enum phase to)
{
    static const char *const phases[] = {
        [IDLE] = "is not initialised",
        [STARTING] = "is being initialised",
        [STARTED] = "is initialised and not finalised",
        [FINISHING] = "is being finalised",
    };
    enum phase seen = from;
    REQUIRE(REPLACE(image->phases[owner], seen, to), "%s runs on an image that %s",
            from == IDLE || from == STARTING ? "an init" : "a fini", phases[seen]);
}

struct life *life_begin(const struct table *table, size_t owner)
{
    struct life *life = malloc(sizeof *life);
    REQUIRE(life, "out of memory");
    uint64_t version = ADD(last_version, 1);
    *life = (struct life){version, *table, table->id(), owner, version ^ SEAL};
    if (ADD(table->image->users, 1) == 1)
        POKE(table->image->version, version);
    operation_count(begun, true);
    return life;
}

static void require_whole(const struct life *life)
{
    REQUIRE((life->version ^ SEAL) == life->seal, "a plugin is used after its fini");
    REQUIRE(PEEK(life->table.image->users) > 0, "an image is used after its last fini");
    REQUIRE(life->id && life->table.id() == life->id, "an image is used after its destructor");
}

uint64_t life_use(const struct life *life)
{
    require_whole(life);
    REQUIRE(PEEK(life->table.image->phases[life->owner]) == STARTED,
            "a plugin is used while its init or its fini runs");
    return life->version;
}

void life_end(struct life *life)
{
    require_whole(life);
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
