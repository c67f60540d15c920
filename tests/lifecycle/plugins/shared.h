/* What the fixture and its libraries know of each other. */
#ifndef TESTS_LIFECYCLE_PLUGINS_SHARED_H
#define TESTS_LIFECYCLE_PLUGINS_SHARED_H

#include <plugreg/plugreg.h>

enum event {
    PLUGIN_CONSTRUCTOR,
    PLUGIN_DESTRUCTOR,
    LIBRARY_CONSTRUCTOR, /* these two are those of hooks.c */
    LIBRARY_DESTRUCTOR,
    ADAPT_HOOK,
    INIT_HOOK,
    FINI_HOOK,
    ADMIT_HOOK,
    RELEASE_HOOK,
    LOG_CALLBACK,
    PARAM_LISTENER,
    TURN_WORK,
    COMMIT,
    PUBLISHED_HOOK,
    RETIRED_HOOK,
};

struct life_table {
    int *starts; /* the image's inits less its finis */
};

struct hooks {
    __typeof__(((struct plugreg_slot_spec *)0)->init) init;
    __typeof__(((struct plugreg_slot_spec *)0)->fini) fini;
    __typeof__(((struct plugreg_vendors_spec *)0)->admit) admit;
    __typeof__(((struct plugreg_vendors_spec *)0)->release) release;
    __typeof__(((struct plugreg_slot_spec *)0)->published) published;
    __typeof__(((struct plugreg_slot_spec *)0)->retired) retired;
};

/* The program exports these. */
extern const struct hooks fixture_hooks;
void library_event(enum event event);

#endif
