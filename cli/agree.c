/* plugreg agree: its options, and the comparison among the ranks of an MPI launcher. */
#include "cli/agree.h"

#include "cli/child.h"
#include "cli/saved_report.h"
#ifdef WITH_NCCL
#include "cli/check.h"
#endif

#include <plugreg/mpi.h>
#include <plugreg/params.h>

#include <stdlib.h>

#define WITHOUT_MPI                                                                                \
    "start this with mpirun or srun, or save `plugreg check --json` on each rank and compare the " \
    "files with `plugreg agree --reports`"

struct request {
    const char *library; /* whose parameters are compared; or */
    const char *libnccl;
    const char **per_host;
    bool json;
};

/* What this rank brings. */
struct rank {
    enum plugreg_status status;
    char *failure;
    struct plugreg *registry; /* with the library; or */
    char *facts;              /* the "compared" of a check */
};

/* In a slot, so that its build is compared too. */
static enum plugreg_status load(const char *library, struct plugreg **registry, char **why)
{
    static const struct plugreg_symbol no_symbols[] = {PLUGREG_SYMBOLS_END};
    const struct plugreg_slot_spec spec = {
        .size = sizeof spec,
        .name = "library",
        .symbols = no_symbols,
        .table_size = sizeof(void *),
        .library_flags = PLUGREG_LIBRARY_LAZY | PLUGREG_LIBRARY_RESIDENT,
        .quiet = true,
    };
    struct plugreg_slot *slot;
    enum plugreg_status status = plugreg_create(NULL, registry, why);
    if (!status)
        status = plugreg_slot_create(*registry, &spec, &slot, why);
    if (!status)
        status = plugreg_slot_load(slot, library, why);
    struct plugreg_plugin *plugin = status ? NULL : plugreg_slot_pin(slot);
    if (plugin)
        status = plugreg_params_attach_library(*registry, plugreg_plugin_library(plugin), why);
    plugreg_plugin_unpin(plugin);
    /* A refused setting has been logged, and leaves a value to compare. */
    return status == PLUGREG_BAD_VALUE ? PLUGREG_OK : status;
}

static enum plugreg_status inspect(const char *libnccl, char **facts, char **why)
{
#ifdef WITH_NCCL
    struct check check = {.libnccl = libnccl, .timeout = CHILD_TIMEOUT};
    enum plugreg_status status = PLUGREG_OK;
    if (check_begin(&check)) {
        check_all(&check);
        *facts = cli_keep(
            json_dumps(json_object_get(check.report, "compared"), JSON_COMPACT | JSON_SORT_KEYS));
    } else {
        status = plugreg_fail(why, PLUGREG_UNREADABLE, "%s", cli_text_at(check.report, "error"));
    }
    check_end(&check);
    return status;
#else
    *facts = NULL;
    return plugreg_fail(why, PLUGREG_INVALID, "%s cannot be read without the NCCL adapter",
                        libnccl);
#endif
}

/*
 * The first rank whose facts are still unknown sends them, and those that have the same say so. So
 * it takes a round for each distinct set of facts, and not for each rank. `all` keeps them alive.
 */
static enum plugreg_status gather(struct plugreg_mpi *mpi, char *mine, json_t **facts, json_t *all,
                                  char **why)
{
    int ranks = plugreg_mpi_size(mpi);
    bool *same = cli_alloc((size_t)ranks, sizeof *same);
    for (int sender = 0; sender < ranks; sender++) {
        if (facts[sender])
            continue;
        uint64_t size = strlen(mine) + 1;
        enum plugreg_status status = plugreg_mpi_broadcast(mpi, &size, sizeof size, sender, why);
        if (status)
            return status;
        char *text = sender == plugreg_mpi_rank(mpi) ? mine : cli_alloc(size, 1);
        if ((status = plugreg_mpi_broadcast(mpi, text, size, sender, why)) ||
            (status = plugreg_mpi_allgather(mpi, &(bool){!strcmp(text, mine)}, same, 1, why)))
            return status;
        json_t *parsed = json_loads(text, 0, NULL);
        if (json_array_append_new(all, parsed))
            return PLUGREG_NO_MEMORY;
        for (int rank = sender; rank < ranks; rank++)
            facts[rank] = same[rank] ? parsed : facts[rank];
    }
    return PLUGREG_OK;
}

/* Every rank takes part, whatever became of its load. Only the first prints. */
static enum plugreg_status compare(const struct request *request, struct plugreg_mpi *mpi,
                                   struct rank *own)
{
    struct plugreg_group *group = plugreg_mpi_group(mpi);
    int ranks = plugreg_mpi_size(mpi);
    /* torchrun and its like start no MPI job, so each rank is a world of its own. */
    struct launch launch = launch_find();
    if (!own->status && launch.variable)
        own->status =
            agree_require_all(launch.variable, launch.size, ranks, WITHOUT_MPI, &own->failure);
    struct plugreg_report *of_library = NULL;
    json_t **facts = cli_alloc((size_t)ranks, sizeof *facts), *all = json_array();
    char *why = NULL;
    enum plugreg_status status = plugreg_group_vote(group, own->status, own->failure, &why);
    if (!status)
        status = own->facts ? gather(mpi, own->facts, facts, all, &why)
                            : plugreg_group_agree(group, own->registry, request->per_host,
                                                  &of_library, &why);
    const struct plugreg_report *report =
        !status && own->facts ? agree_tally(facts, ranks, request->per_host) : of_library;
    if (plugreg_mpi_rank(mpi) == 0 && status && !report) {
        cli_fail(request->json, status, why);
    } else {
        if (plugreg_mpi_rank(mpi) == 0)
            agree_outcome_print(request->json, ranks, report);
        free(why);
    }
    status = report ? PLUGREG_DISAGREE : status;
    plugreg_report_free(of_library);
    json_decref(all);
    /* A launcher ends the whole job as soon as one rank exits with a failure, so flush now. */
    cli_divert_output();
    plugreg_mpi_barrier(mpi, NULL);
    return status;
}

static enum answer agree(const struct request *request)
{
    struct rank own = {0};
    struct plugreg_mpi *mpi;
    char *why = NULL;
    cli_divert_output();
    /* First, so that an MPI which the library links to is the one that is used, and none forks. */
    own.status = request->library ? load(request->library, &own.registry, &own.failure)
                                  : inspect(request->libnccl, &own.facts, &own.failure);
    enum plugreg_status status = plugreg_mpi_init(NULL, &mpi, &why);
    if (status) {
        if (request->libnccl)
            plugreg_why_append(&why, "; without MPI, use --reports");
        cli_fail(request->json, status, why);
    } else {
        status = compare(request, mpi, &own);
        plugreg_mpi_finalize(mpi, NULL);
    }
    free(own.failure);
    plugreg_destroy(own.registry);
    return status ? ANSWER_NO : ANSWER_YES;
}

static enum answer run(int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'},
        {"per-host", required_argument, NULL, 'p'},
        {"libnccl", required_argument, NULL, 'l'},
        {"reports", no_argument, NULL, 'r'},
        {0},
    };
    struct request request = {.per_host = cli_alloc((size_t)argc, sizeof *request.per_host)};
    bool has_reports = false;
    size_t count = 0;
    for (int option; (option = cli_next_option(argc, argv, options, false)) != -1;) {
        if (option == 'j')
            request.json = true;
        else if (option == 'p')
            request.per_host[count++] = optarg;
        else if (option == 'l')
            request.libnccl = optarg;
        else if (option == 'r')
            has_reports = true;
        else
            return cli_usage("agree", NULL);
    }
    int names = argc - optind;
    if (has_reports && !request.libnccl && names)
        return agree_reports(argv + optind, names, request.per_host, request.json);
    if (has_reports || names != !request.libnccl)
        return cli_usage("agree", "give one library, or --libnccl PATH, or --reports FILE...");
#ifndef WITH_NCCL
    if (request.libnccl)
        return cli_usage("agree", "--libnccl " LEFT_OUT("NCCL"));
#endif
    request.library = argv[optind];
    return agree(&request);
}

const struct command agree_command = {
    .name = "agree",
    .summary = "tell whether all ranks have the same builds and settings",
    .help =
        "usage: mpirun ... plugreg agree [OPTIONS] LIBRARY\n"
        "       mpirun ... plugreg agree [OPTIONS] --libnccl PATH\n"
        "       plugreg agree [OPTIONS] --reports FILE...\n\n"
        "Loads LIBRARY on every rank, and compares its parameters and its build. Rank 0 prints\n"
        "each difference, with the values and the ranks that hold them.\n\n"
        "  --libnccl PATH   compare a stock libnccl's or librccl's build, plugins and settings\n"
        "  --reports        compare the same in files from plugreg check --json, with no MPI\n"
        "  --per-host NAME  let this parameter, or this kind of plugin, differ; the name\n"
        "                   `library` lets the build differ\n"
        "  --json           print JSON, with every value and every range of ranks\n\n"
        "PLUGREG_MPI_LIBRARY names the MPI; by default it is the one that fits the launcher.\n"
        "The exit status is 1 if the ranks differ, or if a launcher started more than were\n"
        "compared.\n",
    .run = run,
};
