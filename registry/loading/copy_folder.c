/* Chooses the folder of copies, and checks that code can run from it. */
#include "registry/loading/copy_folder.h"

#include "registry/base/failure.h"
#include "registry/base/private_folder.h"
#include "registry/base/text.h"
#include "registry/loading/spelling.h"
#include "registry/process/environment.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/auxv.h>
#include <sys/statvfs.h>

static int refuse(struct copy_folder *folder, const char *problem)
{
    folder->problem = problem;
    return EPERM;
}

static int open_under(struct copy_folder *folder, const char *root)
{
    struct private_folder own;
    int error = private_folder_locate(&own, root, COPY_FOLDER_PREFIX);
    stpcpy(folder->path, own.path);
    if (!error && strchr(own.path, '$'))
        return refuse(folder, "the loader would expand the $ in its path");
    if (!error && own.system.f_flags & ST_NOEXEC)
        return refuse(folder, "it is mounted noexec");
    if (!error)
        error = private_folder_open(&own);
    folder->problem = own.problem;
    if (error)
        return error;
    const struct statfs *system = &own.system;
    folder->descriptor = own.descriptor;
    folder->needs_descriptors = system->f_type == OVERLAYFS_SUPER_MAGIC;
    /* A file system with no fixed size reports no blocks. */
    folder->capacity = system->f_blocks ? system->f_blocks * (size_t)system->f_bsize : SIZE_MAX;
    folder->room = system->f_blocks ? system->f_bavail * (size_t)system->f_bsize : SIZE_MAX;
    return 0;
}

int copy_folder_open(struct copy_folder *folder)
{
    const char *named = process_getenv(COPY_FOLDER_VARIABLE), *temporary = process_getenv("TMPDIR");
    *folder->path = '\0';
    /* The user who starts a setgid program would own the folder, and so choose its code. */
    if (getauxval(AT_SECURE))
        return refuse(folder, "this process is setuid or setgid");
    if (named && plugreg_text_alike(named, "none"))
        return refuse(folder, COPY_FOLDER_VARIABLE " is none");
    if (named && *named)
        return open_under(folder, named);
    int error = temporary && *temporary ? open_under(folder, temporary) : ENOENT;
    return error && error != EMFILE && error != ENFILE && error != ENOMEM
               ? open_under(folder, "/tmp")
               : error;
}
