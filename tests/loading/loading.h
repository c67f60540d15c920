/* What the tests of loading share. */
#ifndef TESTS_LOADING_LOADING_H
#define TESTS_LOADING_LOADING_H

#include "tests/support/support.h"

#include <plugreg/library.h>

#include <link.h>

#define BUILT(name) PLUGIN("loading_" name)
#define COPY PLUGREG_LIBRARY_PRIVATE_COPY
#define TIDY_COPY (COPY | PLUGREG_LIBRARY_CLEANS_UP)
#define KEPT_COPY (COPY | PLUGREG_LIBRARY_RESIDENT)

struct plugreg_library *open_ok(const char *name, unsigned flags);
/* Calls `int symbol(void)`. */
int call(const struct plugreg_library *library, const char *symbol);
/* Opens, calls and closes. */
int call_once(const char *name, unsigned flags, const char *symbol);

/* The name that the loader has for a library with a `value`. */
const char *loaded_name(const struct plugreg_library *library);

/* Checks that both ways of loading refuse the file, and leave no descriptor open. */
void assert_refused(const char *name, enum plugreg_status status, const char *part);

/* These change a file in place, and return its path. */
const char *replace_text(const char *path, const char *old, const char *same_length);
const char *append_bytes(const char *path, size_t count, char byte);
const char *edit_headers(const char *path, void (*edit)(ElfW(Ehdr) *header));
void remove_notes_and_sections(ElfW(Ehdr) *header);

/* Enough to be read in pieces, where a small file is read whole. */
#define LARGE (256 * 1024)

/*
 * Three libraries in a new folder: top needs middle, which needs deps/base. They get new sonames
 * each time, since a dependency that was loaded once stays.
 */
struct chain {
    const char *folder, *top, *middle, *base;
    const char *middle_name, *base_name;
};
struct chain make_chain(const char *built_middle, const char *built_base);

/* The value plugins call this from their constructor and destructor. */
extern void (*on_plugin_event)(bool opening);

#endif
