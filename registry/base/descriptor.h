/*
 * A descriptor that stays open for long. A daemon closes all descriptors, ours too, and its own
 * files then get their numbers. So the file's identity is checked before each use.
 */
#ifndef REGISTRY_BASE_DESCRIPTOR_H
#define REGISTRY_BASE_DESCRIPTOR_H

#include <stdbool.h>
#include <sys/types.h>

/* All zero is none. */
struct descriptor {
    bool is_open;
    int number;
    dev_t device;
    ino_t inode;
};

/* Takes over `number`, which may be -1. None, with errno set, if that fails. */
struct descriptor descriptor_adopt(int number);

/* The number, or -1 if it is no longer ours. */
int descriptor_number(const struct descriptor *descriptor);

void descriptor_close(struct descriptor *descriptor);

#endif
