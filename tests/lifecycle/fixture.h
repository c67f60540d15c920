/*
 * Each scenario has a process, a registry, and a working folder with the plugins a.so to d.so and
 * kept.so, which stays mapped. Every hook raises an event, and fails the scenario if it finds an
 * image started twice or finished twice.
 */
#ifndef TESTS_LIFECYCLE_FIXTURE_H
#define TESTS_LIFECYCLE_FIXTURE_H

#include "tests/lifecycle/plugins/shared.h"
#include "tests/support/rendezvous.h"
#include "tests/support/scenario.h"

#define DRAIN_MS 30000
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Their warnings and errors go to log_take. */
extern struct plugreg *registry;
struct plugreg *make_registry(void);

/* Fills in what `spec` leaves out. The default choice is a.so. */
struct plugreg_slot *make_slot(struct plugreg *owner, struct plugreg_slot_spec spec);
#define SLOT_IN(owner, ...) make_slot(owner, (struct plugreg_slot_spec){__VA_ARGS__})
#define SLOT(...) SLOT_IN(registry, __VA_ARGS__)
/* One built-in, called "builtin". */
extern const struct plugreg_builtin fallbacks[];

/* A list of the libraries in `files`, which are separated by colons. */
struct plugreg_vendors *make_list(const char *files, const struct hooks *hooks);

/* The next init or admit hook fails with this status, after its event. */
void fail_next_start(enum plugreg_status status);

/* The plugin's short name, such as "a"; "" if the slot is empty. It must be initialised. */
const char *serving(struct plugreg_slot *of);
/* The entries' names, each followed by ";". They must be admitted. */
const char *listed(struct plugreg_vendors *of);
/* The hooks that have begun since the last call: "init a;admit b;fini a;release b;". */
const char *diary(void);

#define assert_loads(slot, name) assert_ok(plugreg_slot_load(slot, name, &last_why))
#define assert_serves(slot, name) assert_string_equal(serving(slot), name)

/* Handy as bodies and handlers. They act on these two and the registry, and must succeed. */
extern struct plugreg_slot *slot;
extern struct plugreg_vendors *list;
void ensure_slot(void);
void ensure_list(void);
void unload_slot(void);
void drain_registry(void);
void destroy_registry(void); /* and all that was started has been finished */

/* Makes `slot` serve a.so and watch it; and puts a new file there, for the watch to load. */
void watch_slot(void);
void renew_watched_file(void);

/* The library of plugins/hooks.c. */
const struct hooks *open_hooks(void);
void close_hooks(void);
/* These run `body` on this thread, with the dynamic loader's lock held. */
void in_constructor(void (*body)(void));
void in_destructor(void (*body)(void));

#endif
