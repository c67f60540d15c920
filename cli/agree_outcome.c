/* The answer of plugreg agree. */
#include "cli/agree.h"

static json_t *holding_json(const struct plugreg_holding *holding)
{
    json_t *ranges = json_array();
    for (size_t i = 0; i < holding->range_count; i++)
        json_array_append_new(
            ranges, json_pack("[i, i]", holding->ranges[i].first, holding->ranges[i].last));
    return json_pack("{s:o, s:b, s:i, s:o}", "value", cli_json_text(holding->text), "absent",
                     holding->absent, "count", holding->rank_count, "ranks", ranges);
}

json_t *agree_outcome_json(int ranks, const struct plugreg_report *report)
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

void agree_outcome_print(bool json, int ranks, const struct plugreg_report *report)
{
    cli_restore_output();
    if (json) {
        cli_json_print(agree_outcome_json(ranks, report));
    } else if (report) {
        printf("%d ranks differ:\n", ranks);
        plugreg_report_print(report, stdout);
    } else if (ranks > 1) {
        printf("%d ranks agree\n", ranks);
    } else {
        puts("1 rank agrees; to compare several, start this under mpirun or srun");
    }
}

enum plugreg_status agree_require_all(const char *variable, long long started, int compared,
                                      const char *advice, char **why)
{
    if (started <= compared)
        return PLUGREG_OK;
    return plugreg_fail(
        why, PLUGREG_WRONG_LAUNCHER,
        "a launcher started %lld ranks, as %s says, and only %d could be compared; %s", started,
        variable, compared, advice);
}
