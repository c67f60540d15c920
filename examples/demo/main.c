/* Pushes a file through a transport whose codec is swapped all the while. */
#include "examples/demo/traffic.h"

#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *map_file(const char *path, size_t *size)
{
    struct stat info;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0 || fstat(file, &info))
        err(2, "%s", path);
    if (!S_ISREG(info.st_mode) || !info.st_size)
        errx(2, "%s is %s", path, S_ISREG(info.st_mode) ? "empty" : "not a regular file");
    *size = (size_t)info.st_size;
    const char *data = mmap(NULL, *size, PROT_READ, MAP_PRIVATE, file, 0);
    if (data == MAP_FAILED)
        err(2, "%s", path);
    close(file);
    return data;
}

/* Text that compresses about as well as a log does. */
static const char *make_data(size_t *size)
{
    static char data[4 << 20];
    unsigned seed = 1;
    for (*size = 0; *size + 100 < sizeof data;)
        *size += (size_t)snprintf(data + *size, 100, "rank %d sent %d bytes to rank %d\n",
                                  rand_r(&seed) % 512, rand_r(&seed) % 65536, rand_r(&seed) % 512);
    return data;
}

static void print_totals(const struct totals *totals)
{
    printf("frames:  %zu (", totals->frames);
    for (size_t i = 0; i < CODECS; i++)
        printf("%s%zu by %s", i ? ", " : "", totals->by_codec[i], codec_names[i]);
    printf(")\nswaps:   %zu\nupdates: %zu of DEMO_LEVEL", totals->swaps, totals->level_changes);
    for (size_t level = 0; level <= LEVEL_MAX; level++)
        if (totals->by_level[level])
            printf(", %zu frames at level %zu", totals->by_level[level], level);
    printf("\nerrors:  %zu\n", totals->errors);
}

int main(int argc, char **argv)
{
    if (argc > 2)
        errx(2, "usage: demo [FILE]");
    size_t size;
    const char *data = argc > 1 ? map_file(argv[1], &size) : make_data(&size);

    void *library = dlopen(TRANSPORT_PATH, RTLD_NOW);
    const struct transport *transport = library ? dlsym(library, "demo_transport") : NULL;
    if (!transport)
        errx(1, "%s", dlerror());
    if (!transport->open())
        return 1;

    printf("%d threads send %zu bytes while another swaps their codec...\n", SENDERS, size);
    fflush(stdout);
    struct totals totals = run_traffic(transport, data, size);
    print_totals(&totals);
    struct call_cost cost = transport->measure();
    printf("a call:  %.2f ns raw, %.2f ns guarded (%.2fx), %.2f ns pinned (%.2fx)\n", cost.raw_ns,
           cost.guarded_ns, cost.guarded_ns / cost.raw_ns, cost.pinned_ns,
           cost.pinned_ns / cost.raw_ns);

    bool closed = transport->close();
    dlclose(library);
    return !closed || totals.errors;
}
