/* For the tests that run as scenarios: each has a process, with the fixture of sample.h. */
#ifndef TESTS_PARAMS_SCENARIOS_H
#define TESTS_PARAMS_SCENARIOS_H

#include "tests/params/plugins/listening.h"
#include "tests/params/sample.h"
#include "tests/support/rendezvous.h"
#include "tests/support/scenario.h"

#define DRAIN_MS 30000
#define assert_updates(name, text) assert_ok(plugreg_param_update(registry, name, text, &last_why))

/* A slot that serves `path`, one of the plugins that export versioned_depth. */
struct plugreg_slot *serve_as(const char *path, bool live);
#define serve(path) serve_as(path, true)
int64_t depth_of(const struct plugreg_plugin *plugin);

/* The listening plugin, as a library that the host opens itself. */
const struct listening *open_listening(void);
void close_listening(void);

#endif
