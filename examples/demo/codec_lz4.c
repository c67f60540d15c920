#include "examples/demo/codec.h"

#include <lz4.h>

const char *codec_name(void)
{
    return "lz4";
}

size_t codec_encode(void *to, size_t room, const void *from, size_t size, int level)
{
    return (size_t)LZ4_compress_fast(from, to, (int)size, (int)room, 10 - level);
}

size_t codec_decode(void *to, size_t room, const void *from, size_t size)
{
    int written = LZ4_decompress_safe(from, to, (int)size, (int)room);
    return written < 0 ? 0 : (size_t)written;
}
