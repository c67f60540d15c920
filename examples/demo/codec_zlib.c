#include "examples/demo/codec.h"

#include <zlib.h>

const char *codec_name(void)
{
    return "zlib";
}

size_t codec_encode(void *to, size_t room, const void *from, size_t size, int level)
{
    uLongf written = room;
    return compress2(to, &written, from, size, level) == Z_OK ? written : 0;
}

size_t codec_decode(void *to, size_t room, const void *from, size_t size)
{
    uLongf written = room;
    return uncompress(to, &written, from, size) == Z_OK ? written : 0;
}
