#include "cli/saved_report.h"

#include <stdlib.h>

long long launch_number(const char *variable)
{
    const char *text = getenv(variable);
    char *end;
    long long number = text ? strtoll(text, &end, 10) : -1;
    return number < 0 || end == text || *end ? -1 : number;
}
