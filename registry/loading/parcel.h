/*
 * A parcel is a memfd that carries a library to a process that cannot see its file: the file's
 * bytes, and then a label that says where they came from.
 */
#ifndef REGISTRY_LOADING_PARCEL_H
#define REGISTRY_LOADING_PARCEL_H

#include "registry/loading/file.h"

#include <limits.h>

struct parcel_label {
    int64_t seconds, nanoseconds; /* of the file's last write */
    /*
     * The path that the file was opened by, and its real path. In a parcel with no file, `path` is
     * "", and `source` is a name for each process to load by itself, or "" for no plugin.
     */
    char source[PATH_MAX], path[PATH_MAX];
};

/* These leave *parcel alone if they fail. `name` is a built-in's, or PLUGREG_HOST_PROGRAM. */
enum plugreg_status parcel_of_file(struct file *file, int *parcel, char **why);
enum plugreg_status parcel_of_name(const char *name, int *parcel, char **why);

/* Takes the label off, so it works only once. */
enum plugreg_status parcel_take_label(int parcel, struct parcel_label *label, char **why);

/* Checks the rest as any file is checked. `label` must outlive *file. */
enum plugreg_status parcel_open(int parcel, const struct parcel_label *label, struct file *file,
                                char **why);

#endif
