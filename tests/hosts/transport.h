/* What a host, a transport and its plugins know of each other. */
#ifndef TESTS_HOSTS_TRANSPORT_H
#define TESTS_HOSTS_TRANSPORT_H

#include <plugreg/status.h>

/* It has one live slot, whose default is plugin 1, a vendor list with plugin 3, and parameters. */
struct transport {
    void (*start)(void); /* makes the registry, and loads and reads nothing yet */
    void (*stop)(void);

    /* Reads of every kind but pins, each perhaps a first use. Gives the plugin's ID, or 0. */
    int (*send)(void);
    size_t (*count_vendors)(void);
    int64_t (*depth)(void);      /* the live parameter NET_DEPTH, through a view */
    const char *(*device)(void); /* the fixed parameter NET_DEVICE */
    void (*in_section)(void (*body)(void));
    void *(*pin)(void);
    int (*call)(void *pinned);
    void (*unpin)(void *pinned);

    enum plugreg_status (*load)(const char *path, char **why);
    void (*unload)(void);
    enum plugreg_status (*update)(const char *name, const char *text, char **why);
    enum plugreg_status (*toggle_vendor)(char **why); /* adds or removes plugin 4 */
    enum plugreg_status (*watch)(char **why);         /* the plugin's file and the settings */
    enum plugreg_status (*drain)(unsigned timeout_ms, char **why);

    double (*sum)(double a, double b, double c,
                  double d); /* a + b * c + d, around a guard and a pin */
    const char *(*slow_reason)(void);
};

/* A plugin exports each of these, and net_table, which returns them all. */
struct table {
    int (*call)(void);
    void (*init)(void), (*fini)(void);
};

enum event {
    TRANSPORT_CONSTRUCTOR,
    TRANSPORT_DESTRUCTOR,
    PLUGIN_CONSTRUCTOR,
    PLUGIN_DESTRUCTOR,
    INIT_HOOK,
    FINI_HOOK,
    ADMIT_HOOK,
    RELEASE_HOOK,
    LOG_CALLBACK,
    PARAM_LISTENER,
    EVENT_COUNT
};

/* The host exports these, so that a scenario can run code of its own in each of those places. */
void host_event(enum event event);
void host_welcome(const struct transport *transport);

#endif
