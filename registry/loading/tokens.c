/* Finds and expands the loader's tokens, by the rules of glibc's elf/dl-load.c. */
#include "registry/loading/tokens.h"

#include "registry/base/path.h"
#include "registry/loading/hwcaps.h"
#include "registry/loading/loader_setup.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

/* The length of $NAME or ${NAME}, if that starts at `text`; else 0. */
static size_t match(const char *text, const char *name)
{
    size_t length = strlen(name), braces = *text == '$' && text[1] == '{';
    if (*text != '$' || strncmp(text + 1 + braces, name, length) != 0)
        return 0;
    char next = text[1 + braces + length];
    if (braces)
        return next == '}' ? length + strlen("${}") : 0;
    bool continues = next == '_' || (next >= '0' && next <= '9') || (next >= 'a' && next <= 'z') ||
                     (next >= 'A' && next <= 'Z');
    return continues ? 0 : length + 1;
}

static bool is_in(const char *text, const char *name)
{
    while ((text = strchr(text, '$')) && !match(text, name))
        text++;
    return text;
}

bool tokens_origin_is_in(const char *text)
{
    return is_in(text, "ORIGIN");
}

bool tokens_are_in(const char *text)
{
    return is_in(text, "ORIGIN") || is_in(text, "LIB") || is_in(text, "PLATFORM");
}

/* A setuid process takes it only as the whole first part of a path (elf/dl-load.c). */
static size_t match_origin(const char *start, const char *at)
{
    size_t length = match(at, "ORIGIN");
    bool is_first_part = (at == start || at[-1] == ':') && strchr("/:", at[length]);
    return length && (is_first_part || !getauxval(AT_SECURE)) ? length : 0;
}

/* Returns the size of the result, and writes it unless `result` is NULL. */
static size_t substitute(const char *text, const char *path, bool all, char *result)
{
    size_t size = 0;
    for (const char *at = text; *at;) {
        size_t taken, length = 1;
        const char *value = at;
        if (path && (taken = match_origin(text, at)))
            length = path_folder_length(value = path);
        else if (all && (taken = match(at, "LIB")))
            length = strlen(value = loader_setup.lib);
        else if (all && (taken = match(at, "PLATFORM")))
            length = strlen(value = hwcaps_platform());
        else
            taken = 1;
        if (result)
            memcpy(result + size, value, length);
        size += length;
        at += taken;
    }
    return size + 1;
}

static char *expand(const char *text, const char *path, bool all)
{
    char *result = calloc(1, substitute(text, path, all, NULL));
    if (result)
        substitute(text, path, all, result);
    return result;
}

char *tokens_expand(const char *text, const char *path)
{
    return expand(text, path, true);
}

char *tokens_expand_origin(const char *text, const char *path)
{
    return expand(text, path, false);
}
