/* Gives each thread its array of shards and each object its place in them, and sums the counts. */
#include "atomics/pins.h"
#include "atomics/at_load.h"
#include "atomics/stack.h"
#include "atomics/thread_words.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#define NO_PLACE ((uint64_t)UINT32_MAX << 32) /* its offset is 0, so it takes the slow path */
#define SHARDS_SIZE (PINS_SHARDED_MAX * sizeof(struct plugreg_shard_))

/*
 * One thread's shards. The counts must outlive the thread, whose pins another may drop. So the next
 * new thread takes the block over and counts on, unless the writer has emptied it by then.
 */
struct block {
    ck_stack_entry_t link;
    char *shards;
    enum block_state {
        BLOCK_TAKEN, /* by a thread, or by the writer that is emptying it */
        BLOCK_LEFT,  /* its thread has ended, and its counts are still in it */
        BLOCK_EMPTY, /* they have been moved to `departed` */
    } state;
    struct block *next_counted; /* under the writer lock */
};

static ck_stack_t blocks;
static unsigned long comings_and_goings; /* counts the times that a block was taken or left */
static pthread_key_t block_key;
static bool have_key;
static int32_t array_offset;

/* Under the writer lock. A free index sums to zero, so its next object needs no reset. */
static uint16_t free_indices[PINS_SHARDED_MAX];
static size_t free_count, next_index;

/*
 * Under the writer lock too. A sum visits only the blocks in `counted`, and `departed`, which has
 * the counts of the threads that have ended.
 */
static struct plugreg_shard_ departed[PINS_SHARDED_MAX];
static struct block *counted;
static unsigned long counted_at; /* comings_and_goings, when `counted` was made */

/* Pairs with the acquire in update_counted: a sum that must see a pin sees its block. */
static void note_change(void)
{
    __atomic_add_fetch(&comings_and_goings, 1, __ATOMIC_RELEASE);
}

/* Pairs with the release in block_leave: the next owner sees the counts. */
static bool block_claim(struct block *block, enum block_state from)
{
    return __atomic_compare_exchange_n(&block->state, &from, BLOCK_TAKEN, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

static void block_leave(struct block *block, enum block_state state)
{
    __atomic_store_n(&block->state, state, __ATOMIC_RELEASE);
}

static void block_give_back(void *argument)
{
    struct block *block = argument;
    /* In a forked child, a new thread may get the key values of one that was exiting. */
    if (block->shards != plugreg_own_shards_)
        return;
    plugreg_own_shards_ = NULL;
    block_leave(block, BLOCK_LEFT);
    note_change();
}

static struct block *block_take(void)
{
    STACK_EACH (struct block, block, &blocks) {
        enum block_state state = __atomic_load_n(&block->state, __ATOMIC_RELAXED);
        if (state != BLOCK_TAKEN && block_claim(block, state))
            return block;
    }

    struct block *block = malloc(sizeof *block);
    if (!block)
        return NULL;
    /* Mapped, so that only the pages in use cost memory. */
    block->shards =
        mmap(NULL, SHARDS_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block->shards == MAP_FAILED) {
        free(block);
        return NULL;
    }
    madvise(block->shards, SHARDS_SIZE, MADV_NOHUGEPAGE);
    block->state = BLOCK_TAKEN;
    stack_push(&blocks, &block->link);
    return block;
}

/* A thread that gets no block still counts correctly, on the shared counters. */
static char *thread_take_block(void)
{
    if (plugreg_own_shards_ || !have_key)
        return plugreg_own_shards_;
    int saved_errno = errno;
    struct block *block = block_take();
    errno = saved_errno;
    if (!block)
        return NULL;
    note_change();
    plugreg_own_shards_ = block->shards;
    if (pthread_setspecific(block_key, block))
        block_give_back(block);
    return plugreg_own_shards_;
}

static bool has_place(const struct plugreg_pins_ *pins)
{
    return pins->where != NO_PLACE;
}

static size_t index_of(const struct plugreg_pins_ *pins)
{
    return (size_t)(pins->where >> 32) / sizeof(struct plugreg_shard_);
}

/* Without static TLS every pin comes here, so this looks the thread's shards up only once. */
PLUGREG_INLINE struct plugreg_shard_ *own_shard(const struct plugreg_pins_ *pins)
{
    char *shards = plugreg_own_shards_;
    if (!PLUGREG_LIKELY_(shards))
        shards = thread_take_block();
    return shards && has_place(pins) ? plugreg_shard_in_(shards, pins->where) : NULL;
}

void plugreg_pins_take_slow_(struct plugreg_pins_ *pins)
{
    struct plugreg_shard_ *shard = own_shard(pins);
    if (shard)
        plugreg_shard_pin_(shard);
    else
        __atomic_fetch_add(&pins->shared.pins, 1, __ATOMIC_RELAXED);
}

void plugreg_pins_drop_slow_(struct plugreg_pins_ *pins)
{
    struct plugreg_shard_ *shard = own_shard(pins);
    if (shard)
        plugreg_shard_unpin_(shard);
    else
        __atomic_fetch_add(&pins->shared.unpins, 1, __ATOMIC_RELEASE);
}

void plugreg_thread_warm_up(void)
{
    plugreg_read_end(plugreg_read_begin());
    thread_take_block();
}

void pins_init_locked(struct plugreg_pins_ *pins)
{
    *pins = (struct plugreg_pins_){.where = NO_PLACE};
    if (!free_count && next_index == PINS_SHARDED_MAX)
        return;
    size_t index = free_count ? free_indices[--free_count] : next_index++;
    pins->where = (uint64_t)(index * sizeof(struct plugreg_shard_)) << 32 | (uint32_t)array_offset;
}

void pins_release_locked(struct plugreg_pins_ *pins)
{
    /* A pin taken on the shared counter and dropped on a shard leaves the index unbalanced. */
    if (has_place(pins) && pins->shared.pins == pins->shared.unpins)
        free_indices[free_count++] = (uint16_t)index_of(pins);
}

/* Each acquire pairs with the release in plugreg_pins_drop_. */
static unsigned long shard_read(const struct plugreg_shard_ *shard, bool unpins)
{
    return __atomic_load_n(unpins ? &shard->unpins : &shard->pins, __ATOMIC_ACQUIRE);
}

/* It writes only where there are counts, so that untouched pages still cost nothing. */
static void block_empty(struct block *block)
{
    struct plugreg_shard_ *shards = plugreg_shard_in_(block->shards, 0);
    for (size_t i = 0; i < next_index; i++) {
        if (!shards[i].pins && !shards[i].unpins)
            continue;
        departed[i].pins += shards[i].pins;
        departed[i].unpins += shards[i].unpins;
        shards[i] = (struct plugreg_shard_){0, 0};
    }
    block_leave(block, BLOCK_EMPTY);
}

static void update_counted(void)
{
    unsigned long now = __atomic_load_n(&comings_and_goings, __ATOMIC_ACQUIRE);
    if (now == counted_at)
        return;
    counted_at = now;
    counted = NULL;
    STACK_EACH (struct block, block, &blocks) {
        enum block_state state = __atomic_load_n(&block->state, __ATOMIC_RELAXED);
        if (state == BLOCK_LEFT && block_claim(block, state)) {
            block_empty(block);
        } else if (state != BLOCK_EMPTY) {
            block->next_counted = counted;
            counted = block;
        }
    }
}

static unsigned long sum(const struct plugreg_pins_ *pins, bool unpins)
{
    unsigned long total = shard_read(&pins->shared, unpins);
    if (!has_place(pins))
        return total;
    update_counted();
    total += shard_read(&departed[index_of(pins)], unpins);
    for (const struct block *block = counted; block; block = block->next_counted)
        total += shard_read(plugreg_shard_in_(block->shards, pins->where), unpins);
    return total;
}

unsigned long pins_count(const struct plugreg_pins_ *pins)
{
    /*
     * Read the unpins first. Once we have seen an unpin, we also see its pin and every pin that was
     * made from that one, so the count cannot come out too low.
     */
    unsigned long unpins = sum(pins, true);
    return sum(pins, false) - unpins;
}

/* The release pairs with the acquire in holds_drop_locked, which the last holder reaches. */
bool holds_change(size_t *holds, int change)
{
    size_t now = __atomic_load_n(holds, __ATOMIC_RELAXED);
    while (now && now + (size_t)change)
        if (__atomic_compare_exchange_n(holds, &now, now + (size_t)change, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
            return true;
    return false;
}

void holds_take_locked(size_t *holds, struct plugreg_pins_ *pins)
{
    if (!__atomic_fetch_add(holds, 1, __ATOMIC_RELAXED))
        __atomic_add_fetch(&pins->shared.pins, 1, __ATOMIC_RELAXED);
}

bool holds_drop_locked(size_t *holds, struct plugreg_pins_ *pins)
{
    if (__atomic_sub_fetch(holds, 1, __ATOMIC_ACQ_REL))
        return false;
    __atomic_add_fetch(&pins->shared.unpins, 1, __ATOMIC_RELEASE);
    return true;
}

void pins_reset_after_fork_locked(void)
{
    STACK_EACH (struct block, block, &blocks)
        if (block->state == BLOCK_TAKEN && block->shards != plugreg_own_shards_)
            block->state = BLOCK_LEFT;
    note_change();
}

static void pins_init(void)
{
    ptrdiff_t offset = thread_words_find_shards();
    array_offset = offset == (int32_t)offset ? (int32_t)offset : 0;
    have_key = !pthread_key_create(&block_key, block_give_back);
}
AT_LOAD(STAGE_READS, pins_init);
