/* The snapshots of the environment that plugreg's own threads read. */
#include "registry/process/environment.h"

#include "atomics/name_table.h"
#include "atomics/publish.h"
#include "registry/process/writer_lock.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* A copy of the environment. Only `references` changes, under the writer lock. */
struct snapshot {
    size_t references;
    char **entries; /* ends with NULL; they and their texts follow this struct */
};

/* Under the writer lock. `noted` is also read without it. */
static struct snapshot empty = {1, (char *[]){NULL}};
static struct snapshot *newest = &empty;
static uint64_t noted; /* the fingerprint of the environment that `newest` was made from */

/* The snapshot that this thread reads; NULL on a host's thread. */
static _Thread_local struct snapshot *borrowed;

const char *process_getenv(const char *name)
{
    if (!borrowed)
        return secure_getenv(name);
    size_t length = strlen(name);
    for (char *const *entry = borrowed->entries; length && *entry; entry++)
        if (!strncmp(*entry, name, length) && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

char *const *process_environ(void)
{
    if (borrowed)
        return borrowed->entries;
    return getauxval(AT_SECURE) ? NULL : environ;
}

static void release_locked(struct snapshot *snapshot)
{
    if (snapshot && snapshot != &empty && !--snapshot->references)
        free(snapshot);
}

void environment_borrow_locked(void)
{
    newest->references++;
    release_locked(borrowed);
    borrowed = newest;
}

/*
 * The thread is left with the empty snapshot, not with NULL. A plugin's thread-exit destructor may
 * still call us on it, and must not reach the real environment.
 */
void environment_return_locked(void)
{
    release_locked(borrowed);
    borrowed = &empty;
}

/* Hashes the entries' addresses and not their texts: setenv gives each new value a new address. */
static uint64_t fingerprint(char *const *entries)
{
    size_t count = 0;
    while (entries && entries[count])
        count++;
    return count ? name_hash_long((const char *)entries, count * sizeof *entries) : 1;
}

static struct snapshot *snapshot_make(char *const *entries)
{
    size_t count = 0, size = 0;
    for (; entries && entries[count]; count++)
        size += strlen(entries[count]) + 1;
    struct snapshot *snapshot = malloc(sizeof *snapshot + (count + 1) * sizeof(char *) + size);
    if (!snapshot)
        return NULL;
    *snapshot = (struct snapshot){1, (char **)(snapshot + 1)};
    char *text = (char *)(snapshot->entries + count + 1);
    for (size_t i = 0; i < count; i++)
        text = stpcpy(snapshot->entries[i] = text, entries[i]) + 1;
    snapshot->entries[count] = NULL;
    return snapshot;
}

bool environment_note_fully(void)
{
    if (borrowed)
        return true;
    /* fnmatch calls getenv at the first bracket that it meets, so let it meet one here. */
    (void)fnmatch("[a]", "a", 0);
    char *const *entries = process_environ();
    uint64_t present = fingerprint(entries);
    struct snapshot *snapshot = snapshot_make(entries);
    if (!snapshot)
        return false;
    writer_lock();
    release_locked(newest);
    newest = snapshot;
    PUBLISH(noted, present);
    writer_unlock();
    return true;
}

/* If memory runs out, the next note tries again. */
void environment_note(void)
{
    if (!borrowed && fingerprint(process_environ()) != FOLLOW(noted))
        environment_note_fully();
}

void environment_note_variable(const char *name, const char *value)
{
    /*
     * A cache of earlier calls. A mark is the sum of a name's hash, its value's address, and the
     * fingerprint of a snapshot that had that value.
     */
    static uint64_t marks[64];
    uint64_t hash = name_hash_long(name, strlen(name));
    uint64_t *mark = &marks[hash % (sizeof marks / sizeof *marks)];
    if (borrowed || FOLLOW(*mark) == hash + (uintptr_t)value + FOLLOW(noted))
        return;
    uint64_t present = fingerprint(process_environ());
    if (present == FOLLOW(noted) || environment_note_fully())
        PUBLISH(*mark, hash + (uintptr_t)value + present);
}
