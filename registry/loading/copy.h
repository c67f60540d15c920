/* A private copy: a library's file as it is now, edited and sealed in memory. */
#ifndef REGISTRY_LOADING_COPY_H
#define REGISTRY_LOADING_COPY_H

#include "registry/loading/file.h"

/* The prefix, two numbers, and up to two characters for each bit of the serial number. */
#define COPY_NAME_SIZE (sizeof "/proc//fd/" + 2 * 20 + 2 * 64)

/* A new copy, and what was read from it. */
struct copy {
    int descriptor;
    const char *stays; /* why it would stay mapped if it were opened with the flags, or NULL */
    char build_id[ELF_BUILD_ID_TEXT_SIZE];
    uint64_t content; /* the hash before the edit, if there is no build id */
};

enum plugreg_status copy_make(struct file *file, unsigned flags, struct copy *copy, char **why);

/* A path to the copy that the loader has never seen. */
enum plugreg_status copy_name(const struct file *file, int copy, uint64_t serial,
                              char name[COPY_NAME_SIZE], char **why);
enum plugreg_status copy_fail_without_proc(const struct file *file, int error, char **why);

/* 0 if two files have the same content, ENODATA if not, or else the errno of a failure. */
int copy_compare(int first, int second);

#endif
