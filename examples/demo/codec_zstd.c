#include "examples/demo/codec.h"

#include <zstd.h>

const char *codec_name(void)
{
    return "zstd";
}

size_t codec_encode(void *to, size_t room, const void *from, size_t size, int level)
{
    size_t written = ZSTD_compress(to, room, from, size, level);
    return ZSTD_isError(written) ? 0 : written;
}

size_t codec_decode(void *to, size_t room, const void *from, size_t size)
{
    size_t written = ZSTD_decompress(to, room, from, size);
    return ZSTD_isError(written) ? 0 : written;
}
