/* Which libnccl a job would get, and which others are about. */
#include "cli/stock.h"

#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const sonames[] = {"libnccl.so.2", "librccl.so.1", NULL};

bool stock_is_same_file(const char *first, const char *second)
{
    struct stat a, b;
    return first && second && !stat(first, &a) && !stat(second, &b) && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

void stock_add_file(json_t *paths, const char *path, const char *except)
{
    if (access(path, F_OK) || stock_is_same_file(path, except))
        return;
    for (size_t i = 0; i < json_array_size(paths); i++)
        if (stock_is_same_file(path, json_string_value(json_array_get(paths, i))))
            return;
    json_array_append_new(paths, cli_json_text(path));
}

void stock_add_matches(json_t *paths, const char *folder, const char *pattern, const char *except)
{
    char *escaped = cli_alloc(2 * strlen(folder) + 1, 1);
    for (char *end = escaped; *folder; *end++ = *folder++)
        if (strchr("\\*?[", *folder))
            *end++ = '\\';
    glob_t found;
    if (glob(cli_format("%s/%s", escaped, pattern), 0, NULL, &found))
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        stock_add_file(paths, found.gl_pathv[i], except);
    globfree(&found);
}

static void add_namesake(void *paths, const char *path)
{
    stock_add_file(paths, path, NULL);
}

/* A preloaded library answers to its soname, so it comes before the search. */
static void add_preloaded(json_t *paths)
{
    const char *preload = getenv("LD_PRELOAD");
    char *rest = cli_format("%s", preload ? preload : "");
    for (const char *name; (name = strsep(&rest, ": "));)
        if (strchr(name, '/') && nccl_matches("lib[nr]ccl.so*", basename(name)))
            stock_add_file(paths, name, NULL);
}

/* The prefix of the python3 on PATH, which is not run. NULL if there is none. */
static const char *python_prefix(void)
{
    char *rest = cli_format("%s", getenv("PATH") ? getenv("PATH") : "");
    for (const char *folder; (folder = plugreg_text_next(&rest, ':'));)
        if (nccl_matches("*/bin", folder) && !access(cli_format("%s/python3", folder), X_OK))
            return cli_format("%.*s", (int)(strlen(folder) - strlen("/bin")), folder);
    return NULL;
}

static void add_packages(json_t *paths, const char *folder, const char *sites, const char *used)
{
    static const char *const places[] = {"nvidia/*/lib", "torch/lib", "_rocm_sdk*/lib", NULL};
    for (const char *const *place = places; folder && *place; place++)
        stock_add_matches(paths, folder, cli_format("%s%s/lib[nr]ccl.so*", sites, *place), used);
}

static void add_python(json_t *paths, const char *used)
{
    static const char sites[] = "lib*/python3*/*-packages/";
    const char *virtual = getenv("VIRTUAL_ENV"), *conda = getenv("CONDA_PREFIX");
    char *rest = cli_format("%s", getenv("PYTHONPATH") ? getenv("PYTHONPATH") : "");
    for (const char *folder; (folder = plugreg_text_next(&rest, ':'));)
        add_packages(paths, folder, "", used);
    const char *prefix = virtual ? virtual : conda ? conda : python_prefix();
    add_packages(paths, prefix, sites, used);
    if (virtual || !prefix)
        return;
    if (conda)
        stock_add_matches(paths, conda, "lib/lib[nr]ccl.so.[0-9]", used);
    /* Where pip installs for the system's Python, and for one user. */
    add_packages(paths, cli_format("%s/local", prefix), sites, used);
    if (getenv("HOME"))
        add_packages(paths, cli_format("%s/.local", getenv("HOME")), sites, used);
}

/* Takes `paths`. Each note is the library's release and path, and then `remark`. */
static void note_others(json_t *report, const char *key, json_t *paths, const char *remark)
{
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        struct stock other;
        const char *title = stock_read(&other, path, NULL) ? "a library" : other.title;
        cli_append(report, "notes", cli_json_text(cli_format("%s in %s %s", title, path, remark)));
        stock_close(&other);
    }
    json_object_set_new(json_object_get(report, "libnccl"), key, paths);
}

static json_t *describe(const struct stock *stock, const char *origin)
{
    const char *path = stock->file ? plugreg_file_path(stock->file) : NULL;
    const char *summary = path ? cli_format("%s in %s, %s", stock->title, path, origin)
                               : cli_format("none, so %s is assumed, with RCCL's file names too; "
                                            "name yours with --libnccl",
                                            stock->title);
    return json_pack("{s:o, s:s, s:o}", "path", cli_json_text(path), "release", stock->title,
                     "summary", cli_json_text(summary));
}

/* The loader stops at a damaged file, where a list of namesakes leaves it out. */
static enum plugreg_status require_whole(char **why)
{
    enum plugreg_status status = PLUGREG_NOT_FOUND;
    for (const char *const *soname = sonames; *soname && status == PLUGREG_NOT_FOUND; soname++) {
        struct plugreg_file *file;
        char *reason = NULL;
        status = plugreg_file_open(NULL, *soname, &file, &reason);
        plugreg_file_close(file);
        if (status && status != PLUGREG_NOT_FOUND)
            plugreg_fail(why, status, "%s", reason ? reason : *soname);
        free(reason);
    }
    return status == PLUGREG_NOT_FOUND ? PLUGREG_OK : status;
}

enum plugreg_status stock_find(struct stock *stock, const char *given, json_t *report, char **why)
{
    if (given && !*given)
        return plugreg_fail(why, PLUGREG_INVALID, "--libnccl is empty; give a path, or none");
    json_t *found = json_array();
    add_preloaded(found);
    enum plugreg_status status = given || json_array_size(found) ? PLUGREG_OK : require_whole(why);
    const char *origin = given                    ? "from --libnccl"
                         : json_array_size(found) ? "from LD_PRELOAD"
                                                  : "the first on the loader's search path";
    for (const char *const *soname = sonames; *soname; soname++)
        plugreg_file_visit_namesakes(NULL, *soname, add_namesake, found);
    const char *path = given ? given : json_string_value(json_array_get(found, 0));
    if (given && !strcmp(given, "none"))
        path = NULL;
    else if (given && !strchr(given, '/') && !access(given, F_OK))
        path = cli_format("./%s", given);
    if (status || (status = stock_read(stock, path, why))) {
        json_decref(found);
        return status;
    }
    json_object_set_new(report, "libnccl", describe(stock, origin));

    const char *used = stock->file ? plugreg_file_path(stock->file) : NULL;
    json_t *shadowed = json_array(), *python = json_array();
    for (size_t i = 0; i < json_array_size(found); i++)
        stock_add_file(shadowed, json_string_value(json_array_get(found, i)), used);
    json_decref(found);
    add_python(python, used);
    note_others(report, "shadowed", shadowed,
                given ? "is on the loader's search path, and a program may get that one"
                      : "is shadowed: it comes later on the loader's search path");
    note_others(report, "python", python,
                "belongs to the Python environment, and its packages may load that one; to ask "
                "about it, name it with --libnccl");
    if (stock_does(stock, STOCK_IS_NEWER_THAN_WE_KNOW))
        cli_append(report, "notes",
                   json_string("this release is newer than plugreg knows; what its file does not "
                               "tell is taken from the last known one"));
    return PLUGREG_OK;
}
