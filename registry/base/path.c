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

/* Not sprintf, whose first use in a process pages in as much as a small library does. */
void path_put_descriptor(char *end, int descriptor)
{
    for (int rest = descriptor; rest >= 10; rest /= 10)
        end++;
    end[1] = '\0';
    do
        *end-- = (char)('0' + descriptor % 10);
    while (descriptor /= 10);
}

/* /proc answers with one call, and for the very file that is open; realpath takes many. */
static ssize_t read_proc_link(const char *link, char target[PATH_MAX])
{
    static const char deleted[] = " (deleted)";
    ssize_t length = readlink(link, target, PATH_MAX);
    if (length <= 0 || *target != '/' || memmem(target, (size_t)length, deleted, strlen(deleted)))
        return 0;
    return length;
}

char *path_resolve(const char *path, int descriptor)
{
    char link[sizeof "/proc/self/fd/" + 11], target[PATH_MAX];
    ssize_t length = 0;
    if (descriptor >= 0) {
        path_put_descriptor(stpcpy(link, "/proc/self/fd/"), descriptor);
        length = read_proc_link(link, target);
    } else if (!strcmp(path, PROGRAM_PATH)) {
        length = read_proc_link(path, target);
    }
    if (length)
        return strndup(target, (size_t)length);
    char *resolved = realpath(path, NULL);
    return resolved || errno == ENOMEM ? resolved : strdup(path); /* the file may be gone */
}

size_t path_folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return !slash ? 0 : slash == path ? 1 : (size_t)(slash - path);
}

/* The length of the token that starts at `text`, or 0. */
static size_t match_origin(const char *text)
{
    static const char plain[] = "$ORIGIN", braced[] = "${ORIGIN}";
    if (!strncmp(text, braced, strlen(braced)))
        return strlen(braced);
    if (strncmp(text, plain, strlen(plain)) != 0)
        return 0;
    char next = text[strlen(plain)];
    bool continues = next == '_' || (next >= '0' && next <= '9') || (next >= 'a' && next <= 'z') ||
                     (next >= 'A' && next <= 'Z');
    return continues ? 0 : strlen(plain);
}

static size_t count_origins(const char *text)
{
    size_t count = 0;
    for (; (text = strchr(text, '$')); text++)
        count += match_origin(text) > 0;
    return count;
}

bool path_has_origin(const char *text)
{
    return count_origins(text) > 0;
}

char *path_expand_origin(const char *text, const char *path)
{
    size_t folder_length = path_folder_length(path);
    char *expanded = malloc(strlen(text) + count_origins(text) * folder_length + 1);
    if (!expanded)
        return NULL;
    char *end = expanded;
    while (*text) {
        size_t token = *text == '$' ? match_origin(text) : 0;
        end = token ? mempcpy(end, path, folder_length) : mempcpy(end, text, 1);
        text += token ? token : 1;
    }
    *end = '\0';
    return expanded;
}
