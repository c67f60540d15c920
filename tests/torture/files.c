#include "tests/torture/torture.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

void file_overwrite(const char *path, const void *bytes, size_t size)
{
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    REQUIRE(file >= 0 && write(file, bytes, size) == (ssize_t)size && !close(file),
            "cannot write %s", path);
}

void file_replace(const char *path, const void *bytes, size_t size)
{
    char aside[PATH_MAX];
    snprintf(aside, sizeof aside, "%s.new", path);
    file_overwrite(aside, bytes, size);
    REQUIRE(!rename(aside, path), "cannot replace %s", path);
}
