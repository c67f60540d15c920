/* A fresh registry for each test, and a slot for the plugins in plugins/codec.c. */
#ifndef TESTS_SLOTS_FIXTURE_H
#define TESTS_SLOTS_FIXTURE_H

#include "tests/support/support.h"

#include <plugreg/plugreg.h>

#define DRAIN_MS 30000

struct codec {
    int (*encode)(int);
    void (*flush)(void);
    const int *id;
};

/* Its warnings and errors go to log_take. */
extern struct plugreg *registry;
int registry_setup(void **state);
int registry_teardown(void **state);
#define registry_test(name) cmocka_unit_test_setup_teardown(name, registry_setup, registry_teardown)

/* Fills in the size, and a name and an interface where `spec` has none. */
struct plugreg_slot_spec codec_spec(struct plugreg_slot_spec spec);
struct plugreg_slot *make_slot(struct plugreg_slot_spec spec);
#define SLOT(...) make_slot((struct plugreg_slot_spec){__VA_ARGS__})

/* The ID of the plugin that answers a call; 0 if the slot is empty. */
int serving(const struct plugreg_slot *slot);

/* A table with the ID 9. */
extern const struct plugreg_builtin codec_builtins[];

/* What plugreg_list_print prints. */
const char *listing(void);

#define assert_loads(slot, name) assert_ok(plugreg_slot_load(slot, name, &last_why))
#define assert_drains() assert_ok(plugreg_drain(registry, DRAIN_MS, &last_why))

#endif
