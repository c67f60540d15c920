/* Prints the platforms' names, through whichever loader it gets. It is linked in several ways. */
#include "adapters/opencl/api.h"

#include <stdio.h>

int list_platforms(void);

#ifndef ONLY_MAIN
int list_platforms(void)
{
    cl_platform_id ids[16];
    cl_uint count = 0;
    clGetPlatformIDs(16, ids, &count);
    for (cl_uint i = 0; i < count; i++) {
        char name[256];
        if (clGetPlatformInfo(ids[i], CL_PLATFORM_NAME, sizeof name, name, NULL))
            return 1;
        printf("%s ", name);
    }
    return 0;
}
#endif

#ifndef NO_MAIN
int main(void)
{
    return list_platforms();
}
#endif
