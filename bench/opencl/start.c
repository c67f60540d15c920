/* usage: start LOADER. Prints the nanoseconds from opening it to knowing the platforms. */
#include "adapters/opencl/api.h"
#include "registry/base/clock.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int64_t start = clock_now();
    void *loader = argc == 2 ? dlopen(argv[1], RTLD_LAZY) : NULL;
    cl_uint count;
    if (!loader ||
        AS(__typeof__(&clGetPlatformIDs), dlsym(loader, "clGetPlatformIDs"))(0, NULL, &count))
        return 1;
    printf("%" PRId64 "\n", clock_now() - start);
    return 0;
}
