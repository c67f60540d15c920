/* plugreg vendors: its options, and the trials that find a library which ends the process. */
#include "cli/vendors.h"

#include "registry/base/array.h"

#include <stdlib.h>

/* Half of the other subcommands', since a driver that hangs is waited for twice. */
#define TIMEOUT (CHILD_TIMEOUT / 2.0)

/* The caller releases the report. */
static json_t *run_pass(struct survey *survey, enum pass pass)
{
    json_t *report = json_object();
    survey->pass = pass;
    survey->child.name =
        pass == PASS_TRY ? survey->suspects[survey->on_trial].library : "the OpenCL drivers";
    child_run(&survey->child, report);
    return report;
}

/* A filter cannot quote a comma or a blank, so a ? stands for those, and for a glob's signs. */
static char *make_rule(const char *library)
{
    char *rule;
    if (asprintf(&rule, "=%s", library) < 0)
        return NULL;
    for (char *at = rule; (at = strpbrk(at, ", \t\n\v\f\r'*[\\"));)
        *at = '?';
    return rule;
}

/* If it finds too few, the last pass fails as the first did, and that is the answer. */
static void find_suspects(struct survey *survey)
{
    json_decref(run_pass(survey, PASS_NAME));
    survey->names = survey->child.text;
    survey->child.text = NULL;
    for (size_t at = 0; at < survey->child.text_size; at += strlen(survey->names + at) + 1) {
        struct suspect suspect = {.is_layer = survey->names[at] == MARK_LAYER,
                                  .library = survey->names + at + 1};
        if (survey_find(survey, suspect.is_layer, suspect.library))
            continue;
        struct suspect *all = array_with_room(survey->suspects, survey->count, sizeof *all);
        if (!all)
            return;
        survey->suspects = all;
        if ((suspect.rule = make_rule(suspect.library)))
            all[survey->count++] = suspect;
    }
}

static void blame(struct suspect *suspect, const json_t *report)
{
    char *reason = NULL;
    plugreg_why_append(&reason,
                       "%s; programs that use OpenCL will meet the same: repair or remove it, or "
                       "set %s='^%s'",
                       json_string_value(json_object_get(report, "error")), suspect_filter(suspect),
                       suspect->rule);
    suspect->accident = json_pack("{s:O, s:o}", "status", json_object_get(report, "status"),
                                  "reason", cli_json_text(reason));
    json_object_set(suspect->accident, "signal", json_object_get(report, "signal"));
    free(reason);
}

/*
 * Each is tried beside those that passed, since two drivers may fail only together. It has the
 * whole timeout on top of what those took. True if any failed.
 */
static bool hold_trials(struct survey *survey)
{
    double timeout = survey->child.timeout;
    bool any_failed = false;
    for (survey->on_trial = 0; survey->on_trial < survey->count; survey->on_trial++) {
        json_t *report = run_pass(survey, PASS_TRY);
        any_failed |= survey->child.had_accident;
        if (survey->child.had_accident)
            blame(&survey->suspects[survey->on_trial], report);
        else
            survey->child.timeout = timeout + (unsigned)(survey->child.seconds + 0.5);
        json_decref(report);
    }
    return any_failed;
}

/* Takes the report of a listing that had an accident, and returns a new one. */
static json_t *list_again(struct survey *survey, json_t *first)
{
    find_suspects(survey);
    bool explained = hold_trials(survey);
    json_t *report = run_pass(survey, PASS_LIST);
    if (!explained && !survey->child.had_accident) {
        char *note = NULL;
        plugreg_why_append(&note, "a first attempt failed, but no later one: %s",
                           json_string_value(json_object_get(first, "error")));
        cli_set_text(report, "note", note);
        if (note)
            cli_complain(note);
        free(note);
    }
    json_decref(first);
    return report;
}

static void survey_clear(struct survey *survey)
{
    for (size_t i = 0; i < survey->count; i++) {
        free(survey->suspects[i].rule);
        json_decref(survey->suspects[i].accident);
    }
    free(survey->suspects);
    free(survey->names);
    child_clear(&survey->child);
}

static enum answer run(int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'}, {"timeout", required_argument, NULL, 't'}, {0}};
    struct survey survey = {
        .child = {.work = vendors_in_child, .request = &survey, .timeout = TIMEOUT}};
    bool json = false;
    for (int option; (option = cli_next_option(argc, argv, options, false)) != -1;) {
        if (option == 'j')
            json = true;
        else if (option != 't')
            return cli_usage("vendors", NULL);
        else if (!child_parse_timeout(optarg, &survey.child.timeout))
            return cli_usage("vendors", CHILD_TIMEOUT_USAGE);
    }
    if (optind < argc)
        return cli_usage("vendors", "it takes no arguments; OCL_ICD_VENDORS selects a folder");

    json_t *report = run_pass(&survey, PASS_LIST);
    if (survey.child.had_accident)
        report = list_again(&survey, report);
    enum answer answer = child_print(&survey.child, report, json);
    json_decref(report);
    survey_clear(&survey);
    return answer;
}

const struct command vendors_command = {
    .name = "vendors",
    .summary = "the OpenCL vendors found, and those refused with the reason",
    .help = "usage: plugreg vendors [--json] [--timeout S]\n"
            "\n"
            "Loads the OpenCL drivers as a program would through plugreg's libOpenCL.so.1, in a\n"
            "child process. Shows each platform and layer in order, and each refused file with\n"
            "the reason. A library that crashes, exits or hangs is shown as refused.\n"
            "The answer is yes if there is a platform.\n"
            "\n"
            "  --json                   print one JSON document\n"
            "  --timeout S              give up on a library after S seconds (default 15)\n"
            "\n"
            "  OCL_ICD_VENDORS          a folder, an .icd file or a library to use instead\n"
            "  OCL_ICD_FILENAMES        libraries to list first, separated by colons\n"
            "  PLUGREG_OPENCL_VENDORS   only these (pocl,mesa), or all but these (^mesa)\n"
            "  OCL_ICD_ENABLE_TRACE=1   name each library before it is loaded\n",
    .run = run,
};
