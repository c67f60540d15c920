/* Misbehaves as ROGUE says: "load" or "unload", then what to do. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void misbehave(const char *moment)
{
    const char *plan = getenv("ROGUE");
    if (!plan || strncmp(plan, moment, strlen(moment)) != 0)
        return;
    if (strstr(plan, "print")) {
        puts("{ to stdout \x1b[2J\xff");
        fputs("to stderr\n", stderr);
    }
#ifndef UNLOADABLE /* to import these keeps it mapped */
    for (int descriptor = 0; strstr(plan, "close") && descriptor < 1024; descriptor++)
        close(descriptor);
    if (strstr(plan, "fork") && fork() == 0) {
        for (;;)
            pause();
    }
    if (strstr(plan, "abort"))
        abort();
#endif
    if (strstr(plan, "crash"))
        raise(SIGSEGV);
    if (strstr(plan, "exit"))
        _exit(0);
    while (strstr(plan, "flood"))
        puts("more and more");
    while (strstr(plan, "hang"))
        pause();
}

__attribute__((constructor)) static void on_load(void)
{
    misbehave("load");
}

__attribute__((destructor)) static void on_unload(void)
{
    misbehave("unload");
}
