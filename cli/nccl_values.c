/* From what people write to what NCCL reads. */
#include "cli/cli.h"
#include "cli/nccl_variables.h"

#include <plugreg/adapter.h>
#include <plugreg/params.h>

#include <inttypes.h>
#include <stdlib.h>

#define BLANKS " \t\r\n"

/* NCCL's names say what they hold. A size takes units, and neither takes true or false. */
static const char sizes[] = "*SIZE *_BYTES *_BYTE_LIMIT *_THRESHOLD *BUF *_STRIDE *SOCKET_INLINE";
static const char amounts[] =
    "*CHANNELS* *RINGS *THREAD *THREADS *CTAS *TIMEOUT* *_CNT *_INDEX "
    "*SEC *_MS *_TC *_SL *_LEVEL *_PEERS *_PER_CONNECTION *_DEPTH *_ID *UUID";
static const char switches[] = "*_ENABLE *_DISABLE *_ENABLE_*";

static const char collectives[] = "Broadcast Reduce AllGather ReduceScatter AllReduce";

bool nccl_is_name(const char *text)
{
    return *text && !text[strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
                                       "0123456789_")];
}

bool nccl_has_prefix(const char *name)
{
    return nccl_matches("[NR]CCL_*", name);
}

static struct nccl_value refuse(const char *refusal)
{
    return (struct nccl_value){.refusal = refusal};
}

static char *trim(char *text, const char *ends)
{
    text += strspn(text, BLANKS);
    for (size_t length = strlen(text); length && strchr(ends, text[length - 1]);)
        text[--length] = '\0';
    return text;
}

/* Docker's --env-file and many job templates leave the quotes in. */
static char *unquote(char *text)
{
    size_t length = strlen(text);
    if (length < 2 || !strchr("\"'", *text) || text[length - 1] != *text)
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

static bool parses(enum plugreg_param_type type, const char *text, int64_t *number)
{
    union plugreg_value value;
    if (plugreg_value_parse(type, NULL, text, &value, NULL))
        return false;
    *number = value.integer;
    return type != PLUGREG_TYPE_SIZE || value.natural <= INT64_MAX;
}

static struct nccl_value read_number(const char *name, int automatic, char *text)
{
    char *comment = strstr(text, " #");
    if (comment)
        *comment = '\0';
    text = trim(text, BLANKS ";");
    if (!*text)
        return (struct nccl_value){.plain = "", .is_number = true};
    /* Below 8, octal is the same as decimal. */
    if (nccl_matches("0[0-7] 00[0-7]", text))
        text += strlen(text) - 1;
    bool is_size = nccl_matches(sizes, name), is_switch = !is_size && !nccl_matches(amounts, name);
    int64_t number = automatic;
    if ((automatic && plugreg_text_alike(text, "auto")) ||
        parses(PLUGREG_TYPE_INT, text, &number) ||
        (is_size && parses(PLUGREG_TYPE_SIZE, text, &number)) ||
        (is_switch && !strchr("0123456789+-", *text) && parses(PLUGREG_TYPE_BOOL, text, &number)))
        return (struct nccl_value){.plain = cli_format("%" PRId64, number), .is_number = true};
    return (struct nccl_value){
        .refusal = nccl_matches("0[0-9]*", text)
                       ? "has a leading zero, which means octal to NCCL; write it without"
                   : is_size ? "is not a number of bytes"
                             : "is not a whole number that fits an int64_t",
        .is_number = true};
}

static struct nccl_value read_devices(const char *text)
{
    union plugreg_value value;
    char *why = NULL;
    enum plugreg_status status = plugreg_value_parse(PLUGREG_TYPE_LIST, NULL, text, &value, &why);
    if (status)
        return refuse(cli_format("is not a list of devices: %s", cli_reason(status, why)));
    const struct plugreg_filter *list = cli_keep((void *)value.list);
    char *plain = cli_alloc(strlen(text) + 1, 1);
    if (!strpbrk(text, BLANKS))
        return (struct nccl_value){.plain = text};
    char *end = stpcpy(stpcpy(plain, list->exclude ? "^" : ""), list->exact ? "=" : "");
    for (size_t i = 0; i < list->count; i++)
        end = stpcpy(stpcpy(end, i ? "," : ""), list->items[i].text);
    return (struct nccl_value){.plain = plain};
}

/* The word as the table spells it, or NULL. */
static const char *find_word(const char *words, const char *text)
{
    char word[NCCL_WORD_MAX];
    while (nccl_next_word(&words, word))
        if (plugreg_text_alike(word, text))
            return cli_format("%s", word);
    return NULL;
}

static struct nccl_value read_words(const char *words, const char *text)
{
    char *plain = cli_alloc(strlen(text) + 1, 1), *end = plain;
    for (char before = '\0'; *text; before = text[-1]) {
        size_t length = strcspn(text, ",;:^");
        const char *word = trim(cli_format("%.*s", (int)length, text), BLANKS);
        const char *choices = text[length] == ':' ? collectives : words;
        if (*word && !find_word(choices, word))
            return refuse(cli_format("has '%s', which is none of %s", word, choices));
        if (text[length] == '^' && (*word || before == ',' || before == '^'))
            return refuse("has a misplaced ^; one at the start of a list leaves out all of it");
        if (before == ';' && text[length] != ':' && (*word || text[length] == '^'))
            return refuse("has a list after ; that names no collective; join words with commas");
        end = stpcpy(end, word);
        text += length;
        if (*text)
            *end++ = *text++;
    }
    return (struct nccl_value){.plain = plain};
}

static struct nccl_value read_word(const struct nccl_variable *variable, const char *text)
{
    bool is_level = variable->type == NCCL_LEVEL;
    if (!*text || (is_level && !text[strspn(text, "0123456789")]))
        return (struct nccl_value){.plain = text};
    const char *word = find_word(variable->words, text);
    if (!word)
        return refuse(cli_format("is none of %s", variable->words));
    return (struct nccl_value){.plain = is_level ? word : text};
}

/* A name that is newer than our table is a number only if both it and its value look like one. */
static struct nccl_value guess(const char *name, const char *text)
{
    struct nccl_value value = {0};
    if (nccl_matches(sizes, name) || nccl_matches(switches, name))
        value = read_number(name, 0, cli_format("%s", text));
    return value.plain ? value : (struct nccl_value){.plain = text};
}

struct nccl_value nccl_value_of(const char *name, const char *text)
{
    static const struct nccl_variable untyped = {0};
    const struct nccl_variable *found = nccl_variable_find(name),
                               *variable = found ? found : &untyped;
    char *bare = unquote(trim(cli_format("%s", text), BLANKS));
    if (!strcmp(bare, PLUGREG_USE_DEFAULT))
        return refuse("is plugreg's word for the default; for NCCL, leave the variable unset");
    switch (variable->type) {
    case NCCL_UNTYPED:
        return guess(name, bare);
    case NCCL_NUMBER:
    case NCCL_FLAG:
        return read_number(name, variable->automatic, bare);
    case NCCL_DEVICES:
        return read_devices(bare);
    case NCCL_WORD:
    case NCCL_LEVEL:
        return read_word(variable, bare);
    case NCCL_WORDS:
        return read_words(variable->words, bare);
    case NCCL_FORMAT:
        return (struct nccl_value){.plain = text};
    case NCCL_TEXT:
        break;
    }
    return (struct nccl_value){.plain = bare};
}
