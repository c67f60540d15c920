/* Formats notes for the observer, while it is watching. */
#include "registry/process/observer.h"

#include "atomics/publish.h"
#include "registry/process/writer_lock.h"

#include <stdarg.h>
#include <stdio.h>

/* A longer message is cut, so that a note needs no memory and what is kept stays small. */
#define MESSAGE_MAX 2048

const struct observer *observer;
static bool watching;

void observer_set_watching_locked(bool is_watching)
{
    PUBLISH(watching, is_watching);
}

bool observer_is_watching(void)
{
    return FOLLOW(watching);
}

void observer_note(const struct plugreg *registry, bool is_failure, const char *name,
                   const char *format, ...)
{
    if (!observer_is_watching())
        return;
    char message[MESSAGE_MAX];
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(message, sizeof message, format, arguments) >= MESSAGE_MAX)
        memcpy(message + MESSAGE_MAX - sizeof "...", "...", sizeof "...");
    va_end(arguments);
    writer_lock();
    if (watching)
        observer->note_locked(registry, is_failure, name ? name : "", message);
    writer_unlock();
}
