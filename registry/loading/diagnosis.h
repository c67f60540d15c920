/* Works out why dlopen refused a file. */
#ifndef REGISTRY_LOADING_DIAGNOSIS_H
#define REGISTRY_LOADING_DIAGNOSIS_H

#include "registry/loading/file.h"

/* `opened_as` is the name that dlopen was given, and `error` its text or NULL. */
enum plugreg_status diagnose(struct file *file, const char *opened_as, const char *error,
                             char **why);

#endif
