#include "adapters/mpi/ranks/verdict.h"

#include "adapters/mpi/ranks/compare.h"
#include "adapters/mpi/ranks/report.h"

#include <stdlib.h>

/* Change it with anything that ranks send or hash. It also tells another byte order. */
#define PROTOCOL 0x706c0002u
#define NO_DETAILS "this rank has no memory for the details"

static const struct {
    const char *call, *outcome;
} motions[] = {
    [MOTION_VOTE] = {"plugreg_group_vote", ""},
    [MOTION_AGREE] = {"plugreg_group_agree", ""},
    [MOTION_SWAP] = {"plugreg_group_swap", "no rank swapped: "},
    [MOTION_UPDATE] = {"plugreg_group_update", "no rank updated: "},
    [MOTION_COMMITTED] = {"a commit", "all ranks prepared, but these did not commit: "},
    [MOTION_BROADCAST] = {"plugreg_group_broadcast_swap", "no rank swapped: "},
};

struct ballot {
    uint32_t protocol;
    uint16_t motion, status;
    uint64_t fingerprint;
};

struct result {
    size_t first_foreign; /* a rank, or the number of ranks */
    enum plugreg_status first_failure;
    bool out_of_step, different;
};

static struct result count_ballots(const struct plugreg_group *group, struct ballot mine)
{
    const struct ballot *ballots = group->all;
    struct result result = {0};
    size_t rank = 0;
    for (; rank < group->ranks && ballots[rank].protocol == PROTOCOL; rank++) {
        result.out_of_step |= ballots[rank].motion != mine.motion;
        result.different |= ballots[rank].fingerprint != mine.fingerprint;
        if (!result.first_failure)
            result.first_failure = ballots[rank].status;
    }
    result.first_foreign = rank;
    return result;
}

/* Fails with `verdict`, and with every rank's `message`. */
static enum plugreg_status fail_together(struct plugreg_group *group, enum plugreg_status verdict,
                                         const char *opening, const char *message, char **why)
{
    struct tally messages;
    enum plugreg_status status = tally_take(group, message, false, &messages, why);
    if (status)
        return status;
    char *text = why ? report_messages(messages) : NULL;
    status = plugreg_fail(why, verdict, "%s%s", opening, text ? text : NO_DETAILS);
    free(text);
    free(messages.holdings);
    return status;
}

static enum plugreg_status disagree(struct plugreg_group *group, const char *opening,
                                    const struct facts *facts, struct plugreg_report **report,
                                    char **why)
{
    struct plugreg_report *found;
    enum plugreg_status status = compare_facts(group, facts, &found, why);
    if (status)
        return status;
    char *text = why ? report_text(found) : NULL;
    status = plugreg_fail(why, PLUGREG_DISAGREE, "%sthe ranks differ: %s", opening,
                          text ? text : NO_DETAILS);
    free(text);
    if (report)
        *report = found;
    else
        plugreg_report_free(found);
    return status;
}

/* *is_same counts only after PLUGREG_OK. */
static enum plugreg_status poll_ranks(struct plugreg_group *group, enum motion motion,
                                      enum plugreg_status own, const char *message,
                                      uint64_t fingerprint, bool *is_same, char **why)
{
    if (!group)
        return plugreg_fail(why, PLUGREG_INVALID, "%s needs a group", motions[motion].call);
    struct ballot mine = {PROTOCOL, (uint16_t)motion, (uint16_t)own, fingerprint};
    enum plugreg_status status = group_gather(group, &mine, sizeof mine, why);
    if (status)
        return status;
    struct result result = count_ballots(group, mine);
    *is_same = !result.different;
    if (result.first_foreign < group->ranks)
        return plugreg_fail(why, PLUGREG_COMMUNICATION,
                            "what came from rank %zu is not a vote of plugreg " PLUGREG_VERSION
                            "; check the allgather, and that rank's version and byte order",
                            result.first_foreign);
    if (result.out_of_step)
        return fail_together(group, PLUGREG_INVALID,
                             "the ranks are in different calls: ", motions[motion].call, why);
    if (!own)
        message = NULL;
    else if (!message)
        message = plugreg_status_text(own);
    if (result.first_failure)
        return fail_together(group,
                             motion == MOTION_COMMITTED ? PLUGREG_DIVERGED : result.first_failure,
                             motions[motion].outcome, message, why);
    return PLUGREG_OK;
}

enum plugreg_status verdict_poll(struct plugreg_group *group, enum motion motion,
                                 const struct facts *facts, uint64_t fingerprint, bool *is_same,
                                 char **why)
{
    return poll_ranks(group, motion, facts->status, facts->why, fingerprint, is_same, why);
}

enum plugreg_status verdict_reach(struct plugreg_group *group, enum motion motion,
                                  struct facts *facts, struct plugreg_report **report, char **why)
{
    facts_seal(facts);
    bool is_same = false;
    enum plugreg_status status = verdict_poll(
        group, motion, facts, facts_fingerprint(facts, 0, facts->count), &is_same, why);
    if (!status && !is_same)
        status = disagree(group, motions[motion].outcome, facts, report, why);
    facts_free(facts);
    return status;
}

enum plugreg_status plugreg_group_vote(struct plugreg_group *group, enum plugreg_status status,
                                       const char *message, char **why)
{
    return poll_ranks(group, MOTION_VOTE, status, message, 0, &(bool){false}, why);
}
