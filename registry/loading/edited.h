/*
 * The content of a private copy: a checked file, with the edits of elf_edit.h laid over it. It is
 * read from the file block by block, to be written or to be compared with a copy that exists.
 */
#ifndef REGISTRY_LOADING_EDITED_H
#define REGISTRY_LOADING_EDITED_H

#include "registry/loading/file.h"

struct edited {
    struct file *file;
    struct patch *patches, **last;
    size_t size;
};

/* Release it, whatever the result. */
enum plugreg_status edited_plan(struct edited *edited, struct file *file, bool protects,
                                char **why);
void edited_release(struct edited *edited);

#define EDITED_DIFFERS (-1)

/* These return 0, EDITED_DIFFERS, ENODATA if the file changed meanwhile, or another errno. */
int edited_write(const struct edited *edited, int descriptor);
int edited_compare(const struct edited *edited, const unsigned char *bytes, size_t size);

#endif
