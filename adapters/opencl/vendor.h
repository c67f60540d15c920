/* The hooks of the list of platforms. `user` is the struct loader. */
#ifndef ADAPTERS_OPENCL_VENDOR_H
#define ADAPTERS_OPENCL_VENDOR_H

#include <plugreg/vendors_spec.h>

enum plugreg_status vendor_admit(void *user, struct plugreg_library *library,
                                 struct plugreg_admission *admission, char **why);
int64_t vendor_priority(void *user, const struct plugreg_vendor *entry);
void vendor_release(void *user, const struct plugreg_vendor *entries, size_t count);

#endif
