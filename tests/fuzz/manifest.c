#include "registry/vendors/manifest.h"

#include <stdlib.h>
#include <string.h>

static char *parse(const char *before, const uint8_t *data, size_t size, const char *after)
{
    size_t whole = strlen(before) + size + strlen(after);
    char *text = malloc(whole + 1), *why = NULL;
    if (!text)
        abort();
    stpcpy(mempcpy(stpcpy(text, before), data, size), after);
    const char *library;
    enum plugreg_status status = manifest_parse(text, whole, &library, &why);
    if (status ? !why : !*library || strpbrk(library, "\r\n"))
        abort();
    char *copy = status ? NULL : strdup(library);
    free(why);
    free(text);
    return copy;
}

/*
 * A name is part of the input, on one line, and a comment above it or a line below changes nothing.
 */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *name = parse("", data, size, "");
    if (name && !memmem(data, size, name, strlen(name)))
        abort();
    if (name && data[0] != 0xef && data[size - 1]) {
        char *again = parse("\xef\xbb\xbf# note\r\n", data, size, "\r\nmore\r\n");
        if (!again || strcmp(name, again) != 0)
            abort();
        free(again);
    }
    free(name);
    return 0;
}
