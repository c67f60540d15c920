/* A plugin that exports whole tables, of the versions in the bit mask VERSIONS. */

static int twice(int value)
{
    return 2 * value;
}

#if VERSIONS & 1
const struct {
    int (*encode)(int);
} table_v1 = {twice};
#endif

#if VERSIONS & 2
const struct {
    const char *name;
    int (*encode)(int);
} table_v2 = {"second", twice};
#endif

#if VERSIONS & 4
struct {
    int (*encode)(int);
    void (*flush)(void);
} table_v3 = {twice, 0};
#endif
