/* Defines none of the interface itself: its dependency does. */

int codec_encode(int value);

int wrapper_encode(int value)
{
    return codec_encode(value);
}
