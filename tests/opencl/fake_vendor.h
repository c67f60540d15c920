/*
 * A fake driver. Tests copy it to libNAME.so; NAME is its platform's name and suffix, and the words
 * in NAME choose how it behaves (see fake_vendor.c). Its platform serves as any kind of handle.
 */
#ifndef TESTS_OPENCL_FAKE_VENDOR_H
#define TESTS_OPENCL_FAKE_VENDOR_H

#include "adapters/opencl/api.h"
#include "adapters/opencl/parameters.h"

#define ARGUMENTS_MAX 14

struct fake_platform {
    struct object object;
    char name[256];
    int device_queries;
    /* The last call that the driver has no real answer to. */
    const char *called;
    uintptr_t arguments[ARGUMENTS_MAX];
};

#endif
