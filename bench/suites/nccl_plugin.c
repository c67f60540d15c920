/* A net plugin of the newest version, with nothing in it to slow its loading. */
static int next(int value)
{
    return value + 1;
}

const struct {
    const char *name;
    int (*next)(int);
} ncclNetPlugin_v12 = {"bench", next};
