/* The writer's side of pins: giving an object its shards, and summing them. */
#ifndef ATOMICS_PINS_H
#define ATOMICS_PINS_H

#include <plugreg/detail/pins.h>

/* Objects past this many, in the whole process, count their pins on one shared cache line. */
#define PINS_SHARDED_MAX 8192

/* Cannot fail. */
void pins_init_locked(struct plugreg_pins_ *pins);
/* Only for an object that is not pinned and can no longer be reached. */
void pins_release_locked(struct plugreg_pins_ *pins);

/*
 * With the writer lock. Never less than the pins held throughout the call. Zero is final once a
 * grace period has passed since the object was unpublished.
 */
unsigned long pins_count(const struct plugreg_pins_ *pins);

/*
 * Holds are an exact count, and all of an object's holds share one pin. The count reaches and
 * leaves zero only under the writer lock. holds_change takes no lock, so where it would do that it
 * changes nothing and returns false. holds_drop_locked returns true for the last hold.
 */
bool holds_change(size_t *holds, int change);
void holds_take_locked(size_t *holds, struct plugreg_pins_ *pins);
bool holds_drop_locked(size_t *holds, struct plugreg_pins_ *pins);

void pins_reset_after_fork_locked(void);

#endif
