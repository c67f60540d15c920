/**
 * @file
 * Read sections, which keep what a thread reads valid until they end.
 *
 * Any thread may open one, with no registration. After a thread's first, a section takes no lock,
 * makes no system call and writes only that thread's own counter. An open section delays every
 * close in the process, so keep it short, and pin for a call that may block.
 */
#ifndef PLUGREG_READ_H
#define PLUGREG_READ_H

#include <plugreg/detail/thread_words.h>

PLUGREG_BEGIN_DECLS

/**
 * Proof of an open read section.
 *
 * plugreg_read_begin(3) gives one. Calls whose result lasts only as long as the section ask for it.
 * Pass it by value.
 */
struct plugreg_guard {
    unsigned long *counter_; /* liburcu's counter for this thread; NULL on the slow path */
};

/* Cold, so that a caller saves its registers around these calls alone. */
PLUGREG_COLD_ PLUGREG_API struct plugreg_guard plugreg_read_begin_slow_(void);
PLUGREG_COLD_ PLUGREG_API void plugreg_read_end_slow_(void);
PLUGREG_COLD_ PLUGREG_API void plugreg_read_refresh_slow_(void);

/* The low half of a counter is the depth of nesting; the bit above it is the phase. */
#define PLUGREG_DEPTH_MASK_ ((1UL << (sizeof(long) * 4)) - 1)

/*
 * A compiler barrier is enough on both sides of a section: a grace period begins and ends with
 * membarrier(2), which runs a full fence on every thread. Without membarrier, no thread is ever
 * given this path.
 */
#define PLUGREG_READ_FENCE_() __atomic_signal_fence(__ATOMIC_SEQ_CST)

/* NULL if this thread must take the slow path. */
PLUGREG_INLINE unsigned long *plugreg_read_counter_(void)
{
    return PLUGREG_CAST_(unsigned long *, plugreg_thread_word_(plugreg_places_.reader));
}

PLUGREG_INLINE unsigned long plugreg_grace_counter_(void)
{
    return __atomic_load_n(plugreg_places_.grace, __ATOMIC_RELAXED);
}

/* Opens a section on the inline path, and returns what the counter held before. */
PLUGREG_INLINE unsigned long plugreg_read_enter_(unsigned long *counter)
{
    unsigned long before = __atomic_load_n(counter, __ATOMIC_RELAXED);
    if (PLUGREG_LIKELY_(!(before & PLUGREG_DEPTH_MASK_)))
        __atomic_store_n(counter, plugreg_grace_counter_(), __ATOMIC_RELAXED);
    else
        __atomic_store_n(counter, before + 1, __ATOMIC_RELAXED);
    PLUGREG_READ_FENCE_();
    return before;
}

/* Closes a section that no other overlaps, given what enter returned. */
PLUGREG_INLINE void plugreg_read_leave_(unsigned long *counter, unsigned long before)
{
    PLUGREG_READ_FENCE_();
    __atomic_store_n(counter, before, __ATOMIC_RELAXED);
    PLUGREG_READ_FENCE_();
}

/**
 * Opens a read section.
 *
 * Whatever the thread reads inside stays valid until the section ends. Sections on one thread may
 * nest or overlap in any order. Do not block in one, since it delays every close in the process.
 *
 * A fibre that may resume on another thread must end its sections before it yields, and pin what it
 * still needs.
 *
 * @return The guard, to pass once to plugreg_read_end(3).
 * @threads Any thread. Its first section locks and allocates, and later ones never block.
 */
PLUGREG_INLINE struct plugreg_guard plugreg_read_begin(void)
{
    struct plugreg_guard guard = {plugreg_read_counter_()};
    if (!PLUGREG_LIKELY_(guard.counter_))
        return plugreg_read_begin_slow_();
    plugreg_read_enter_(guard.counter_);
    return guard;
}

/**
 * Closes a read section.
 *
 * What was read through the guard must not be used afterwards, unless it is pinned. With
 * PLUGREG_DEBUG defined, a guard that is ended twice is reported and ignored.
 *
 * @threads The thread that began the section. Never blocks.
 */
PLUGREG_INLINE void plugreg_read_end(struct plugreg_guard guard)
{
#ifdef PLUGREG_DEBUG
    guard.counter_ = PLUGREG_NULL_;
#endif
    if (!PLUGREG_LIKELY_(guard.counter_)) {
        plugreg_read_end_slow_();
        return;
    }
    PLUGREG_READ_FENCE_();
    PLUGREG_OWN_ADD_(guard.counter_, -1UL, __ATOMIC_RELAXED);
    PLUGREG_READ_FENCE_();
}

/**
 * Lets swaps finish during a long read section, as if it ended and began again.
 *
 * A progress loop calls this between batches. All that was read through the guard must then be read
 * again. It does nothing while the thread has another section open, because that section's pointers
 * must stay valid.
 *
 * @threads The thread that began the section. Never blocks.
 */
PLUGREG_INLINE void plugreg_read_refresh(struct plugreg_guard guard)
{
    if (!PLUGREG_LIKELY_(guard.counter_)) {
        plugreg_read_refresh_slow_();
        return;
    }
    PLUGREG_READ_FENCE_();
    if (PLUGREG_LIKELY_((__atomic_load_n(guard.counter_, __ATOMIC_RELAXED) & PLUGREG_DEPTH_MASK_) ==
                        1))
        __atomic_store_n(guard.counter_, plugreg_grace_counter_(), __ATOMIC_RELAXED);
    PLUGREG_READ_FENCE_();
}

/**
 * Does now the setup that this thread's first read and first pin would do.
 *
 * This is optional. It moves their locking and allocation off a path where latency matters.
 *
 * @threads Any thread, for itself. Locks briefly.
 */
PLUGREG_API void plugreg_thread_warm_up(void);

/**
 * Tells why read sections take a slower path in this process.
 *
 * @return NULL if they take the inline path; otherwise a static text.
 * @threads Any thread. Never blocks.
 */
PLUGREG_API const char *plugreg_read_slow_reason(void);

PLUGREG_END_DECLS

#endif
