/*
 * Read sections. Whatever a thread reads inside one stays valid until the section ends. Any thread
 * may open one, with no registration. After a thread's first, a section takes no lock, makes no
 * system call and writes only that thread's own counter.
 */
#ifndef PLUGREG_READ_H
#define PLUGREG_READ_H

#include <plugreg/detail/thread_words.h>

PLUGREG_BEGIN_DECLS

/*
 * Proof of an open section. End it once, on the thread that began it. A fibre that may resume on
 * another thread must end its sections before it yields, and pin what it still needs.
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

/* Opens a section. Sections on one thread may nest or overlap in any order. */
PLUGREG_INLINE struct plugreg_guard plugreg_read_begin(void)
{
    struct plugreg_guard guard = {plugreg_read_counter_()};
    if (!PLUGREG_LIKELY_(guard.counter_))
        return plugreg_read_begin_slow_();
    plugreg_read_enter_(guard.counter_);
    return guard;
}

/* Closes a section. With PLUGREG_DEBUG defined, a guard ended twice is reported and ignored. */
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

/*
 * As if the section ended and began again: all that was read through it must be read again. It
 * does nothing while the thread has another section open, whose pointers must stay valid.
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

/* Optional: does now what this thread's first read and first pin would, which lock and allocate. */
PLUGREG_API void plugreg_thread_warm_up(void);

/* NULL when sections take the inline path; otherwise a static text that says why they do not. */
PLUGREG_API const char *plugreg_read_slow_reason(void);

PLUGREG_END_DECLS

#endif
