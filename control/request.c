#include "control/request.h"

#include "registry/base/failure.h"

#include <stdlib.h>

static const struct {
    const char *name;
    size_t fewest, most; /* arguments */
} verbs[] = {
    [VERB_PS] = {"ps", 0, 0},           [VERB_SHOW] = {"show", 0, 0},
    [VERB_SET] = {"set", 2, SIZE_MAX},  [VERB_SWAP] = {"swap", 2, 2},
    [VERB_EMPTY] = {"empty", 1, 1},     [VERB_ROLLBACK] = {"rollback", 0, 1},
    [VERB_CONFIRM] = {"confirm", 0, 0}, [VERB_COMMIT] = {"commit", 0, 0},
    [VERB_DISCARD] = {"discard", 0, 0}, [VERB_WAIT] = {"wait", 0, 0},
};

static enum plugreg_status parse_assignments(const struct message *message, const char *word,
                                             size_t count, struct request *request, char **why)
{
    struct plugreg_assignment *assignments = calloc(count, sizeof *assignments);
    if (!assignments)
        return fail_no_memory(why);
    for (size_t i = 0; i < count; i++) {
        assignments[i].name = word = message_next_word(message, word);
        assignments[i].text = word = message_next_word(message, word);
        enum plugreg_status status = check_name("parameter", assignments[i].name, why);
        if (status) {
            free(assignments);
            return status;
        }
    }
    request->assignments = assignments;
    request->count = count;
    return PLUGREG_OK;
}

enum plugreg_status request_parse(const struct message *message, struct request *request,
                                  char **why)
{
    *request = (struct request){0};
    if (!message->header.size || message->words[message->header.size - 1])
        return plugreg_fail(why, PLUGREG_INVALID, "a request must end with a NUL");
    const char *name = message->words;
    size_t verb = 0, count = 0;
    while (strcmp(name, verbs[verb].name) != 0)
        if (++verb == sizeof verbs / sizeof *verbs)
            return plugreg_fail(why, PLUGREG_INVALID,
                                "plugreg " PLUGREG_VERSION " knows no request \"%.64s\"", name);
    for (const char *word = name; (word = message_next_word(message, word));)
        count++;
    if (count < verbs[verb].fewest || count > verbs[verb].most || (verb == VERB_SET && count % 2))
        return plugreg_fail(why, PLUGREG_INVALID, "%s cannot take %zu arguments", name, count);
    request->verb = (enum verb)verb;
    if (verb == VERB_SET)
        return parse_assignments(message, name, count / 2, request, why);
    if (!count)
        return PLUGREG_OK;
    request->name = message_next_word(message, name);
    request->plugin = message_next_word(message, request->name);
    return check_name("slot", request->name, why);
}
