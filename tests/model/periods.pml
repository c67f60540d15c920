/*
 * The grace periods of atomics/periods.c: two copies of plugreg, which drop liburcu's lock between
 * their looks, beside a host that runs liburcu's own wait. Each frees a value that readers may have.
 *
 * Memory is sequentially consistent here, which the two membarrier calls see to.
 * Each FAULT_ macro takes one step out or moves it. ./dev model requires each to be caught.
 */

#define READERS 2
#define OUTSIDE 2 /* a counter is this, or the phase in which its section began */

bit phase;
bool locked;
byte counter[READERS] = OUTSIDE;

byte current;
bool freed[4];

inline lock() { atomic { !locked -> locked = true } }
inline unlock() { locked = false }
inline publish() { d_step { old = current; current++ } }
#define IN_OTHER_PHASE(reader) (counter[reader] == 1 - phase)

active [READERS] proctype reader()
{
    byte seen;
end:
    do
    :: seen = phase;
       counter[_pid] = seen; /* any time later */
       seen = current;
       d_step { assert(!freed[seen]); seen = 0 }
       counter[_pid] = OUTSIDE
    od
}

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
    byte old, i;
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
    freed[old] = true
}

/* urcu_bp_synchronize_rcu: after the turn, it waits only for those that it saw inside before. */
active proctype host()
{
    byte old, i;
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
    freed[old] = true
}
