/* A library's file, opened and checked. */
#ifndef REGISTRY_LOADING_FILE_H
#define REGISTRY_LOADING_FILE_H

#include "registry/base/path.h"
#include "registry/loading/elf.h"

#include <sys/stat.h>

enum file_use {
    FILE_TO_CHECK,
    FILE_TO_COPY
};

struct file {
    char *path; /* absolute, with its symbolic links; NULL if no file is open */
    /* For a parcel or a saved copy, the real path of its source. Then neither path is looked up. */
    const char *sent_from;
    struct stat info;
    bool settled; /* only to copy: it is old enough that any write would move its times */
    struct elf elf;
};

/* Never blocks on a FIFO. PLUGREG_NOT_FOUND only if nothing is there. */
enum plugreg_status file_open(struct file *file, const char *path, enum file_use use, char **why);
/* The same for a descriptor, which it takes over; or for -1 and errno. */
enum plugreg_status file_adopt(struct file *file, int descriptor, const char *path,
                               enum file_use use, char **why);
void file_close(struct file *file);

bool file_may_run(int descriptor);
enum plugreg_status file_fail_to_run(const char *path, char **why);

/* The status and message for an errno from reading `path`, or from making a copy of it. */
enum plugreg_status file_fail(const char *path, int error, char **why);
enum plugreg_status file_fail_copy(const char *path, int error, char **why);

/* False if it has been changed, renamed over or removed since the open. It looks up no path. */
bool file_is_as_opened(const struct file *file);

/* The same file, with the same size and time of writing. */
bool file_unchanged(const struct stat *before, const struct stat *after);
/* And with the same ctime, which cp -p cannot set back, but which chmod and rename move too. */
bool file_untouched(const struct stat *before, const struct stat *after);

#endif
