/**
 * @file
 * Printing a user's text, for a log callback.
 */
#ifndef PLUGREG_TEXT_H
#define PLUGREG_TEXT_H

#include <plugreg/detail/base.h>

#include <stdio.h>

PLUGREG_BEGIN_DECLS

/**
 * Writes a user's text so that it stays on one line.
 *
 * Each control character becomes a backslash, an x and two hex digits. So a path or a value cannot
 * forge a line of a log.
 *
 * @threads Any thread. Blocks only as `stream` does.
 */
PLUGREG_API void plugreg_text_print(const char *text, FILE *stream);

PLUGREG_END_DECLS

#endif
