/* A plugin with a parameter of versioned.h's and one more, a check and a listener. */
#ifndef TESTS_PARAMS_PLUGINS_LISTENING_H
#define TESTS_PARAMS_PLUGINS_LISTENING_H

#include <plugreg/plugreg.h>

/* It raises these in the test program. */
enum event {
    LISTENER,
    CHECK,
    DESTRUCTOR,
    ENVIRONMENT,
};

/* Exported as `listening`. */
struct listening {
    struct plugreg_params *set;
    plugreg_param_listener *listener; /* which listens to that set from the constructor on */
    int64_t (*depth_in)(const struct plugreg_scope *scope);
    const char *(*environment)(void *user, const char *name); /* which has nothing */
};

#endif
