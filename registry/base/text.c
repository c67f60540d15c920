/* Appends to texts, prints them safely, and splits lists. */
#include "registry/base/text.h"

#include <plugreg/adapter.h>
#include <plugreg/text.h>

#include <stdlib.h>

bool text_append(char **text, size_t *length, const char *format, va_list arguments)
{
    /* Formatted apart, since an argument may be the text itself. */
    char *addition;
    int added = vasprintf(&addition, format, arguments);
    if (added < 0)
        return false;
    char *whole = realloc(*text, *length + (size_t)added + 1);
    if (whole) {
        memcpy(whole + *length, addition, (size_t)added + 1);
        *text = whole;
        *length += (size_t)added;
    }
    free(addition);
    return whole;
}

void plugreg_text_print(const char *text, FILE *stream)
{
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        /* UTF-8's U+0080 to U+009F, which a terminal takes for controls too. */
        if (byte[0] == 0xc2 && byte[1] >= 0x80 && byte[1] <= 0x9f)
            fprintf(stream, "\\xc2\\x%02x", *++byte);
        else if (*byte < ' ' || *byte == 0x7f)
            fprintf(stream, "\\x%02x", *byte);
        else
            putc(*byte, stream);
    }
}

char *text_trim(char *text)
{
    text += strspn(text, BLANKS);
    for (size_t length = strlen(text); length && strchr(BLANKS, text[length - 1]);)
        text[--length] = '\0';
    return text;
}

char *plugreg_text_next(char **rest, char separator)
{
    const char separators[] = {separator, '\0'};
    char *item;
    while ((item = strsep(rest, separators))) {
        item = text_trim(item);
        if (*item)
            return item;
    }
    return NULL;
}

char *text_next_signed(char **rest, size_t *signs)
{
    for (char *item; (item = plugreg_text_next(rest, ','));) {
        for (; *item == '^'; ++*signs)
            item += 1 + strspn(item + 1, BLANKS);
        if (*item)
            return item;
    }
    return NULL;
}
