/* Each scenario has a process, a registry and a working folder. */
#ifndef TESTS_WATCH_FIXTURE_H
#define TESTS_WATCH_FIXTURE_H

#include "tests/slots/fixture.h"
#include "tests/support/rendezvous.h"
#include "tests/support/scenario.h"

#define ONE PLUGIN("codec-one")
#define TWO PLUGIN("codec-two")
#define THREE PLUGIN("codec-kept")

/* The waits that docs/watches.md gives for a writer that is not heard, and one that is idle. */
#define STILL_MS 2000
#define IDLE_MS 5000

enum event {
    INIT_HOOK,
    FINI_HOOK,
    LISTENER,
    ADD_WATCH
};

/* A live slot whose hooks raise events. */
extern struct plugreg_slot *slot;
void make_live_slot(void);
/* Makes that slot, puts ONE at the path, and loads and watches it. */
void watch_one(const char *path);
/* What the init hook returns from now on. */
void make_inits_return(enum plugreg_status status);
#define assert_comes(id) assert_eventually(serving(slot) == (id))

/* W_LOW and W_HIGH, which must be in order, from system.conf, user.conf and named.conf. */
void attach_settings(void);
void watch_settings(void); /* attaches too */
int low(void);
int high(void);

/* Runs a line of sh, which must succeed. */
#define shell(...) assert_int_equal(run_command(__VA_ARGS__).status, 0)
/* Opens the file as `>` would, writes to it, and leaves it open. */
int begin_writing(const char *path, const void *bytes, size_t size);
/* So that modes count for root too. Call it before any thread is started. */
void obey_file_modes(void);

/* How often `part` is in all that has been logged. */
size_t logged(const char *part);

/* kernel.c stands between the library and the kernel. Set these before a watch starts. */
extern struct kernel {
    bool is_deaf;        /* as on NFS, inotify accepts a watch and reports nothing */
    bool has_one_time;   /* all changes fall into one tick of the file times */
    int init_error;      /* of inotify_init1 */
    int add_watch_error; /* of inotify_add_watch */
    int statx_error;
} kernel;
int64_t now_ms(void);
unsigned stat_calls(void);
/* Returns once a watch has made a look that long from now or later, and has come to rest. */
void await_look_after(unsigned milliseconds);

/* Each ends with an empty one. */
extern const struct scenario content_scenarios[], deployment_scenarios[], environment_scenarios[],
    retry_scenarios[], settings_scenarios[], thread_scenarios[];

#endif
