#include "atomics/pins.h"
#include "atomics/at_load.h"
#include "atomics/stack.h"
#include "atomics/thread_words.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#define NO_PLACE UINT32_MAX
#define SHARDS_SIZE (PINS_SHARDED_MAX * sizeof(struct plugreg_shard_))

/*
 * One thread's shards. The counts must outlive the thread, whose pins another may drop, so a block
 * is never freed: the next new thread takes it over and counts on.
 */
struct block {
    ck_stack_entry_t link;
    char *shards;
    bool taken;
};

static ck_stack_t blocks;
static pthread_key_t block_key;
static bool have_key;
static int32_t array_offset;

/* Under the writer lock. A free index sums to zero, so its next object needs no reset. */
static uint16_t free_indices[PINS_SHARDED_MAX];
static size_t free_count, next_index;

static void block_give_back(void *argument)
{
    struct block *block = argument;
    /* In a forked child, a new thread may get the key values of one that was exiting at the fork.
     */
    if (block->shards != plugreg_own_shards_)
        return;
    plugreg_own_shards_ = NULL;
    /* Pairs with the acquire in block_take: the next owner continues our counts. */
    __atomic_store_n(&block->taken, false, __ATOMIC_RELEASE);
}

static struct block *block_take(void)
{
    STACK_EACH (struct block, block, &blocks)
        if (!__atomic_load_n(&block->taken, __ATOMIC_RELAXED) &&
            !__atomic_exchange_n(&block->taken, true, __ATOMIC_ACQUIRE))
            return block;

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
    block->taken = true;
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
    plugreg_own_shards_ = block->shards;
    if (pthread_setspecific(block_key, block))
        block_give_back(block);
    return plugreg_own_shards_;
}

/* Without static TLS every pin comes here, so this looks the thread's shards up only once. */
PLUGREG_INLINE struct plugreg_shard_ *own_shard(const struct plugreg_pins_ *pins)
{
    char *shards = plugreg_own_shards_;
    if (!PLUGREG_LIKELY_(shards))
        shards = thread_take_block();
    return shards && pins->place != NO_PLACE ? plugreg_shard_in_(shards, pins) : NULL;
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
    *pins = (struct plugreg_pins_){.place = NO_PLACE};
    if (!free_count && next_index == PINS_SHARDED_MAX)
        return;
    size_t index = free_count ? free_indices[--free_count] : next_index++;
    pins->place = (uint32_t)(index * sizeof(struct plugreg_shard_));
    pins->array = array_offset;
}

void pins_release_locked(struct plugreg_pins_ *pins)
{
    /* A pin taken on the shared counter and dropped on a shard leaves the index unbalanced. */
    if (pins->place != NO_PLACE && pins->shared.pins == pins->shared.unpins)
        free_indices[free_count++] = (uint16_t)(pins->place / sizeof(struct plugreg_shard_));
}

/* Each acquire pairs with the release in plugreg_pins_drop_. */
static unsigned long shard_read(const struct plugreg_shard_ *shard, bool unpins)
{
    return __atomic_load_n(unpins ? &shard->unpins : &shard->pins, __ATOMIC_ACQUIRE);
}

static unsigned long sum(const struct plugreg_pins_ *pins, bool unpins)
{
    unsigned long total = shard_read(&pins->shared, unpins);
    if (pins->place == NO_PLACE)
        return total;
    STACK_EACH (struct block, block, &blocks)
        total += shard_read(plugreg_shard_in_(block->shards, pins), unpins);
    return total;
}

unsigned long pins_count(const struct plugreg_pins_ *pins)
{
    /* Unpins first: seeing one shows us its pin, and every pin that was made from that pin. */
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
        __atomic_store_n(&block->taken, block->shards == plugreg_own_shards_, __ATOMIC_RELAXED);
}

static void pins_init(void)
{
    ptrdiff_t offset = thread_words_find_shards();
    array_offset = offset == (int32_t)offset ? (int32_t)offset : 0;
    have_key = !pthread_key_create(&block_key, block_give_back);
}
AT_LOAD(STAGE_READS, pins_init);
