/* Joins and resolves paths. */
#include "registry/base/path.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *path_join(const char *folder, const char *name)
{
    size_t length = strlen(folder);
    while (length && folder[length - 1] == '/')
        length--;
    char *path = malloc(length + strlen(name) + sizeof "/");
    if (path)
        stpcpy(stpcpy(mempcpy(path, folder, length), *folder ? "/" : ""), name);
    return path;
}

char *path_absolute(const char *path)
{
    if (*path == '/')
        return strdup(path);
    while (!strncmp(path, "./", 2))
        path += 1 + strspn(path + 1, "/");
    char *folder = getcwd(NULL, 0), *whole = folder ? path_join(folder, path) : NULL;
    free(folder);
    return whole;
}

/* This avoids sprintf, whose first use in a process pages in as much as a small library does. */
void path_put_descriptor(char *end, int descriptor)
{
    for (int rest = descriptor; rest >= 10; rest /= 10)
        end++;
    end[1] = '\0';
    do
        *end-- = (char)('0' + descriptor % 10);
    while (descriptor /= 10);
}

/*
 * /proc/self is tried first, since emulators know only /proc/self/exe. It is empty once the main
 * thread has left, and then /proc/thread-self serves.
 */
static char *read_proc_link(const char *name)
{
    char link[64], target[PATH_MAX];
    stpcpy(stpcpy(link, "/proc/self/"), name);
    ssize_t length = readlink(link, target, sizeof target);
    if (length < 0) {
        stpcpy(stpcpy(link, "/proc/thread-self/"), name);
        length = readlink(link, target, sizeof target);
    }
    return length > 0 ? strndup(target, (size_t)length) : NULL;
}

char *path_of_program(void)
{
    return read_proc_link("exe");
}

/* /proc answers with one call, and for the very file that is open; realpath takes many. */
char *path_resolve(const char *path, int descriptor)
{
    if (descriptor >= 0) {
        char name[sizeof "fd/" + 11];
        path_put_descriptor(stpcpy(name, "fd/"), descriptor);
        char *target = read_proc_link(name);
        if (target && *target == '/' && !strstr(target, " (deleted)"))
            return target;
        free(target);
    }
    char *resolved = realpath(path, NULL);
    return resolved || errno == ENOMEM ? resolved : strdup(path); /* the file may be gone */
}

size_t path_folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return !slash ? 0 : slash == path ? 1 : (size_t)(slash - path);
}
