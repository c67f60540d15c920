/* A small table in NCCL's style, which every kind and version of the test plugins uses. */
#ifndef TESTS_NCCL_PLUGINS_TABLE_H
#define TESTS_NCCL_PLUGINS_TABLE_H

struct table {
    const char *name;
    int (*init)(void **context); /* 0 for success */
    int (*devices)(void);
    int (*owns)(const void *context); /* whether this image made the context */
    void (*finalize)(void *context);
};

/* The test program's, if it has one. Each plugin calls it with "loaded" and "unloaded". */
void plugin_event(const char *name, const char *event) __attribute__((weak));

/* The test program's, which the constructor of hooks.c calls. */
void hooks_library_loaded(void);

#endif
