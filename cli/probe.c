#include "cli/probe.h"

static const char help[] =
    "usage: plugreg probe [OPTIONS] NAME\n"
    "       plugreg probe [OPTIONS] --nccl KIND [--libnccl PATH]\n\n"
    "Loads a library, by path or by name, and says where it came from and whether it\n"
    "can be unloaded; or why it does not load. Its constructors and destructors run,\n"
    "in a child process. Nothing else of it is called.\n\n"
    "  --nccl KIND      say which net, gin, rma, tuner, profiler or env plugin NCCL or\n"
    "                   RCCL would use, with the environment and its settings files\n"
    "  --libnccl PATH   the library to answer for, which is read and not run; by default\n"
    "                   the one on the loader's search path; `none` assumes NCCL 2.30.7\n"
    "  --symbol SYMBOL  a symbol that NAME must have; may be repeated\n"
    "  --timeout S      give up after S seconds (default 30)\n"
    "  --json           print one JSON object\n\n"
    "The exit status is 0 if the library, or an external plugin, would be used; else 1.\n";

/* What is wrong with the arguments, "" if that has been said; or NULL. */
static const char *parse(int argc, char **argv, struct probe_request *request, bool *json)
{
    static const struct option options[] = {
        {"nccl", required_argument, NULL, 'n'},   {"libnccl", required_argument, NULL, 'l'},
        {"symbol", required_argument, NULL, 's'}, {"timeout", required_argument, NULL, 't'},
        {"json", no_argument, NULL, 'j'},         {0},
    };
    size_t symbols = 0, names = 0;
    for (int option; (option = cli_next_option(argc, argv, options, false)) != -1;) {
        switch (option) {
        case 'n':
            request->nccl = true;
            request->name = optarg;
            names++;
            break;
        case 'l':
            request->libnccl = optarg;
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
    if (request->libnccl && !request->nccl)
        return "--libnccl goes with --nccl KIND";
    return request->nccl && symbols ? "--symbol goes with a library, not with --nccl" : NULL;
}

/* Fills the report, or says what is wrong with the request. */
static const char *probe(const struct probe_request *request, json_t *report)
{
    if (request->nccl) {
#ifdef WITH_NCCL
        return probe_nccl(request, report);
#else
        return "--nccl " LEFT_OUT("NCCL");
#endif
    }
    struct child child = {.work = probe_library,
                          .request = request,
                          .name = request->name,
                          .timeout = request->timeout,
                          .reports_output = true};
    child_run(&child, report);
    child_clear(&child);
    return NULL;
}

static enum answer run(int argc, char **argv)
{
    struct probe_request request = {.symbols = cli_alloc((size_t)argc, sizeof(char *)),
                                    .timeout = CHILD_TIMEOUT};
    bool json = false;
    const char *problem = parse(argc, argv, &request, &json);
    json_t *report = json_pack("{s:b, s:o, s:[]}", "ok", false, request.nccl ? "kind" : "name",
                               cli_json_text(request.name), "tried");
    if (!problem)
        problem = probe(&request, report);
    bool ok = json_is_true(json_object_get(report, "ok"));
    if (!problem && json)
        cli_json_print(json_incref(report));
    else if (!problem)
        probe_print(report);
    json_decref(report);
    if (problem)
        return cli_usage("probe", *problem ? problem : NULL);
    return ok ? ANSWER_YES : ANSWER_NO;
}

const struct command probe_command = {
    .name = "probe",
    .summary = "what would load, from where and with which symbol; or why not",
    .help = help,
    .run = run,
};
