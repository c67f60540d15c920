/*
 * The loader answers a name that it knows with the code that it has. So each load of a copy, or of
 * a replaced file, spells a number into its path: "./" for a 1, and "/" for a 0.
 */
#ifndef REGISTRY_LOADING_SPELLING_H
#define REGISTRY_LOADING_SPELLING_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define SPELLING_MAX (2 * 64)
#define COPY_FOLDER_PREFIX "/plugreg-"

/* `end` follows a slash. Returns the new end. */
static inline char *spell_number(char *end, uint64_t number)
{
    for (*end = '\0'; number; number >>= 1)
        end = stpcpy(end, number & 1 ? "./" : "/");
    return end;
}

/* The path without its number, for the caller to free; NULL if memory ran out. */
static inline char *unspell(const char *spelt)
{
    const char *name = basename(spelt), *end = name;
    while (end - spelt > 1 &&
           (end[-2] == '/' || (end - spelt > 2 && end[-2] == '.' && end[-3] == '/')))
        end -= end[-2] == '/' ? 1 : 2;
    char *path = strdup(spelt);
    if (path)
        stpcpy(path + (end - spelt), name);
    return path;
}

/* A named copy has the file name of its source, but does not stand for it. */
static inline bool is_name_of_copy(const char *name)
{
    const char *folder = strstr(name, COPY_FOLDER_PREFIX);
    return folder && strstr(folder, "/./");
}

#endif
