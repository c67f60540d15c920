#include <plugreg/text.h>

#include <string.h>

#define BLANKS " \t\r\n"

void plugreg_text_print(const char *text, FILE *stream)
{
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        if (*byte < ' ' || *byte == 0x7f)
            fprintf(stream, "\\x%02x", *byte);
        else
            putc(*byte, stream);
    }
}

char *plugreg_text_next(char **rest, char separator)
{
    const char separators[] = {separator, '\0'};
    char *item;
    while ((item = strsep(rest, separators))) {
        item += strspn(item, BLANKS);
        size_t length = strlen(item);
        while (length && strchr(BLANKS, item[length - 1]))
            item[--length] = '\0';
        if (length)
            return item;
    }
    return NULL;
}
