#include "tests/support/support.h"

__thread char *last_why;
static __thread const char *failure = "";

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (text && strstr(text, part))
        return;
    fprintf(stderr, "expected to find \"%s\" in: %s\n", part, text ? text : "(NULL)");
    _fail(file, line);
}

void check_status(enum plugreg_status got, enum plugreg_status expected, const char *part,
                  const char *file, int line)
{
    failure = last_why ? format_text("%s", last_why) : "";
    free(last_why);
    last_why = NULL;
    if (got != expected) {
        fprintf(stderr, "expected %s, got %s: %s\n", plugreg_status_name(expected),
                plugreg_status_name(got), failure);
        _fail(file, line);
    }
    check_contains(failure, part, file, line);
}

const char *last_failure(void)
{
    return failure;
}
