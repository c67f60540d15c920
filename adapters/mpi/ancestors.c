#include "adapters/mpi/ancestors.h"

#include "registry/base/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A process id may be used again while we climb, which could make a circle. */
#define DEPTH_MAX 256
#define CHUNK 16384

struct content {
    char *bytes; /* a NUL follows them */
    size_t size;
};

/* Returns an errno. A file of /proc does not tell its size. */
static int read_to_end(int descriptor, struct content *content)
{
    for (ssize_t count = 1; count > 0; content->size += (size_t)count) {
        char *larger = realloc(content->bytes, content->size + CHUNK + 1);
        if (!larger)
            return ENOMEM;
        content->bytes = larger;
        count = TEMP_FAILURE_RETRY(read(descriptor, larger + content->size, CHUNK));
        if (count < 0)
            return errno;
        larger[content->size + (size_t)count] = '\0';
    }
    return 0;
}

/* The content is empty if the process has ended or is another user's. */
static enum plugreg_status read_entry(const char *process, const char *entry,
                                      struct content *content, char **why)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%s/%s", process, entry);
    content->size = 0;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    int error = descriptor < 0 ? errno : read_to_end(descriptor, content);
    if (descriptor >= 0)
        close(descriptor);
    if (!error)
        return PLUGREG_OK;
    content->size = 0;
    if (error == ENOENT || error == ESRCH || error == EACCES || error == EPERM)
        return PLUGREG_OK;
    return plugreg_fail(why, error == ENOMEM ? PLUGREG_NO_MEMORY : PLUGREG_SYSTEM,
                        "the launcher is not known, because %s cannot be read: %s", path,
                        strerror(error));
}

/* Replaces `process` with its parent, or with "0" if there is none to see. */
static enum plugreg_status step_up(char process[static 16], bool *has_terminal, char **why)
{
    struct content stat = {0};
    char terminal[16] = "0";
    enum plugreg_status status = read_entry(process, "stat", &stat, why);
    /* The name comes before these fields, in brackets, and may hold anything. */
    const char *fields = stat.size ? strrchr(stat.bytes, ')') : NULL;
    if (!fields || sscanf(fields, ") %*c %15s %*s %*s %15s", process, terminal) != 2)
        memcpy(process, "0", sizeof "0");
    *has_terminal = strcmp(terminal, "0") != 0;
    free(stat.bytes);
    return status;
}

enum plugreg_status ancestors_visit(bool (*visit)(void *user, const struct ancestor *ancestor),
                                    void *user, char **why)
{
    char process[16] = "self";
    struct content arguments = {0}, variables = {0};
    struct ancestor ancestor;
    enum plugreg_status status = step_up(process, &ancestor.has_terminal, why);
    for (int depth = 0; !status && strcmp(process, "0") != 0 && depth < DEPTH_MAX; depth++) {
        if ((status = read_entry(process, "cmdline", &arguments, why)) ||
            (status = read_entry(process, "environ", &variables, why)) ||
            (status = step_up(process, &ancestor.has_terminal, why)))
            break;
        ancestor.name = arguments.size ? basename(arguments.bytes) : "";
        ancestor.variables = variables.bytes;
        /* A process that has written its title over them may have left the last without an end. */
        ancestor.variables_size = variables.size ? variables.size + 1 : 0;
        if (!visit(user, &ancestor))
            break;
    }
    free(arguments.bytes);
    free(variables.bytes);
    return status;
}
