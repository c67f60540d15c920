#include "control/fork_mark.h"

#include "control/address.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Under the writer lock. */
static char *marked_root;
static void *holder = MAP_FAILED;

/*
 * A mapping holds the locked file open. So the mark ends with an exit or an exec, however that
 * comes, and outlasts a daemon's closing of all descriptors.
 */
static void *mark(const char *root)
{
    struct private_folder folder;
    if (address_open_folder(&folder, root, NULL))
        return MAP_FAILED;
    int file = openat(folder.descriptor, ADDRESS_FORKS, O_RDONLY | O_CREAT | O_CLOEXEC,
                      S_ISVTX | S_IRUSR | S_IWUSR);
    close(folder.descriptor);
    if (file < 0)
        return MAP_FAILED;
    struct flock byte = {
        .l_type = F_RDLCK, .l_start = address_byte_of(address_own_id()), .l_len = 1};
    void *mapping = fcntl(file, F_OFD_SETLK, &byte)
                        ? MAP_FAILED
                        : mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, file, 0);
    close(file);
    return mapping;
}

void fork_mark_renew_locked(const char *root)
{
    root = root ? root : marked_root;
    char *own = root ? strdup(root) : NULL;
    fork_mark_remove_locked();
    if ((marked_root = own))
        holder = mark(own);
}

void fork_mark_remove_locked(void)
{
    if (holder != MAP_FAILED)
        munmap(holder, 1);
    holder = MAP_FAILED;
    free(marked_root);
    marked_root = NULL;
}
