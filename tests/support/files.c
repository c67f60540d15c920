#include "tests/support/support.h"

#include <ftw.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

/* Reachable until the end, so that the leak checker has nothing to say. */
struct kept {
    struct kept *next;
    char text[];
};
static struct kept *kept;

static char *keep(size_t size)
{
    struct kept *item = calloc(1, sizeof *item + size + 1);
    if (!item)
        abort();
    item->next = __atomic_exchange_n(&kept, item, __ATOMIC_ACQ_REL);
    return item->text;
}

static char *keep_copy(char *text, size_t size)
{
    char *copy = memcpy(keep(size), text, size);
    free(text);
    return copy;
}

const char *format_text(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        abort();
    return keep_copy(text, (size_t)length);
}

static char folder[] = BUILD_DIR "/tests/scratch-XXXXXX";
static pid_t folder_owner;

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info, (void)kind, (void)place;
    remove(path);
    return 0;
}

static void remove_folder(void)
{
    if (getpid() == folder_owner)
        nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void make_folder(void)
{
    assert_non_null(mkdtemp(folder));
    folder_owner = getpid();
    atexit(remove_folder);
}

const char *scratch(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_folder);
    char *path = (char *)format_text("%s/%s", folder, name);
    for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    return path;
}

void write_bytes(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

void write_text(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

const char *read_bytes(const char *path, size_t *size)
{
    char *content, block[4096];
    size_t length, got;
    FILE *file = fopen(path, "re"), *stream = open_memstream(&content, &length);
    assert_non_null(file);
    while ((got = fread(block, 1, sizeof block, file)))
        fwrite(block, 1, got, stream);
    fclose(file);
    fclose(stream);
    if (size)
        *size = length;
    return keep_copy(content, length);
}

const char *copy_over(const char *from, const char *to)
{
    size_t size;
    const char *bytes = read_bytes(from, &size);
    write_bytes(to, bytes, size);
    return to;
}

const char *rename_over(const char *from, const char *to)
{
    assert_int_equal(rename(copy_over(from, format_text("%s.new", to)), to), 0);
    return to;
}
