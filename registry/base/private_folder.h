/* A folder that only this user can enter or replace, on a local file system. */
#ifndef REGISTRY_BASE_PRIVATE_FOLDER_H
#define REGISTRY_BASE_PRIVATE_FOLDER_H

#include <limits.h>
#include <stdbool.h>
#include <sys/vfs.h>

struct private_folder {
    char path[PATH_MAX / 2];
    struct statfs system;
    int descriptor;
    const char *problem; /* what is wrong, if the errno does not say it; else NULL */
};

/* Both return 0 or an errno. */

/* Sets the path: `root` with its links resolved, `prefix`, and the effective user's number. */
int private_folder_locate(struct private_folder *folder, const char *root, const char *prefix);

/* Makes the folder that was located, unless it exists, and checks it. The caller closes it. */
int private_folder_open(struct private_folder *folder);

#endif
