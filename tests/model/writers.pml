/*
 * The gate and an instance's four states, under every interleaving of three writers and the
 * reclaimer. Each writer makes any one call, the first perhaps from a constructor. Hooks may fail,
 * need the dynamic loader, or call back.
 *
 * An atomic block is one hold of the writer lock. Where it blocks, others run, as they do in a wait
 * on a condition. Readers and grace periods are left to plugin.pml; here only pins hold a plugin.
 *
 * Each FAULT_ macro takes one step out or changes it. ./dev model requires each to be caught.
 */

#define NONE 9
#define WRITERS 3
#define THREADS 4 /* the last is the reclaimer */
#define BIT(thread) (1 << (thread))

/* Images 0 and 1 are a live slot's. The third, like a vendor or an MPI, has no slot's gate. */
#define IMAGES 3
#define UNSLOTTED 2

#define FIRST_USE_GATE 0
#define SLOT_GATE 1
#define HOOK_GATE(image) (2 + (image))
#define GATES 5

#define NO_CALL 0
#define FIRST_USE 1
#define LOAD_0 2
#define LOAD_1 3
#define CLOSE 4
#define ROLL_BACK 5
#define GET_AND_PUT 6

mtype = { GONE, STARTING, READY, RETIRED, CLOSING };

byte inside[GATES]; /* a bit for each thread */
byte waits_at[THREADS] = NONE;
byte queue[THREADS] = NONE; /* of all gates, in the order in which they will enter */
byte loader = NONE;         /* who holds its lock */

byte slot = NONE;
mtype state[IMAGES] = GONE;
byte uses[IMAGES], pins[IMAGES];
bool claimed[IMAGES], is_pending[IMAGES];

/* A thread is two processes: one for its call, and one for a call that a hook makes meanwhile. */
byte calls[2 * THREADS];
#define CALL calls[_pid]
byte callbacks_left = 2;

/* What the assertions know, apart from what the code does. */
mtype phase[IMAGES] = GONE; /* as the hooks have left the image; never RETIRED */
byte came_earlier[THREADS]; /* those who waited at its gate when it came, and still do */
bool only_first_uses, has_started;

#define IN_HOOK(image) (phase[image] == STARTING || phase[image] == CLOSING)
#define HOOK_IS_RUNNING (IN_HOOK(0) || IN_HOOK(1) || IN_HOOK(2))

/* Scratch for one d_step. */
hidden byte at, other, found;
#define EACH(thread) for (thread : 0 .. THREADS - 1)

/* registry/process/gate.c */

inline let_in(thread, gate)
{
    assert(!came_earlier[thread] || loader == thread);
    came_earlier[thread] = 0;
    inside[gate] = inside[gate] | BIT(thread)
}

inline enqueue(gate)
{
    waits_at[self] = gate;
    if
#ifndef FAULT_LAST_COME_FIRST_SERVED
    :: loader != self ->
        at = 0;
        do
        :: queue[at] != NONE -> at++
        :: else -> break
        od;
        queue[at] = self
#endif
    :: else -> queue[3] = queue[2]; queue[2] = queue[1]; queue[1] = queue[0]; queue[0] = self
    fi
}

inline dequeue(thread)
{
    waits_at[thread] = NONE;
    found = false;
    EACH(at) {
        came_earlier[at] = came_earlier[at] & ~BIT(thread);
        found = found || queue[at] == thread;
        queue[at] = (!found -> queue[at] : (at + 1 < THREADS -> queue[at + 1] : NONE))
    }
}

/* Sets `failed` if this thread is inside, or one that is inside waits for it. */
inline look_for_circle(gate)
{
    found = inside[gate];
#ifndef FAULT_CIRCLE_IS_NOT_SEEN
    EACH(at) {
        EACH(other) {
            if
            :: found & BIT(other) && waits_at[other] != NONE ->
                found = found | inside[waits_at[other]]
            :: else
            fi
        }
    };
#endif
    failed = (found & BIT(self)) != 0
}

#if defined(FAULT_CONSTRUCTOR_PASSES_EVERY_GATE)
#define OPENS(gate) true
#elif defined(FAULT_CONSTRUCTOR_WAITS_FOR_FIRST_USE)
#define OPENS(gate) false
#else
#define OPENS(gate) (gate == FIRST_USE_GATE)
#endif

/* Only a hook takes so long that a timeout comes. A wait for anything else must end by itself. */
inline enter(gate)
{
    d_step {
        EACH(other) {
            came_earlier[self] = came_earlier[self] | (waits_at[other] == gate) << other
        };
        if
        :: !inside[gate] || (loader == self && OPENS(gate)) -> let_in(self, gate)
        :: else ->
            look_for_circle(gate);
            if
            :: failed -> came_earlier[self] = 0
            :: else -> enqueue(gate)
            fi
        fi
    };
    if
    :: waits_at[self] == NONE
#ifndef FAULT_CONSTRUCTOR_NEVER_GIVES_UP
    :: d_step {
            waits_at[self] != NONE && loader == self && HOOK_IS_RUNNING ->
            dequeue(self);
            came_earlier[self] = 0;
            failed = true
        }
#endif
#ifdef FAULT_GO_AHEAD_AFTER_TIMEOUT
    :: d_step {
            queue[0] == self && gate == SLOT_GATE && HOOK_IS_RUNNING ->
            dequeue(self);
            let_in(self, gate)
        }
#endif
#ifdef FAULT_NO_HAND_OVER
    :: d_step {
            waits_at[self] != NONE && !inside[gate] && !came_earlier[self] ->
            dequeue(self);
            let_in(self, gate)
        }
#endif
    fi
}

inline leave(gate)
{
    d_step {
        inside[gate] = inside[gate] & ~BIT(self);
#ifndef FAULT_NO_HAND_OVER
        at = 0;
        do
        :: queue[at] != NONE && waits_at[queue[at]] != gate -> at++
        :: else -> break
        od;
        other = queue[at];
        if
        :: other != NONE && !inside[gate] -> dequeue(other); let_in(other, gate)
        :: else
        fi
#endif
    }
}

/* The host's side. */

#define LOADER_IS_FREE (loader == NONE || loader == self)

/* An init calls the other owner, and a fini the slot, so that waits can form a circle. */
inline hook_body()
{
    if
    :: true
    :: !LOADER_IS_FREE -> LOADER_IS_FREE
    :: _pid < THREADS && callbacks_left && !only_first_uses ->
        callbacks_left--;
        calls[THREADS + self] =
            (image == UNSLOTTED || state[image] == CLOSING -> LOAD_0 : GET_AND_PUT);
        calls[THREADS + self] == NO_CALL
    fi
}

inline init_begins()
{
    assert(phase[image] == GONE);
    assert(image == UNSLOTTED || phase[1 - image] != STARTING);
    assert(!only_first_uses || !has_started);
    phase[image] = STARTING
}

inline init_ends()
{
    if
    :: phase[image] = READY; has_started = only_first_uses
    :: phase[image] = GONE; failed = true
    fi
}

inline fini_begins()
{
    assert(phase[image] == READY && slot != image && !pins[image]);
    phase[image] = CLOSING
}

/* registry/plugins/instance.c */

inline use_locked(used)
{
    assert(phase[used] == READY);
    state[used] = READY;
    uses[used]++
}

inline drop_locked(dropped)
{
    assert(uses[dropped] > 0 && phase[dropped] == READY);
    uses[dropped]--;
    state[dropped] = (uses[dropped] -> READY : RETIRED)
}

#if defined(FAULT_SECOND_INSTANCE_WHILE_STARTING)
#define IS_ABSENT (state[image] == GONE || state[image] == STARTING)
#elif defined(FAULT_SECOND_INSTANCE_WHILE_CLOSING)
#define IS_ABSENT (state[image] == GONE || state[image] == CLOSING)
#elif defined(FAULT_SECOND_INSTANCE_WHILE_RETIRED)
#define IS_ABSENT (state[image] == GONE || state[image] == RETIRED)
#else
#define IS_ABSENT (state[image] == GONE)
#endif

#if defined(FAULT_SHARED_WHILE_STARTING)
#define IS_USABLE (state[image] != GONE && state[image] != CLOSING)
#elif defined(FAULT_REVIVED_WHILE_CLOSING)
#define IS_USABLE (state[image] != GONE && state[image] != STARTING)
#else
#define IS_USABLE (state[image] == READY || state[image] == RETIRED)
#endif

/*
 * Starts, shares, revives or waits. The code first gives a closer some time, which is the same as
 * coming here later. If this sets `runs_hook`, start_hook must follow.
 */
inline get_locked()
{
    do
    :: failed -> break
    :: !failed && IS_ABSENT ->
        d_step {
            state[image] = STARTING;
            inside[HOOK_GATE(image)] = inside[HOOK_GATE(image)] | BIT(self);
            runs_hook = true;
            init_begins()
        };
        break
    :: !failed && IS_USABLE -> use_locked(image); break
    :: else ->
        enter(HOOK_GATE(image));
        if
        :: !failed -> leave(HOOK_GATE(image))
        :: else
        fi
    od
}

inline start_hook()
{
    atomic {
        if
        :: runs_hook ->
            hook_body();
            init_ends();
            d_step {
                state[image] = (failed -> GONE : READY);
                uses[image] = !failed;
                runs_hook = false
            };
            leave(HOOK_GATE(image))
        :: else
        fi
    }
}

/* registry/plugins/closing.c */

#define MAY_CLAIM(image) (state[image] == RETIRED && !claimed[image])

/* By the holder of the claim. If this sets `runs_hook`, finish_hook must follow. */
inline finish_begins_locked()
{
    if
#ifdef FAULT_CLOSER_MISSES_REVIVAL
    :: !pins[image] ->
#else
    :: state[image] == RETIRED && !pins[image] ->
#endif
        state[image] = CLOSING;
        inside[HOOK_GATE(image)] = inside[HOOK_GATE(image)] | BIT(self);
        runs_hook = true;
        fini_begins()
    :: else -> claimed[image] = false
    fi
}

/* Closing the library needs the loader, so it comes afterwards, and a get does not wait for it. */
inline finish_hook()
{
    if
    :: runs_hook ->
        hook_body();
        assert(slot != image);
        phase[image] = GONE;
#ifdef FAULT_LIBRARY_CLOSED_INSIDE_GATE
        LOADER_IS_FREE;
#endif
        d_step { state[image] = GONE; claimed[image] = false; runs_hook = false };
        leave(HOOK_GATE(image))
    :: else
    fi
}

/* Ends a prepare or a get. Whoever ends the last use finishes the instance, if it can claim it. */
inline put()
{
    d_step {
        if
        :: !failed ->
            drop_locked(image);
            is_pending[image] = is_pending[image] && uses[image];
            if
            :: MAY_CLAIM(image) -> claimed[image] = true; finish_begins_locked()
            :: else
            fi
        :: else
        fi
    }
}

/* registry/slots/ */

inline replace_locked(plugin)
{
    if
    :: slot != NONE -> drop_locked(slot)
    :: else
    fi;
    slot = plugin
}

inline publish_locked()
{
    is_pending[0] = false;
    is_pending[1] = false;
    use_locked(image);
    replace_locked(image)
}

#define IS_WANTED (CALL != FIRST_USE || slot == NONE)

/* Leaves `image` with a use unless it sets `failed`, as it also does for a slot that is filled. */
inline prepare()
{
    atomic {
        LOADER_IS_FREE; /* to open the library */
        enter(SLOT_GATE);
        has_slot_gate = !failed;
        failed = failed || !IS_WANTED;
        if
#ifndef FAULT_FIRST_USES_EACH_START_A_COPY
        :: !failed && CALL == FIRST_USE && (is_pending[0] || is_pending[1]) ->
            image = (is_pending[0] -> 0 : 1);
            use_locked(image)
#endif
        :: else -> get_locked()
        fi
    };
    atomic {
        start_hook();
        is_pending[image] = is_pending[image] || (!failed && CALL == FIRST_USE && IS_WANTED);
        if
        :: has_slot_gate -> has_slot_gate = false; leave(SLOT_GATE)
        :: else
        fi
    }
}

inline commit()
{
    d_step {
        if
        :: !failed && IS_WANTED -> publish_locked()
        :: else
        fi
    };
    put()
}

/* The calls. Each begins in the step in which its thread takes it up. */

/* A constructor opens a copy of its own. */
inline first_use_begins()
{
    image = (loader == self);
    enter(FIRST_USE_GATE)
}

inline first_use()
{
    if
    :: !failed -> prepare(); commit()
    :: else
    fi
}

inline close_begins()
{
    image = slot;
    replace_locked(NONE);
    failed = image == NONE || !MAY_CLAIM(image);
    if
    :: !failed -> claimed[image] = true
    :: else
    fi
}

/* Its wait for pins may end at any time. Until then, no other thread closes the plugin. */
inline close()
{
    atomic {
        if
        :: !failed ->
            assert(state[image] == RETIRED || state[image] == READY);
            finish_begins_locked()
        :: else
        fi
    }
}

inline pin_serving()
{
    image = slot;
    if
    :: image != NONE -> pins[image]++
    :: else
    fi
}

/* A rollback takes a use of its own, also if another thread has prepared the plugin meanwhile. */
inline roll_back()
{
    if
    :: image != NONE ->
        d_step {
            if
            :: slot == image -> failed = true
#ifdef FAULT_ROLLBACK_TAKES_A_PREPARE
            :: slot != image && state[image] == READY
#endif
#ifdef FAULT_ROLLBACK_WITHOUT_REVIVAL
            :: slot != image && state[image] == RETIRED
#endif
            :: else -> use_locked(image)
            fi
        };
        commit()
    :: else
    fi
}

#ifdef FAULT_RECLAIMER_IGNORES_CLAIM
#define IS_CLOSABLE(image) (state[image] == RETIRED && !pins[image])
#else
#define IS_CLOSABLE(image) (MAY_CLAIM(image) && !pins[image])
#endif

inline claim()
{
    if
    :: IS_CLOSABLE(0) -> image = 0
    :: IS_CLOSABLE(1) -> image = 1
    fi;
    claimed[image] = true;
    finish_begins_locked()
}

inline call_begins()
{
    if
    :: _pid == 0 -> loader = self
    :: true
    fi
}

inline call_ends()
{
    if
    :: CALL == FIRST_USE && inside[FIRST_USE_GATE] & BIT(self) -> leave(FIRST_USE_GATE)
    :: CALL == ROLL_BACK && image != NONE -> assert(phase[image] == READY); pins[image]--
    :: else
    fi;
    d_step {
        loader = (loader == _pid -> NONE : loader);
        CALL = NO_CALL;
        image = 0;
        failed = false
    }
}

active [2 * THREADS] proctype thread()
{
    byte self = _pid % THREADS, image;
    bool failed, runs_hook, has_slot_gate;
end:
    do
    :: if
        :: atomic { CALL == FIRST_USE -> call_begins(); first_use_begins() }; first_use()
        :: atomic { CALL == LOAD_0 || CALL == LOAD_1 -> call_begins(); image = CALL - LOAD_0 };
            prepare();
            commit()
        :: atomic { CALL == CLOSE -> call_begins(); close_begins() }; close()
        :: atomic { CALL == ROLL_BACK -> call_begins(); pin_serving() }; roll_back()
        :: atomic { CALL == GET_AND_PUT -> call_begins(); image = UNSLOTTED; get_locked() };
            start_hook();
            put()
        :: atomic { _pid == WRITERS && (IS_CLOSABLE(0) || IS_CLOSABLE(1)) -> claim() }
        fi;
        atomic { finish_hook(); call_ends() }
    od
}

#define IS_QUIET (!calls[0] && !calls[1] && !calls[2] && !HOOK_IS_RUNNING)

inline choose(call, lowest)
{
    call = lowest;
    do
    :: break
    :: call < GET_AND_PUT -> call++
    od
}

active proctype host()
{
    atomic {
        choose(calls[0], FIRST_USE);
        choose(calls[1], FIRST_USE);
        choose(calls[2], calls[1]); /* these two writers are alike */
        if
        :: only_first_uses = calls[0] == FIRST_USE && calls[2] == FIRST_USE
        :: slot = 0; state[0] = READY; phase[0] = READY; uses[0] = 1
        fi
    };
    /* When no thread can move, each call has returned, and only what serves is not finalised. */
    timeout -> d_step {
        assert(IS_QUIET);
        for (at : 0 .. IMAGES - 1) {
            assert(phase[at] == (at == slot -> READY : GONE) && uses[at] == (at == slot))
        };
        skip
    }
}
