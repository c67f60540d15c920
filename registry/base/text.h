/* Building and splitting text, beside what plugreg/adapter.h has. */
#ifndef REGISTRY_BASE_TEXT_H
#define REGISTRY_BASE_TEXT_H

#include <plugreg/adapter.h>

#include <locale.h>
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

/* Drops the blanks at the end of `text`, in place, and returns where it starts after its blanks. */
char *text_trim(char *text);

/* glibc answers with a static object, so this cannot fail and needs no freeing. */
static inline locale_t c_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

#endif
