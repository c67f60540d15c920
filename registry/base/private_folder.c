/* Finds or makes the user's private folder, and checks that no other user could replace it. */
#include "registry/base/private_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ZFS_MAGIC 0x2fc12fc1
#define XFS_MAGIC 0x58465342
#define BCACHEFS_MAGIC 0xca451a4e
#define UNMAPPED_UID 65534

static int refuse(struct private_folder *folder, const char *problem)
{
    folder->problem = problem;
    return EPERM;
}

/* On a network file system a lock may mean nothing, and another host can remove a mapped file. */
static bool is_local(const struct statfs *info)
{
    static const uint32_t kinds[] = {EXT4_SUPER_MAGIC, XFS_MAGIC,   BTRFS_SUPER_MAGIC,
                                     F2FS_SUPER_MAGIC, ZFS_MAGIC,   BCACHEFS_MAGIC,
                                     TMPFS_MAGIC,      RAMFS_MAGIC, OVERLAYFS_SUPER_MAGIC};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if ((uint32_t)info->f_type == kinds[i])
            return true;
    return false;
}

/* In a container of the user's own, root is not mapped, and its folders show as nobody's. */
static bool is_owned_by_root(const char *path, const struct stat *info)
{
    return !info->st_uid ||
           (info->st_uid == UNMAPPED_UID && (!strcmp(path, "/") || !strcmp(path, "/tmp")));
}

/* dlopen and connect go by path, so whoever can rename a folder on the way decides the result. */
static int check_ancestors(struct private_folder *folder, uid_t user)
{
    char path[sizeof folder->path];
    stpcpy(path, folder->path);
    for (char *slash; (slash = strrchr(path, '/')) && slash[1];) {
        slash[slash == path] = '\0';
        struct stat info;
        if (lstat(path, &info))
            return errno;
        if (!S_ISDIR(info.st_mode) || (info.st_uid != user && !is_owned_by_root(path, &info)) ||
            (info.st_mode & (S_IWGRP | S_IWOTH) && !(info.st_mode & S_ISVTX)))
            return refuse(folder, "another user could change a folder above it");
    }
    return 0;
}

static int check_own(struct private_folder *folder, uid_t user)
{
    struct stat info;
    if (fstat(folder->descriptor, &info))
        return errno;
    return info.st_uid == user && !(info.st_mode & (S_IRWXG | S_IRWXO))
               ? 0
               : refuse(folder, "it is not this user's own, with mode 700");
}

int private_folder_locate(struct private_folder *folder, const char *root, const char *prefix)
{
    char real[PATH_MAX];
    folder->problem = NULL;
    snprintf(folder->path, sizeof folder->path, "%s", root);
    if (!realpath(root, real) || statfs(real, &folder->system))
        return errno;
    if (!is_local(&folder->system))
        return refuse(folder, "it is not on a local file system");
    int length = snprintf(folder->path, sizeof folder->path, "%s%s%u", real[1] ? real : "", prefix,
                          geteuid());
    return length < (int)sizeof folder->path ? 0 : ENAMETOOLONG;
}

int private_folder_open(struct private_folder *folder)
{
    uid_t user = geteuid();
    int error = check_ancestors(folder, user);
    if (error)
        return error;
    const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    folder->descriptor = open(folder->path, flags);
    if (folder->descriptor < 0 && errno == ENOENT &&
        (mkdir(folder->path, S_IRWXU) ? errno == EEXIST : !chmod(folder->path, S_IRWXU)))
        folder->descriptor = open(folder->path, flags);
    if (folder->descriptor < 0)
        return errno;
    if ((error = check_own(folder, user)))
        close(folder->descriptor);
    return error;
}
