/* A plugin for `struct codec`, built once for each ID. */

const int codec_id = ID;

int codec_encode(int value)
{
    return value + ID;
}

#ifdef WITH_FLUSH
void codec_flush(void)
{
}
#endif

#ifdef STAYS_MAPPED
#include <stdlib.h>

int codec_announce(void)
{
    static char setting[] = "CODEC_ANNOUNCED=yes";
    return putenv(setting);
}
#endif
