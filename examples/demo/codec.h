/* What a compression plugin exports. It needs nothing of plugreg. */
#ifndef EXAMPLES_DEMO_CODEC_H
#define EXAMPLES_DEMO_CODEC_H

#include <stddef.h>

const char *codec_name(void);

/* Both return the bytes written, or 0 on failure. `level` is 1 to 9. */
size_t codec_encode(void *to, size_t room, const void *from, size_t size, int level);
size_t codec_decode(void *to, size_t room, const void *from, size_t size);

#endif
