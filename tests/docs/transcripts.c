/*
 * Follows a page as its reader would: in a folder with the page's files, it types each `$` command
 * into one shell, and waits for the output that the page shows before it types the next.
 */
#include "tests/support/support.h"

#include <fnmatch.h>
#include <sys/stat.h>

#define LINES_MAX 32
#define FINISHED "(the command has finished)"

struct lines {
    size_t count;
    const char *at[LINES_MAX];
};

static void add_line(struct lines *lines, const char *line)
{
    assert_true(lines->count < LINES_MAX);
    lines->at[lines->count++] = line;
}

/* A page's line as a pattern. What differs from run to run has these stand-ins in the manual. */
static const char *pattern_of(const char *line)
{
    static const char *const stand_ins[] = {"/home/ada/tutorial", "4211", "9c1f04…", "5be1c0…",
                                            "…"};
    for (size_t i = 0; i < COUNT(stand_ins); i++)
        for (const char *found; (found = strstr(line, stand_ins[i]));)
            line = format_text("%.*s?*%s", (int)(found - line), line, found + strlen(stand_ins[i]));
    return line;
}

/* The shell's input and output. */
static FILE *keyboard, *screen;
static bool has_background_job;

/* The build tree stands in for the install, and `cc` is this build's, with its sanitizer. */
static void start_shell(const char *page)
{
    const char *compiler = scratch("tools/cc"), *folder = scratch(page);
    /* It takes itself off the PATH, where a compiler cache would find it again. */
    write_text(compiler, "#!/bin/sh\nPATH=${PATH#*:} exec " COMPILER
                         " -Wall -Wextra -Wl,--build-id \"$@\"\n");
    assert_int_equal(chmod(compiler, S_IRWXU), 0);
    write_text(scratch("tools/plugreg.pc"),
               "Name: plugreg\nDescription: the build tree\nVersion: 0\n"
               "Cflags: -I" SOURCE_DIR "/include\nLibs: -L" BUILD_DIR "/lib -lplugreg\n");
    assert_int_equal(
        run_command("cp -r '" BUILD_DIR "/tests/docs/pages/%s' '%s'", page, folder).status, 0);

    const char *output = format_text("%s.output", folder);
    write_text(output, "");
    screen = fopen(output, "re");
    /* With a folder of sockets of its own, the command reaches only the page's processes. */
    keyboard =
        popen(format_text("cd '%s' && PATH='%s:" BUILD_DIR "/bin':$PATH PKG_CONFIG_PATH='%s' "
                          "LD_LIBRARY_PATH='" BUILD_DIR "/lib' PLUGREG_CONTROL_DIR=$PWD "
                          "exec bash >'%s' 2>&1",
                          folder, scratch("tools"), scratch("tools"), output),
              "we");
    assert_non_null(screen);
    assert_non_null(keyboard);
    has_background_job = false;
}

/* After a failure, the page's background job may still be running. */
static int stop_shell(void **state)
{
    (void)state;
    if (keyboard) {
        fputs("kill -KILL $(jobs -pr); wait\n", keyboard);
        pclose(keyboard);
    }
    if (screen)
        fclose(screen);
    keyboard = screen = NULL;
    return 0;
}

/* NULL if no whole line comes within two minutes. */
static const char *read_line(void)
{
    char line[4096];
    size_t length = 0;
    for (int polls = 0; polls < 120000 && length < sizeof line;) {
        int byte = getc(screen);
        if (byte == '\n')
            return format_text("%.*s", (int)length, line);
        if (byte != EOF) {
            line[length++] = (char)byte;
            continue;
        }
        clearerr(screen);
        sleep_ms(1);
        polls++;
    }
    return NULL;
}

/* A background job and the command write at once, so then any line may come next. */
static bool cross_off(struct lines *expected, const char *line)
{
    for (size_t i = 0; i < expected->count && (i == 0 || has_background_job); i++) {
        if (fnmatch(pattern_of(expected->at[i]), line, FNM_NOESCAPE) != 0)
            continue;
        expected->count--;
        memmove(&expected->at[i], &expected->at[i + 1], (expected->count - i) * sizeof(char *));
        return true;
    }
    return false;
}

static void type(const char *command, struct lines expected)
{
    has_background_job |= command[strlen(command) - 1] == '&';
    fprintf(keyboard, "%s\necho '" FINISHED "'\n", command);
    assert_int_equal(fflush(keyboard), 0);
    add_line(&expected, FINISHED);
    while (expected.count) {
        const char *line = read_line();
        if (!line || !cross_off(&expected, line))
            fail_msg("$ %s\nprinted:  %s\nexpected: %s", command, line ? line : "(nothing more)",
                     expected.at[0]);
    }
}

static void follow(const char *page)
{
    start_shell(page);
    char *rest = (char *)read_bytes(format_text("%s/transcript", scratch(page)), NULL);
    const char *line = strsep(&rest, "\n");
    assert_int_equal(strncmp(line, "$ ", 2), 0);
    while (rest) {
        const char *command = line + 2;
        struct lines expected = {0};
        for (line = strsep(&rest, "\n"); rest && *line != '$'; line = strsep(&rest, "\n"))
            add_line(&expected, line);
        type(command, expected);
    }
    /* A sanitizer reports as the job exits. */
    type("wait $! || echo the background job failed", (struct lines){0});
}

static void the_tutorial_works_as_it_is_written(void **state)
{
    (void)state;
    follow("tutorial");
}

static void so_does_the_page_for_plugin_authors(void **state)
{
    (void)state;
    follow("writing-a-plugin");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(the_tutorial_works_as_it_is_written, stop_shell),
        cmocka_unit_test_teardown(so_does_the_page_for_plugin_authors, stop_shell),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
