/* Text helpers that the core shares with adapters and tools. */
#ifndef PLUGREG_TEXT_H
#define PLUGREG_TEXT_H

#include <plugreg/detail/base.h>

#include <stdio.h>

PLUGREG_BEGIN_DECLS

/* Writes a user's text so that it stays on one line: control characters become \xNN. */
PLUGREG_API void plugreg_text_print(const char *text, FILE *stream);

/* Whether two texts differ only in ASCII letter case. To strcasecmp in Turkish, ib is not IB. */
PLUGREG_INLINE bool plugreg_text_alike(const char *a, const char *b)
{
    for (; *a; a++, b++) {
        int lower = *a | ' ';
        if (*a != *b && (lower < 'a' || lower > 'z' || lower != (*b | ' ')))
            return false;
    }
    return !*b;
}

/*
 * Cuts the next item out of the writable list at *rest, and advances *rest. Blanks around an item
 * are dropped and empty items are skipped. NULL at the end.
 */
PLUGREG_API char *plugreg_text_next(char **rest, char separator);

PLUGREG_END_DECLS

#endif
