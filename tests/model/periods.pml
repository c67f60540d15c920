/*
 * The grace periods of atomics/periods.c and registry/process/period.c. Two copies of plugreg drop
 * liburcu's lock between their looks, a third never gets it, and a host runs liburcu's own wait.
 *
 * Memory is sequentially consistent here, which the fences see to.
 * Each FAULT_ macro takes one step out or moves it. ./dev model requires each to be caught.
 */

#define READERS 1 /* a look treats each by itself, so more add only states */
#define OUTSIDE 2 /* a counter is this, or the phase in which its section began */

bit phase;
bool locked;
byte counter[READERS] = OUTSIDE;

/* Any one process replaces the value and frees it. The others only run their periods. */
bool is_replaced, is_freed;

inline lock() { atomic { !locked -> locked = true } }
inline unlock() { locked = false }
inline publish()
{
    if
    :: d_step { is_first = !is_replaced; is_replaced = true }
    :: skip
    fi
}
inline free_old() { is_freed = is_freed || is_first }
#define IN_OTHER_PHASE(reader) (counter[reader] == 1 - phase)

active [READERS] proctype reader()
{
    byte seen;
end:
    do
    :: seen = phase;
       counter[_pid] = seen; /* any time later */
       seen = !is_replaced;
       d_step { assert(!(seen && is_freed)); seen = 0 }
       counter[_pid] = OUTSIDE
    od
}

#ifdef FAULT_TWO_TURNS_ARE_ENOUGH
#define ENOUGH_TURNS 2
#else
#define ENOUGH_TURNS 3
#endif

inline wait_for_other_phase(then_turn)
{
    do
    :: lock();
       i = 0;
       do
       :: i < READERS && !IN_OTHER_PHASE(i) -> i++
       :: else -> break
       od;
#ifdef FAULT_TURN_AFTER_UNLOCK
       unlock();
#endif
       if
       :: i == READERS && then_turn -> phase = !phase
       :: else
       fi;
#ifndef FAULT_TURN_AFTER_UNLOCK
       unlock();
#endif
       if
       :: i == READERS -> break
       :: else
       fi
    od
}

active [2] proctype plugreg()
{
    bool is_first;
    byte i;
    publish();
#ifdef FAULT_TURN_WITHOUT_LOOK
    lock();
    phase = !phase;
    unlock();
#else
    wait_for_other_phase(true);
#endif
#ifndef FAULT_NO_SECOND_WAIT
    wait_for_other_phase(false);
#endif
    free_old()
}

/* A period that never gets the lock, and only counts the turns of the others. */
active proctype onlooker()
{
    bool is_first;
    byte turns;
    bit last;
    publish();
    last = phase;
end:
    do
    :: d_step { turns < ENOUGH_TURNS && phase != last -> last = phase; turns++ }
    :: turns == ENOUGH_TURNS -> break
    od;
    free_old()
}

/* urcu_bp_synchronize_rcu: after the turn, it waits only for those that it saw inside before. */
active proctype host()
{
    bool is_first;
    byte i;
    bool was_inside[READERS];
    publish();
    lock();
    for (i : 0 .. READERS - 1) {
        atomic { !IN_OTHER_PHASE(i) -> was_inside[i] = counter[i] != OUTSIDE }
    }
    phase = !phase;
    for (i : 0 .. READERS - 1) {
        !was_inside[i] || !IN_OTHER_PHASE(i)
    }
    unlock();
    free_old()
}
