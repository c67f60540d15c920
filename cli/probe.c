#include "cli/probe.h"

#include <plugreg/adapter.h>
#include <plugreg/nccl.h>

#include <getopt.h>
#include <stdlib.h>

static const char help[] =
    "usage: plugreg probe [OPTIONS] NAME\n"
    "       plugreg probe [OPTIONS] --nccl KIND\n\n"
    "Loads a library, by path or by name, and says where it came from and whether it\n"
    "can be unloaded; or why it does not load. Its constructors and destructors run,\n"
    "in a child process. Nothing else of it is called.\n\n"
    "  --nccl KIND      follow NCCL's and RCCL's rules for net, gin, rma, tuner,\n"
    "                   profiler or env, with the environment and their settings files\n"
    "  --symbol SYMBOL  a symbol that NAME must have; may be repeated\n"
    "  --timeout S      give up after S seconds (default 30)\n"
    "  --json           print one JSON object\n\n"
    "The exit status is 0 if the library, or an external plugin, would be used; else 1.\n";

/* What is wrong with the arguments, "" if getopt has said it; or NULL. */
static const char *parse(int argc, char **argv, struct probe_request *request, bool *json)
{
    static const struct option options[] = {
        {"nccl", required_argument, NULL, 'n'},
        {"symbol", required_argument, NULL, 's'},
        {"timeout", required_argument, NULL, 't'},
        {"json", no_argument, NULL, 'j'},
        {0},
    };
    size_t symbols = 0, names = 0;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        switch (option) {
        case 'n':
            request->nccl = true;
            request->name = optarg;
            names++;
            break;
        case 's':
            request->symbols[symbols++] = optarg;
            break;
        case 't':
            if (!child_parse_timeout(optarg, &request->timeout))
                return CHILD_TIMEOUT_USAGE;
            break;
        case 'j':
            *json = true;
            break;
        default:
            return "";
        }
    }
    for (; optind < argc; names++)
        request->name = argv[optind++];
    if (names != 1 || !*request->name)
        return "give one library, or one --nccl KIND";
    return request->nccl && symbols ? "--symbol goes with a library, not with --nccl" : NULL;
}

/* NULL, with *problem set, if there is no such probe. Writes a kind's name as the adapter does. */
static child_work *choose_work(struct probe_request *request, const char **problem)
{
    if (!request->nccl)
        return probe_library;
#ifdef WITH_NCCL
    const char *kind;
    for (size_t i = 0; (kind = plugreg_nccl_default_kind_name(i)); i++) {
        if (plugreg_text_alike(kind, request->name)) {
            request->name = kind;
            return probe_nccl;
        }
    }
    *problem = "the kinds are net, gin, rma, tuner, profiler and env";
#else
    *problem = "--nccl " LEFT_OUT("NCCL");
#endif
    return NULL;
}

static enum answer run(int argc, char **argv)
{
    struct probe_request request = {.symbols = calloc((size_t)argc, sizeof(char *)),
                                    .timeout = CHILD_TIMEOUT};
    if (!request.symbols)
        return cli_fail(false, PLUGREG_NO_MEMORY, NULL);
    bool json = false;
    const char *problem = parse(argc, argv, &request, &json);
    child_work *work = problem ? NULL : choose_work(&request, &problem);
    if (!work) {
        free((void *)request.symbols);
        return cli_usage("probe", *problem ? problem : NULL);
    }

    json_t *report = json_pack("{s:b, s:o, s:[]}", "ok", false, request.nccl ? "kind" : "name",
                               cli_json_text(request.name), "tried");
    struct child child = {.work = work,
                          .request = &request,
                          .name = request.name,
                          .timeout = request.timeout,
                          .reports_output = true};
    child_run(&child, report);
    child_clear(&child);
    bool ok = json_is_true(json_object_get(report, "ok"));
    if (json)
        cli_json_print(json_incref(report));
    else
        probe_print(report);
    json_decref(report);
    free((void *)request.symbols);
    return ok ? ANSWER_YES : ANSWER_NO;
}

const struct command probe_command = {
    .name = "probe",
    .summary = "what would load, from where and with which symbol; or why not",
    .help = help,
    .run = run,
};
