/* What an ordinary C plugin calls, in the forms that a fortified build gives it. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
volatile double square = 144;

static void at_unload(void)
{
    fflush(stderr);
}

int value(void)
{
    char text[32], *copy;
    struct tm parts;
    int number = 0;
    pthread_mutex_lock(&mutex);
    snprintf(text, sizeof text, "%.0f", exp(log(square) / 2));
    if ((copy = strdup(text)) && isdigit((unsigned char)*copy) && gmtime_r(&(time_t){0}, &parts))
        errno = sscanf(copy, "%d", &number) != 1;
    free(copy);
    pthread_mutex_unlock(&mutex);
#ifdef __SANITIZE_THREAD__ /* gcc's runtime has an atexit of its own, which dlclose does not run \
                            */
    at_unload();
    return number;
#else
    return atexit(at_unload) ? -1 : number;
#endif
}
