#include "cli/cli.h"

#include <plugreg/text.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int real_output = -1; /* while it is diverted */
static int write_error;

void cli_divert_output(void)
{
    if (real_output >= 0)
        return;
    if ((fflush(stdout) || ferror(stdout)) && !write_error)
        write_error = errno ? errno : EIO;
    real_output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (real_output >= 0)
        dup2(STDERR_FILENO, STDOUT_FILENO);
}

void cli_restore_output(void)
{
    if (real_output < 0)
        return;
    fflush(stdout);
    clearerr(stdout);
    dup2(real_output, STDOUT_FILENO);
    close(real_output);
    real_output = -1;
}

bool cli_finish_output(void)
{
    cli_divert_output();
    if (write_error)
        fprintf(stderr, "plugreg: cannot write the output: %s\n", strerror(write_error));
    return !write_error;
}

static void complain_of_usage(const char *command, const char *problem)
{
    plugreg_text_print(cli_format("plugreg %s: %s", command, problem), stderr);
    putc('\n', stderr);
}

int cli_next_option(int argc, char **argv, const struct option *options, bool in_order)
{
    /* Afterwards optind does not tell which word it was: it stays put inside one like -xy. */
    const char *word = NULL;
    for (int i = optind; i < argc && !word; i++)
        if (argv[i][0] == '-' && argv[i][1])
            word = argv[i];
    int option = getopt_long(argc, argv, in_order ? "+:" : ":", options, NULL);
    if (option != '?' && option != ':')
        return option;
    complain_of_usage(
        argv[0], cli_format(option == ':' ? "%s needs a value" : "it has no option '%s'", word));
    return '?';
}

enum answer cli_usage(const char *command, const char *problem)
{
    if (problem)
        complain_of_usage(command, problem);
    fprintf(stderr, "Try 'plugreg %s --help'.\n", command);
    return ANSWER_USAGE;
}

void cli_complain(const char *message)
{
    fputs("plugreg: ", stderr);
    plugreg_text_print(message, stderr);
    putc('\n', stderr);
}

enum answer cli_fail(bool json, enum plugreg_status status, char *why)
{
    if (json) {
        json_t *document = json_object();
        cli_set_failure(document, status, why);
        cli_json_print(document);
    } else {
        cli_complain(why ? why : plugreg_status_text(status));
    }
    free(why);
    return ANSWER_NO;
}

/* The length of the UTF-8 character at `text`, or 0 if there is none. Jansson is the judge. */
static size_t character_length(const char *text)
{
    for (size_t length = 1; length <= 4 && text[length - 1]; length++) {
        json_t *character = json_stringn(text, length);
        json_decref(character);
        if (character)
            return length;
    }
    return 0;
}

json_t *cli_json_text(const char *text)
{
    static const char replacement[] = "\xef\xbf\xbd";
    json_t *string = text ? json_string(text) : json_null();
    char *clean = string || !text ? NULL : malloc(strlen(text) * strlen(replacement) + 1);
    if (!clean)
        return string;
    char *end = clean;
    while (*text) {
        size_t length = character_length(text);
        end = length ? mempcpy(end, text, length) : stpcpy(end, replacement);
        text += length ? length : 1;
    }
    string = json_stringn(clean, (size_t)(end - clean));
    free(clean);
    return string;
}

void cli_append(json_t *object, const char *key, json_t *value)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    json_array_append_new(json_object_get(object, key), value);
}

const char *cli_text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

void cli_set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, cli_json_text(text));
}

void cli_set_failure(json_t *object, enum plugreg_status status, const char *why)
{
    json_object_set_new(object, "ok", json_false());
    cli_set_text(object, "status", plugreg_status_name(status));
    cli_set_text(object, "error", why ? why : plugreg_status_text(status));
}

void cli_json_merge(json_t *object, json_t *more)
{
    json_object_update(object, more);
    json_decref(more);
}

void cli_print_line(const char *label, const char *text, const char *joint, const char *more)
{
    if (!text || !*text)
        return;
    printf("%-11s", label);
    plugreg_text_print(text, stdout);
    if (more) {
        fputs(joint, stdout);
        plugreg_text_print(more, stdout);
    }
    putchar('\n');
}

void cli_print_each(const char *label, const json_t *object, const char *key)
{
    const json_t *list = json_object_get(object, key);
    for (size_t i = 0; i < json_array_size(list); i++)
        cli_print_line(i ? "" : label, json_string_value(json_array_get(list, i)), "", NULL);
}

void cli_json_print(json_t *document)
{
    cli_restore_output();
    json_dumpf(document, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(document);
}
