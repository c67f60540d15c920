/*
 * NCCL's settings on plugreg: nccl.conf, the env plugin, NCCL_PARAM and NCCL_NO_CACHE.
 * nccl-settings [NAME | NAME=VALUE]... prints two parameters. Then it prints each NAME, and sets
 * each NAME=VALUE and prints the two again.
 */
#include "examples/nccl/env.h"

#include <plugreg/nccl.h>
#include <plugreg/params.h>

#include <pthread.h>
#include <stdlib.h>

PLUGREG_PARAMS(host, "NCCL_", PLUGREG_SYSTEM_FILE("/etc/nccl.conf"),
               PLUGREG_USER_FILE(".nccl.conf"), PLUGREG_NCCL_ORDER);
PLUGREG_PARAM_LIST(host, no_cache, "NO_CACHE", NULL, "Parameters to read at each use, or ALL.");
PLUGREG_PARAM_SIZE(host, buffer, "BUFFSIZE", 4 << 20, "Bytes in a channel's buffer.");

static struct plugreg *registry;
static struct plugreg_nccl *nccl;
static struct plugreg_nccl_hold env;

/* As in NCCL, a bad setting is logged and the job goes on. */
static void warn(char *why)
{
    fprintf(stderr, "%s\n", why ? why : "out of memory");
    free(why);
}

/* Step 1: plugins and libfabric expect the lines of nccl.conf in the environment. */

static void export_foreign(void *layer, const struct plugreg_setting *line)
{
    /* Exporting NCCL_CONF_FILE would make the set change files. */
    if (line->layer != *(const enum plugreg_layer *)layer || !strcmp(line->name, "NCCL_CONF_FILE"))
        return;
    if (line->refusal)
        fprintf(stderr, "%s: %s %s\n", line->where, line->name, line->refusal);
    else
        setenv(line->name, line->text, 0);
}

static void export_declared(void *user, const struct plugreg_param_info *info)
{
    (void)user;
    if (!info->origin->file || !info->text)
        return;
    /* A plugin's strtoll would read a size's 8M as 8. */
    char bytes[24];
    bool is_size = info->type == PLUGREG_TYPE_SIZE;
    if (is_size)
        snprintf(bytes, sizeof bytes, "%lld", (long long)info->value.integer);
    setenv(info->name, is_size ? bytes : info->text, 0);
}

/* No setenv overwrites, so that the environment wins. The highest file must therefore go first. */
static enum plugreg_status export_files(char **why)
{
    enum plugreg_status status = PLUGREG_OK;
    for (enum plugreg_layer layer = PLUGREG_LAYER_CONF_FILE;
         !status && layer >= PLUGREG_LAYER_SYSTEM_FILE; layer--)
        status = plugreg_params_visit_foreign(&host_params, export_foreign, &layer, why);
    return status ? status : plugreg_params_visit_set(&host_params, export_declared, NULL, why);
}

/* Step 2: the env plugin. Its init may read what step 1 exported. */

static void ignore_log(int level, unsigned long flags, const char *file, int line,
                       const char *format, ...)
{
    (void)level, (void)flags, (void)file, (void)line, (void)format;
}

static enum plugreg_status admit(void *user, struct plugreg_nccl_hold *hold, char **why)
{
    (void)user;
    int result = ((const struct env_v2 *)hold->table)->init(2, 30, 7, "", ignore_log);
    return result ? plugreg_fail(why, PLUGREG_INIT_FAILED, "init returned %d", result) : PLUGREG_OK;
}

static void dismiss(void *user, const struct plugreg_nccl_hold *hold)
{
    (void)user;
    ((const struct env_v2 *)hold->table)->finalize();
}

static enum plugreg_status start_env_plugin(char **why)
{
    struct plugreg_nccl_kind kind;
    plugreg_nccl_default_kind("env", &kind);
    kind.symbols.oldest = 2;
    kind.admit = admit;
    kind.dismiss = dismiss;
    const struct plugreg_nccl_kind *kinds[] = {&kind, NULL};
    struct plugreg_nccl_options options = {.size = sizeof options, .kinds = kinds};
    enum plugreg_status status = plugreg_nccl_create(registry, &options, &nccl, why);
    return status ? status : plugreg_nccl_acquire(nccl, "env", NULL, NULL, &env, why);
}

/* Step 3: the set reads through the plugin, and so do the variables of the adapter's kinds. */

/* The attach calls this inside the pthread_once, so it must not call ncclInitEnv. */
static const char *ask_env_plugin(void *user, const char *name)
{
    (void)user;
    return env.table ? ((const struct env_v2 *)env.table)->get(name) : getenv(name);
}

static void start(void)
{
    struct plugreg_sources sources = {.size = sizeof sources, .environment = ask_env_plugin};
    char *why = NULL;
    if (plugreg_create(NULL, &registry, &why) || export_files(&why) || start_env_plugin(&why) ||
        plugreg_params_set_sources(&host_params, &sources, &why) ||
        plugreg_params_attach(registry, &host_params, &why))
        warn(why);
}

/* What the rest of NCCL calls, under the names that it has there. */

static void ncclInitEnv(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
}

static const char *ncclGetEnv(const char *name)
{
    ncclInitEnv();
    return ask_env_plugin(NULL, name);
}

static bool is_uncached(const char *name)
{
    const struct plugreg_filter *names = host_no_cache();
    for (size_t i = 0; i < names->count; i++)
        if (!strcmp(names->items[i].text, name) || !strcmp(names->items[i].text, "ALL"))
            return true;
    return false;
}

/* A scope parses and checks the present text, and leaves the set's own value as it is. */
static int64_t read_again(const char *name, int64_t (*get_in)(const struct plugreg_scope *scope),
                          int64_t first)
{
    const char *text = ncclGetEnv(name);
    struct plugreg_assignment now = {name, text && *text ? text : PLUGREG_USE_DEFAULT};
    struct plugreg_scope *scope;
    char *why = NULL;
    if (plugreg_scope_create(&host_params, &now, 1, &scope, &why)) {
        warn(why);
        return first;
    }
    int64_t value = get_in(scope);
    plugreg_scope_destroy(scope);
    return value;
}

/*
 * The first read fixes the value, so the env plugin must be there by then. Some of NCCL's uses have
 * no semicolon, so the function comes last.
 */
#define NCCL_PARAM(id, name, fallback)                                                     \
    PLUGREG_PARAM_INT(host, id, name, fallback, "");                                       \
    int64_t ncclParam##id(void);                                                           \
    int64_t ncclParam##id(void)                                                            \
    {                                                                                      \
        ncclInitEnv();                                                                     \
        int64_t first = host_##id();                                                       \
        return is_uncached("NCCL_" name) ? read_again("NCCL_" name, host_##id##_in, first) \
                                         : first;                                          \
    }

NCCL_PARAM(IbTimeout, "IB_TIMEOUT", 20)
NCCL_PARAM(IbRetryCnt, "IB_RETRY_CNT", 7)

static void print_parameters(void)
{
    printf("timeout %d, retries %d\n", (int)ncclParamIbTimeout(), (int)ncclParamIbRetryCnt());
}

int main(int argc, char **argv)
{
    print_parameters();
    for (int i = 1; i < argc; i++) {
        if (strchr(argv[i], '=')) {
            putenv(argv[i]);
            print_parameters();
        } else {
            const char *value = ncclGetEnv(argv[i]);
            printf("%s is %s\n", argv[i], value ? value : "unset");
        }
    }
    plugreg_nccl_release(&env, NULL);
    plugreg_nccl_destroy(nccl);
    plugreg_destroy(registry);
    return 0;
}
