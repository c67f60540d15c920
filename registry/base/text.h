/* Building and splitting text, beside what plugreg/adapter.h has. */
#ifndef REGISTRY_BASE_TEXT_H
#define REGISTRY_BASE_TEXT_H

#include <plugreg/adapter.h>

#include <stdarg.h>

#define BLANKS " \t\r\n\v\f"

/* Adds to a malloc text of *length bytes, which may be NULL. False if memory is short. */
bool text_append(char **text, size_t *length, const char *format, va_list arguments)
    PLUGREG_PRINTF(3, 0);

/*
 * Cuts the next item out of a comma list in which a ^ excludes all that follows: "a*,^ab,ac". It
 * drops the sign and counts it in *signs. NULL at the end.
 */
char *text_next_signed(char **rest, size_t *signs);

#endif
