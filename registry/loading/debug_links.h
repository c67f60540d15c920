/* Lets a debugger find, from a copy's folder, the file that .gnu_debuglink names. */
#ifndef REGISTRY_LOADING_DEBUG_LINKS_H
#define REGISTRY_LOADING_DEBUG_LINKS_H

#include "registry/loading/file.h"

/* Makes the links in the folder `entry`. A failure is ignored, since the copy runs without them. */
void debug_links_make(int entry, struct file *file, const char *real_path);

#endif
