/* The smallest plugin, so that what is measured is the way to it. */
int codec_encode(int value)
{
    return value + 1;
}
