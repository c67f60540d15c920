#include "tests/opencl/fixture.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define PLATFORMS_MAX 16
#define HANG_SECONDS 120

static int test_number, child_number;

struct outcome run_child(void (*body)(void))
{
    const char *out = place(format_text("%d.out", ++child_number));
    const char *err = place(format_text("%d.err", child_number));
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (!child) {
        for (int number = SIGILL; number <= SIGSEGV; number++)
            signal(number, SIG_DFL); /* cmocka's handlers would go on to the next test */
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        alarm(HANG_SECONDS);
        if (!freopen(out, "w", stdout) || !freopen(err, "w", stderr))
            abort();
        setbuf(stdout, NULL), setbuf(stderr, NULL);
        body();
        exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return (struct outcome){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                            read_bytes(out, NULL), read_bytes(err, NULL)};
}

static void clear_loader_variables(void)
{
    for (char **entry = environ; *entry;) {
        if (strncmp(*entry, "OCL_ICD_", 8) != 0 && strncmp(*entry, "OPENCL_", 7) != 0 &&
            strncmp(*entry, "PLUGREG_", 8) != 0) {
            entry++;
            continue;
        }
        unsetenv(format_text("%.*s", (int)strcspn(*entry, "="), *entry));
        entry = environ;
    }
}

void run_isolated(void **state)
{
    test_number++;
    clear_loader_variables();
    setenv("OPENCL_VENDOR_PATH", place(""), 1);
    setenv("OPENCL_LAYER_PATH", place(""), 1);
    struct outcome outcome = run_child(AS(void (*)(void), *state));
    if (outcome.status)
        print_error("%s%s\n", outcome.out, outcome.err);
    if (outcome.status == EXIT_SKIPPED)
        skip();
    assert_int_equal(outcome.status, 0);
}

void skip_isolated(const char *reason)
{
    printf("skipped: %s", reason);
    exit(EXIT_SKIPPED);
}

const char *place(const char *name)
{
    return scratch(format_text("test%d/%s", test_number, name));
}

const char *driver(const char *name)
{
    return copy_over(PLUGIN("opencl_vendor"), place(format_text("lib%s.so", name)));
}

const char *vendor(const char *name)
{
    const char *path = driver(name);
    write_text(place(format_text("%s.icd", name)), format_text("%s\n", path));
    return path;
}

cl_platform_id platform_at(size_t index)
{
    cl_platform_id ids[PLATFORMS_MAX] = {0};
    clGetPlatformIDs(PLATFORMS_MAX, ids, NULL);
    return ids[index];
}

const char *name_of(cl_platform_id platform)
{
    char name[256];
    cl_int error = clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    return error ? format_text("error %d", error) : format_text("%s", name);
}

const char *platform_names(void)
{
    const char *text = "";
    for (size_t i = 0; platform_at(i); i++)
        text = format_text("%s%s%s", text, i ? " " : "", name_of(platform_at(i)));
    return text;
}

const struct plugreg_opencl_lists *lists(void)
{
    return AS(plugreg_opencl_lists_fn *, clGetExtensionFunctionAddress(PLUGREG_OPENCL_LISTS))();
}

const char *refusal_of(const char *file)
{
    const char *reason = NULL;
    struct plugreg_vendors *both[] = {lists()->platforms, lists()->layers};
    struct plugreg_guard guard = plugreg_read_begin();
    for (size_t list = 0; list < COUNT(both); list++) {
        const struct plugreg_vendor_view *view = plugreg_vendors_read(both[list], guard);
        for (size_t i = 0; i < view->refusal_count; i++)
            if (!strcmp(basename(view->refusals[i].origin), file))
                reason = format_text("%s", view->refusals[i].reason);
    }
    plugreg_read_end(guard);
    return reason;
}

void print_platforms(void)
{
    puts(platform_names());
}
