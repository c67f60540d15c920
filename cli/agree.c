#include "cli/cli.h"

#include <plugreg/agree.h>
#include <plugreg/mpi.h>
#include <plugreg/params.h>

#include <getopt.h>
#include <stdlib.h>

struct request {
    const char *library;
    const char **per_host;
    bool json;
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

static json_t *holding_json(const struct plugreg_holding *holding)
{
    json_t *ranges = json_array();
    for (size_t i = 0; i < holding->range_count; i++)
        json_array_append_new(
            ranges, json_pack("[i, i]", holding->ranges[i].first, holding->ranges[i].last));
    return json_pack("{s:o, s:b, s:i, s:o}", "value", cli_json_text(holding->text), "absent",
                     holding->absent, "count", holding->rank_count, "ranks", ranges);
}

static json_t *report_json(int ranks, const struct plugreg_report *report)
{
    json_t *differences = json_array();
    for (size_t i = 0; report && i < report->count; i++) {
        const struct plugreg_difference *difference = &report->differences[i];
        json_t *values = json_array();
        for (size_t j = 0; j < difference->holding_count; j++)
            json_array_append_new(values, holding_json(&difference->holdings[j]));
        json_array_append_new(differences,
                              json_pack("{s:o, s:o, s:o}", "kind", cli_json_text(difference->kind),
                                        "name", cli_json_text(difference->name), "values", values));
    }
    return json_pack("{s:b, s:i, s:o, s:b}", "ok", !report, "ranks", ranks, "differences",
                     differences, "incomplete", report && report->incomplete);
}

static void print_outcome(bool json, int ranks, const struct plugreg_report *report)
{
    cli_restore_output();
    if (json) {
        cli_json_print(report_json(ranks, report));
    } else if (report) {
        printf("%d ranks differ:\n", ranks);
        plugreg_report_print(report, stdout);
    } else if (ranks > 1) {
        printf("%d ranks agree\n", ranks);
    } else {
        puts("1 rank agrees; to compare several, start this under mpirun or srun");
    }
}

/* Every rank takes part, whatever became of its load. Only the first prints. */
static enum plugreg_status compare(const struct request *request, struct plugreg_mpi *mpi,
                                   struct plugreg *registry, enum plugreg_status loaded,
                                   const char *load_failure)
{
    struct plugreg_group *group = plugreg_mpi_group(mpi);
    struct plugreg_report *report = NULL;
    char *why = NULL;
    enum plugreg_status status = plugreg_group_vote(group, loaded, load_failure, &why);
    if (!status)
        status = plugreg_group_agree(group, registry, request->per_host, &report, &why);
    if (plugreg_mpi_rank(mpi) == 0 && status && !report) {
        cli_fail(request->json, status, why);
    } else {
        if (plugreg_mpi_rank(mpi) == 0)
            print_outcome(request->json, plugreg_mpi_size(mpi), report);
        free(why);
    }
    plugreg_report_free(report);
    /* A launcher ends the whole job as soon as one rank exits with a failure, so flush now. */
    cli_divert_output();
    plugreg_mpi_barrier(mpi, NULL);
    return status;
}

static enum answer agree(const struct request *request)
{
    struct plugreg *registry = NULL;
    struct plugreg_mpi *mpi;
    char *load_failure = NULL, *why = NULL;
    cli_divert_output();
    /* First, so that an MPI which the library links to is the one that is used. */
    enum plugreg_status loaded = load(request->library, &registry, &load_failure);
    enum plugreg_status status = plugreg_mpi_init(NULL, &mpi, &why);
    if (status) {
        cli_fail(request->json, status, why);
    } else {
        status = compare(request, mpi, registry, loaded, load_failure);
        plugreg_mpi_finalize(mpi, NULL);
    }
    free(load_failure);
    plugreg_destroy(registry);
    return status ? ANSWER_NO : ANSWER_YES;
}

static enum answer parse_and_agree(int argc, char **argv, struct request *request)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'}, {"per-host", required_argument, NULL, 'p'}, {0}};
    size_t count = 0;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'j')
            request->json = true;
        else if (option == 'p')
            request->per_host[count++] = optarg;
        else
            return cli_usage(argv[0], NULL);
    }
    if (optind != argc - 1)
        return cli_usage(argv[0], "name one library");
    request->library = argv[optind];
    return agree(request);
}

static enum answer run(int argc, char **argv)
{
    struct request request = {.per_host = calloc((size_t)argc, sizeof *request.per_host)};
    if (!request.per_host)
        return cli_fail(false, PLUGREG_NO_MEMORY, NULL);
    enum answer answer = parse_and_agree(argc, argv, &request);
    free(request.per_host);
    return answer;
}

const struct command agree_command = {
    .name = "agree",
    .summary = "tell whether all ranks have the same parameter values",
    .help =
        "usage: mpirun ... plugreg agree [--json] [--per-host NAME]... LIBRARY\n\n"
        "Loads LIBRARY on every rank, and compares its parameters and its build. Rank 0 prints\n"
        "each difference, with the values and the ranks that hold them.\n\n"
        "  --json           print JSON, with every value and every range of ranks\n"
        "  --per-host NAME  let this parameter differ; the name `library` lets the build differ\n\n"
        "PLUGREG_MPI_LIBRARY names the MPI; by default it is the one that fits the launcher.\n",
    .run = run,
};
