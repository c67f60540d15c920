/*
 * A plugin's life, from its init to its close, under every interleaving of a writer, two readers,
 * the grace thread and the reclaimer. One reader may roll back to the plugin that it has pinned.
 * How several writers share an instance, and the gate, are in writers.pml.
 *
 * Memory is sequentially consistent here: the model checks the order of the steps, and
 * ThreadSanitizer checks that the code's atomics keep that order. The grace period's own steps are
 * in periods.pml.
 *
 * Each FAULT_ macro takes one step out or moves it. ./dev model requires each to be caught.
 */

#define NONE 0
#define PLUGINS 3 /* 1 and 2 */
#define THREADS 2

mtype = { GONE, STARTING, READY, RETIRED, CLOSING };

byte slot = NONE;
bool locked;

bool alive[PLUGINS]; /* between init and fini */
bool was_published[PLUGINS];
byte uses[PLUGINS], ticket[PLUGINS];
mtype state[PLUGINS] = GONE;

/* A plugin's shards are never reset: its next life counts on, as a reused index does. */
byte pins[PLUGINS * THREADS], unpins[PLUGINS * THREADS];
#define SHARD(plugin, thread) ((plugin) * THREADS + (thread))

byte depth[THREADS];
bool awaited[THREADS]; /* its section was open when the grace period began */
byte wanted, started, ended;

byte handed_over = NONE; /* a pin on its way to thread 1 */
bool news;               /* stands for the reclaimer's polling, so that the model can end */

inline lock() { atomic { !locked -> locked = true } }
inline unlock() { locked = false }
inline use(plugin) { assert(alive[plugin]) }

/* plugreg/read.h */

inline read_begin() { depth[self]++ }

inline read_end()
{
    d_step {
        depth[self]--;
        awaited[self] = awaited[self] && depth[self] > 0
    }
}

inline read_refresh()
{
#ifdef FAULT_REFRESH_OF_NESTED_SECTION
    awaited[self] = false
#else
    awaited[self] = awaited[self] && depth[self] > 1
#endif
}

/* plugreg/detail/pins.h */

inline pin(plugin)
{
    d_step { use(plugin); pins[SHARD(plugin, self)]++ }
}

inline unpin(plugin)
{
    d_step { use(plugin); unpins[SHARD(plugin, self)]++; news = true }
}

/* Each read uses the plugin at the last moment at which it may. */

inline guarded_read()
{
#ifdef FAULT_READ_BEFORE_SECTION
    plugin = slot;
    read_begin();
#else
    read_begin();
    plugin = slot;
#endif
    if
    :: read_refresh(); plugin = slot
    :: read_begin(); read_refresh(); read_end()
    :: skip
    fi;
    assert(plugin == NONE || alive[plugin]);
    atomic { read_end(); plugin = NONE }
}

inline slot_pin()
{
    read_begin();
    plugin = slot;
#ifdef FAULT_PIN_AFTER_SECTION
    read_end();
#endif
    if
    :: plugin != NONE -> pin(plugin)
    :: else
    fi;
#ifndef FAULT_PIN_AFTER_SECTION
    read_end()
#endif
}

/* registry/process/grace.c */

inline grace_request_locked(result)
{
#ifdef FAULT_JOINS_RUNNING_GRACE_PERIOD
    wanted = ended + 1;
#else
    wanted = started + 1;
#endif
    result = wanted
}

active proctype grace()
{
end:
    do
    :: atomic { !locked && ended < wanted -> started++ };
#ifndef FAULT_NO_GRACE_PERIOD
        d_step { awaited[0] = depth[0] > 0; awaited[1] = depth[1] > 0 };
        !awaited[0] && !awaited[1];
#endif
        atomic { !locked -> ended = started; news = true }
    od
}

/* atomics/pins.c: one load at a time, while the readers count on. */

#define sum(counters, total) \
    total = counters[SHARD(plugin, 0)]; total = total + counters[SHARD(plugin, 1)]

inline pins_count()
{
#if defined(FAULT_PINS_IGNORED)
    skip
#elif defined(FAULT_PINS_SUMMED_FIRST)
    sum(pins, taken);
    sum(unpins, dropped)
#elif defined(FAULT_ONE_SIGNED_COUNTER)
    d_step { taken = pins[SHARD(plugin, 0)]; dropped = unpins[SHARD(plugin, 0)] };
    d_step {
        taken = taken + pins[SHARD(plugin, 1)];
        dropped = dropped + unpins[SHARD(plugin, 1)]
    }
#else
    sum(unpins, dropped);
    sum(pins, taken)
#endif
}

/* registry/plugins/closing.c. A drain and plugreg_slot_close take these same steps. */

#define GRACE_PASSED (ticket[plugin] <= ended)

inline close_if_claimable_locked()
{
    if
#ifdef FAULT_PINS_SUMMED_BEFORE_GRACE_PERIOD
    :: state[plugin] == RETIRED ->
        pins_count();
        atomic { unlock(); GRACE_PASSED && !locked -> locked = true };
#else
    :: state[plugin] == RETIRED && GRACE_PASSED ->
        pins_count();
#endif
        if
        :: taken == dropped && state[plugin] == RETIRED && GRACE_PASSED ->
#ifndef FAULT_FINI_WHILE_STILL_RETIRED
            state[plugin] = CLOSING;
#endif
            unlock();
            d_step { use(plugin); alive[plugin] = false };
            lock();
            d_step { state[plugin] = GONE; ticket[plugin] = 0 }
        :: else
        fi;
        d_step { taken = 0; dropped = 0 }
    :: else
    fi
}

active proctype reclaimer()
{
    byte plugin, taken, dropped;
end:
    do
    :: atomic { !locked && news -> locked = true; news = false; plugin = 1 };
        close_if_claimable_locked();
        plugin = 2;
        close_if_claimable_locked();
        atomic { plugin = NONE; unlock() }
    od
}

/* registry/plugins/instance.c */

inline drop_locked(dropped)
{
    uses[dropped]--;
    if
    :: uses[dropped] == 0 ->
        state[dropped] = RETIRED;
        news = true;
        if
#ifdef FAULT_REVIVED_KEEPS_TICKET
        :: ticket[dropped] > 0
#endif
        :: was_published[dropped] -> grace_request_locked(ticket[dropped])
        :: !was_published[dropped] -> ticket[dropped] = 0
        fi
    :: else
    fi
}

inline use_locked(plugin)
{
#ifndef FAULT_REVIVED_STAYS_RETIRED
    state[plugin] = READY;
#endif
    uses[plugin]++
}

/* Starts a new instance, shares or revives one, or waits for a hook. */
inline get(plugin)
{
    if
#ifdef FAULT_INIT_BEFORE_PENDING_FINI
    :: atomic {
            !locked && (state[plugin] == GONE || state[plugin] == CLOSING) ->
#else
    :: atomic {
            !locked && state[plugin] == GONE ->
#endif
            state[plugin] = STARTING;
            was_published[plugin] = false
        };
#ifndef FAULT_PUBLISH_BEFORE_INIT
        d_step { assert(!alive[plugin]); alive[plugin] = true };
#endif
        atomic { !locked -> state[plugin] = READY; uses[plugin] = 1 }
    :: atomic {
            !locked && (state[plugin] == READY || state[plugin] == RETIRED) ->
#ifdef FAULT_REVIVED_COUNTS_AS_UNSEEN
            was_published[plugin] = false;
#endif
            use_locked(plugin)
        }
    fi
}

/* registry/slots/commit.c */

inline retire_old_locked()
{
    atomic {
        if
        :: old != NONE -> drop_locked(old)
        :: else
        fi;
        old = NONE
    }
}

inline replace_locked(plugin)
{
#ifdef FAULT_RETIRE_BEFORE_UNPUBLISH
    retire_old_locked();
    unlock();
    lock();
#endif
    slot = plugin;
#ifndef FAULT_OLD_IS_NOT_RETIRED
    retire_old_locked()
#endif
}

inline end_prepare(plugin) { atomic { !locked -> drop_locked(plugin) } }

/* The slot takes a use of its own, and then the use of the prepare or the rollback ends. */
inline commit(plugin)
{
    atomic {
        lock();
        use_locked(plugin);
        was_published[plugin] = true;
        old = slot
    };
    replace_locked(plugin);
    unlock();
#ifdef FAULT_PUBLISH_BEFORE_INIT
    alive[plugin] = true;
#endif
    end_prepare(plugin)
}

inline unload()
{
    atomic { lock(); old = slot };
    replace_locked(NONE);
    unlock()
}

/* The pin is what keeps the plugin from being closed before it has its use. */
inline roll_back(plugin)
{
    if
    :: atomic { !locked && slot != plugin -> use(plugin); use_locked(plugin) };
        commit(plugin)
    :: !locked && slot == plugin
    fi
}

/* Thread 0 pins. It then rolls back, or pins from that pin and drops one of the two itself. */
active proctype pinner()
{
    byte self = 0, plugin, old;
    slot_pin();
    if
    :: plugin != NONE ->
#ifdef FAULT_ROLLBACK_AFTER_UNPIN
        unpin(plugin);
        roll_back(plugin)
#else
        roll_back(plugin);
        unpin(plugin)
#endif
    :: plugin != NONE ->
#ifdef FAULT_PIN_FROM_DROPPED_PIN
        unpin(plugin);
        pin(plugin);
        handed_over = plugin
#else
        pin(plugin);
        handed_over = plugin;
        unpin(plugin)
#endif
    :: else
    fi
}

/* Thread 1 makes a guarded read, and then pins from the pin that it is handed and drops both. */
active proctype reader()
{
    byte self = 1, plugin;
    guarded_read();
end:
    atomic { handed_over != NONE -> plugin = handed_over };
    if
    :: pin(plugin); unpin(plugin)
    :: skip
    fi;
    unpin(plugin)
}

active proctype writer()
{
    byte old;
    get(1);
    commit(1);
    get(2);
    commit(2);
    get(1);
    if
    :: commit(1)
    :: end_prepare(1) /* a discard */
    fi;
    unload()
}

/* When no thread can move, all that does not serve has been closed. */
active proctype in_the_end()
{
    timeout -> assert(alive[1] == (slot == 1) && alive[2] == (slot == 2))
}
