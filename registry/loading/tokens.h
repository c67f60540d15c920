/* $ORIGIN, $LIB and $PLATFORM, which the loader expands in names and in search paths. */
#ifndef REGISTRY_LOADING_TOKENS_H
#define REGISTRY_LOADING_TOKENS_H

#include <stdbool.h>

bool tokens_are_in(const char *text);
bool tokens_origin_is_in(const char *text);

/*
 * $ORIGIN becomes the folder of `path`. It is left as it is if `path` is NULL, and where a setuid
 * or setgid process does not accept it. The caller frees the result; NULL if memory ran out.
 */
char *tokens_expand(const char *text, const char *path);
char *tokens_expand_origin(const char *text, const char *path);

#endif
