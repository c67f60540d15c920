/* The loader starts once in a process, so each test runs in a child, with a folder of its own. */
#ifndef TESTS_OPENCL_FIXTURE_H
#define TESTS_OPENCL_FIXTURE_H

#include "tests/opencl/fake_vendor.h"
#include "tests/support/support.h"

#include <plugreg/opencl.h>

#define LOADER_DIR BUILD_DIR "/lib/plugreg"
#define LOADER LOADER_DIR "/libOpenCL.so.1"
#define SYSTEM_LOADER SYSTEM_LIBDIR "/libOpenCL.so.1"

void run_isolated(void **state);
#define ISOLATED(test)                                    \
    {                                                     \
#test, run_isolated, NULL, NULL, AS(void *, test) \
    }

/* Runs `body` in a child that then exits normally, and collects what it printed. */
struct outcome run_child(void (*body)(void));
void skip_isolated(const char *reason);

/* A path in the test's folder, which is OPENCL_VENDOR_PATH. */
const char *place(const char *name);
/* Makes the fake driver libNAME.so, and returns its path; `vendor` also writes NAME.icd. */
const char *driver(const char *name);
const char *vendor(const char *name);

cl_platform_id platform_at(size_t index);
const char *name_of(cl_platform_id platform);
/* What clGetPlatformIDs lists, separated by spaces. */
const char *platform_names(void);
void print_platforms(void);
const struct plugreg_opencl_lists *lists(void);
/* Why the file with this base name was refused; NULL if it was not. */
const char *refusal_of(const char *file);

#endif
