/*
 * WAY=dlopen|place|copy opener NAME...: opens each name, and prints the last one's file and value,
 * or "refused: " and why. The two calls of access mark a trace.
 */
#include <plugreg/library.h>

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct answer {
    const char *path, *refusal;
    void *value;
};

static struct answer ask_the_loader(const char *name)
{
    struct link_map *map;
    void *handle = dlopen(name, RTLD_NOW);
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &map))
        return (struct answer){.refusal = dlerror()};
    return (struct answer){map->l_name, NULL, dlsym(handle, "value")};
}

static struct answer ask_plugreg(const char *name, unsigned flags)
{
    struct plugreg_library *library;
    char *why = NULL;
    if (plugreg_library_open(name, flags, &library, &why))
        return (struct answer){.refusal = why};
    return (struct answer){plugreg_library_describe(library).path, NULL,
                           plugreg_library_own_symbol(library, "value")};
}

int open_all(int count, char **names);
int open_all(int count, char **names)
{
    const char *way = getenv("WAY");
    struct answer answer = {0};
    (void)!access("trace begins", F_OK);
    for (int i = 0; way && i < count && !answer.refusal; i++)
        answer =
            !strcmp(way, "dlopen")
                ? ask_the_loader(names[i])
                : ask_plugreg(names[i], strcmp(way, "copy") ? 0 : PLUGREG_LIBRARY_PRIVATE_COPY);
    (void)!access("trace ends", F_OK);
    int (*value)(void);
    memcpy(&value, &answer.value, sizeof value);
    char path[4096];
    if (answer.refusal)
        printf("refused: %s\n", answer.refusal);
    else if (answer.path && realpath(answer.path, path))
        printf("%s gives %d\n", path, value ? value() : 0);
    return fflush(stdout);
}

int main(int argc, char **argv)
{
    return open_all(argc - 1, argv + 1);
}
