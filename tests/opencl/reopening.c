/* This program does not link to the loader: it opens it, as many frameworks do. */
#include "tests/opencl/fixture.h"

#include <dlfcn.h>

static void open_list_and_close(void)
{
    void *loader = dlopen(LOADER, RTLD_NOW | RTLD_LOCAL);
    assert_non_null(loader);
    cl_uint count = 0;
    AS(__typeof__(&clGetPlatformIDs), dlvsym(loader, "clGetPlatformIDs", "OPENCL_1.0"))
    (0, NULL, &count);
    assert_int_equal(count, 1);
    assert_int_equal(dlclose(loader), 0);
}

static void reopening_the_loader_leaks_nothing(void **state)
{
    (void)state;
    unsetenv("OCL_ICD_FILENAMES");
    setenv("OCL_ICD_VENDORS", PLUGIN("opencl_vendor"), 1);
    open_list_and_close();
    open_list_and_close();
    size_t before = count_heap_bytes();
    for (int round = 0; round < 10; round++)
        open_list_and_close();
    assert_int_equal(count_heap_bytes(), before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(reopening_the_loader_leaks_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
