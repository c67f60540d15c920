/* The host's side of a scenario. It reaches plugreg only through a transport that it dlopens. */
#ifndef TESTS_HOSTS_HOST_H
#define TESTS_HOSTS_HOST_H

#include "tests/hosts/transport.h"
#include "tests/support/rendezvous.h"
#include "tests/support/scenario.h"

#include <plugreg/registry.h> /* for its limits */

#include <pthread.h>

#define NET_PLUGIN(id) PLUGIN("hosts-plugin-" #id)
#define DRAIN_MS 30000

/* The transport that was loaded last. */
extern const struct transport *net;
void *transport_open(void);
/* Opens and starts it, and sends once. */
void *transport_run(void);

/* The same for one of these, each with a copy of plugreg of its own. */
#define SHARED_TRANSPORT PLUGIN("hosts-transport")
#define STATIC_TRANSPORT PLUGIN("hosts-static-transport")
#define LARGE_STATIC_TRANSPORT PLUGIN("hosts-large-static-transport")
const struct transport *transport_run_from(const char *path);
void swap_and_drain(const struct transport *transport);

/* For every thread of this scenario's process. */
void deny_system_call(unsigned number);

/* Other users of liburcu. */
#define URCU_WITH_HANDLERS PLUGIN("hosts-urcu-with-handlers")
#define URCU_WITH_WRAPPERS PLUGIN("hosts-urcu-with-wrappers")
#define URCU_ALONE PLUGIN("hosts-urcu-alone")
bool is_in_liburcu(const void *address);
const char *liburcus_own_record(void);
typedef void action(void);
void *library_open(const char *path);
action *function_of(const char *path, const char *name);

/* As assert_ok and assert_fails, for any thread. Pass &why to the call. */
extern _Thread_local char *why;
#define expect_ok(call) check_outcome((call), PLUGREG_OK, "", __FILE__, __LINE__)
#define expect_failure(call, status, part) check_outcome((call), status, part, __FILE__, __LINE__)
void check_outcome(enum plugreg_status got, enum plugreg_status expected, const char *part,
                   const char *file, int line);

/* Handy as bodies and handlers. */
void start_net(void);
void stop_net(void);
void read_net(void);        /* sends, and finds a plugin */
void read_and_pin(void);    /* the same with a pinned call */
void write_net(void);       /* changes the plugin, the vendors and two parameters */
void drain_net(void);       /* and succeeds */
void use_net_fully(void);   /* reads, writes, sees what it wrote, and drains */
void watch_own_files(void); /* serves and watches a copy of plugin 1, and a settings file */
void change_own_files(void);
/* Call it before the transport starts, if the settings file is to count. */
void name_settings_file(void);

/* A thread that has stalled inside a read section. */
struct crew *stall_a_reader(void);

#endif
