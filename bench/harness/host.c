/* Runs a suite as a transport runs: dlopened, by a program that does not link plugreg itself. */
#include "bench/bench.h"

#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: bench-host SUITE.so [options]\n", stderr);
        return 2;
    }
    if (!dlopen(argv[1], RTLD_NOW)) {
        fprintf(stderr, "bench-host: %s\n", dlerror());
        return 1;
    }
    return bench_main(argc - 1, argv + 1);
}
