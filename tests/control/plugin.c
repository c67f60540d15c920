/* A plugin that tells its build, and how often this image of it has been started. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static int starts;

int codec_start(void)
{
    return ++starts;
}

int codec_value(void)
{
    return ID * 100 + starts;
}

#ifdef WAITS_IN_CONSTRUCTOR
/* With the loader's lock held, until the test has opened and closed the FIFO. */
__attribute__((constructor)) static void wait_for_the_test(void)
{
    const char *path = getenv("TEST_FIFO");
    int fifo = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fifo < 0 || read(fifo, &(char){0}, 1) || close(fifo))
        abort();
}
#endif
