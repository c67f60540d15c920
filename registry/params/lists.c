/* The values of list parameters: parsing, printing, matching and copying. */
#include "registry/base/pack.h"
#include "registry/params/numbers.h"
#include "registry/params/values.h"

#include <plugreg/text.h>

#include <limits.h>
#include <stdlib.h>

#define MISPLACED "has a misplaced ^ or =; write them once, at the front, as in ^=a,b"

const struct plugreg_filter list_unset = {0};

static const char *parse_item(struct pool *pool, const char *text, struct plugreg_filter_item *item)
{
    if (*text == '^' || *text == '=')
        return MISPLACED;
    if (*text == '"' || *text == '\'')
        return "has quotes that no shell removed, as in Docker's --env-file; drop them";
    if (*text == ':')
        return "has an item with no name before its colon";
    *item = (struct plugreg_filter_item){text, text, PLUGREG_ANY_PORT};
    const char *colon = strchr(text, ':');
    char *name = colon ? pool_copy(pool, text) : NULL;
    if (!name)
        return NULL;
    name[colon - text] = '\0';
    item->name = name;
    if (colon[1] >= '0' && colon[1] <= '9') {
        unsigned long port = strtoul(colon + 1, NULL, 10);
        if (port > INT_MAX)
            return "has a port number that is too large";
        item->port = (int)port;
    }
    return NULL;
}

const char *list_parse(struct pool *pool, char *text, const struct plugreg_filter **result)
{
    size_t most = 1;
    for (const char *comma = text; (comma = strchr(comma, ',')); comma++)
        most++;
    struct plugreg_filter *filter = pool_alloc(pool, sizeof *filter);
    struct plugreg_filter_item *items = pool_alloc(pool, most * sizeof *items);
    *result = items ? filter : &list_unset;
    if (!items)
        return NULL;
    filter->items = items;
    filter->exclude = *text == '^';
    char *sign = text + filter->exclude + strspn(text + filter->exclude, BLANKS);
    filter->exact = *sign == '=';
    text = sign + filter->exact;
    size_t signs = 0;
    for (char *item; (item = text_next_signed(&text, &signs)) && !signs;) {
        if (strpbrk(item, "\r\n\v\f"))
            return "has a line break in an item; separate the items with commas";
        const char *refusal = parse_item(pool, item, &items[filter->count++]);
        if (refusal)
            return refusal;
    }
    if (signs)
        return MISPLACED;
    return !filter->count && (filter->exclude || filter->exact) ? "has no name after its ^ or ="
                                                                : NULL;
}

const char *list_print(struct pool *pool, const struct plugreg_filter *filter)
{
    if (filter == &list_unset)
        return NULL;
    size_t size = sizeof "^=";
    for (size_t i = 0; i < filter->count; i++)
        size += strlen(filter->items[i].text) + 1;
    char *text = pool_alloc(pool, size);
    if (!text)
        return NULL;
    char *end = stpcpy(stpcpy(text, filter->exclude ? "^" : ""), filter->exact ? "=" : "");
    for (size_t i = 0; i < filter->count; i++)
        end = stpcpy(stpcpy(end, i ? "," : ""), filter->items[i].text);
    return text;
}

static bool item_matches(const struct plugreg_filter_item *item, bool exact, const char *name,
                         int port)
{
    size_t length = strlen(item->name);
    return !strncmp(name, item->name, length) && !(exact && name[length]) &&
           (item->port == PLUGREG_ANY_PORT || port == PLUGREG_ANY_PORT || item->port == port);
}

bool plugreg_filter_match(const struct plugreg_filter *filter, const char *name, int port)
{
    for (size_t i = 0; i < filter->count; i++)
        if (item_matches(&filter->items[i], filter->exact, name, port))
            return !filter->exclude;
    return filter->exclude || !filter->count;
}

static void pack_list(struct packer *packer, void *record)
{
    struct plugreg_filter *filter = record;
    const struct plugreg_filter_item *items = pack_bytes(
        packer, filter->items, filter->count * sizeof *items, _Alignof(struct plugreg_filter_item));
    filter->items = items;
    for (size_t i = 0; i < filter->count; i++) {
        pack_text(packer, &items[i].text);
        pack_text(packer, &items[i].name);
    }
}

struct plugreg_filter *list_copy(const struct plugreg_filter *filter)
{
    struct plugreg_filter copy = *filter;
    return pack(&copy, sizeof copy, pack_list);
}
