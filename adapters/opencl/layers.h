/* cl_loader_layers: libraries that see every call before the vendor does. */
#ifndef ADAPTERS_OPENCL_LAYERS_H
#define ADAPTERS_OPENCL_LAYERS_H

#include <plugreg/vendors_spec.h>

/* Starts the layer in front of all earlier ones. `user` is the struct loader. */
enum plugreg_status layer_admit(void *user, struct plugreg_library *library,
                                struct plugreg_admission *admission, char **why);

#endif
