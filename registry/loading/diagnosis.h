/* Works out why dlopen refused a file. */
#ifndef REGISTRY_LOADING_DIAGNOSIS_H
#define REGISTRY_LOADING_DIAGNOSIS_H

#include "registry/loading/search.h"

/*
 * `opened_as` is the name that dlopen was given, and `error` its text or NULL. If neither the
 * loader nor we found a file, which is then not open, the result is PLUGREG_NOT_FOUND with no
 * message.
 */
enum plugreg_status diagnose(struct file *file, const char *opened_as, const char *error,
                             struct search_cache *cache, char **why);

#endif
