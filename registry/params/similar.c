/* Compares names by their letters, and then by their words. */
#include "registry/params/similar.h"

#include "registry/params/numbers.h"

#define WORDS_MAX 16
#define LETTERS_ADDED_MAX 4
/* The distances of slips in whole words. They rank after those of one or two letters. */
enum {
    WORDS_SWAPPED = 3,
    WORD_RESIZED,
    WORD_DROPPED
};

/* Whether `edits` insertions, deletions, replacements and swaps make `a` into `b`, in any case. */
static bool is_within(const char *a, const char *b, unsigned edits)
{
    for (; *a && ascii_lower(*a) == ascii_lower(*b); a++)
        b++;
    if (!*a || !*b)
        return strnlen(*a ? a : b, edits + 1) <= edits;
    if (!edits--)
        return false;
    bool swapped = ascii_lower(a[0]) == ascii_lower(b[1]) && ascii_lower(a[1]) == ascii_lower(b[0]);
    return is_within(a + 1, b + 1, edits) || is_within(a + 1, b, edits) ||
           is_within(a, b + 1, edits) || (swapped && is_within(a + 2, b + 2, edits));
}

/* Short names differ by little on purpose: IB_SL and IB_TC. */
static unsigned edits_allowed(size_t length)
{
    return length >= 10 ? 2 : length >= 4;
}

struct word {
    const char *text;
    size_t length;
};

struct words {
    struct word at[WORDS_MAX];
    size_t count; /* 0 if there are too many */
};

static struct words split(const char *name)
{
    struct words words = {.count = 0};
    for (; *name && words.count < WORDS_MAX; name += *name == '_') {
        words.at[words.count++] = (struct word){name, strcspn(name, "_")};
        name += strcspn(name, "_");
    }
    words.count = *name ? 0 : words.count;
    return words;
}

static bool stands_at(struct word part, const char *text)
{
    for (size_t i = 0; i < part.length; i++)
        if (ascii_lower(part.text[i]) != ascii_lower(text[i]))
            return false;
    return true;
}

static bool is_same(struct word a, struct word b)
{
    return a.length == b.length && stands_at(a, b.text);
}

/* SYS for SUBSYS, or IF for IFNAME. */
static bool is_part(struct word part, struct word whole)
{
    return part.length >= 2 && part.length < whole.length &&
           (stands_at(part, whole.text) ||
            (part.length >= 3 && stands_at(part, whole.text + whole.length - part.length)));
}

/* SUBSYSTEM for SUBSYS. */
static bool is_spelt_out(struct word longer, struct word known)
{
    return known.length >= 4 && known.length < longer.length && stands_at(known, longer.text);
}

/* MIN for MAX is no slip: it makes another real name, which the set may just not declare. */
static bool are_opposites(struct word a, struct word b)
{
    static const struct word least = {"MIN", 3}, most = {"MAX", 3};
    return (is_same(a, least) && is_same(b, most)) || (is_same(a, most) && is_same(b, least));
}

static bool have_the_same_words(const struct words *a, const struct words *b)
{
    unsigned taken = 0;
    for (size_t i = 0; i < a->count; i++) {
        size_t match = 0;
        while (match < b->count && (taken >> match & 1 || !is_same(a->at[i], b->at[match])))
            match++;
        if (match == b->count)
            return false;
        taken |= 1U << match;
    }
    return true;
}

/* One word alone, such as TIMEOUT, is too likely to be another program's. */
static unsigned distance_by_words(const char *written_text, const char *known_text,
                                  unsigned by_letters)
{
    struct words written = split(written_text), known = split(known_text);
    size_t first = 0, last = 0;
    if (written.count < 2 || (known.count != written.count && known.count != written.count + 1))
        return by_letters;
    while (first < written.count && is_same(written.at[first], known.at[first]))
        first++;
    while (first + last < written.count &&
           is_same(written.at[written.count - 1 - last], known.at[known.count - 1 - last]))
        last++;
    bool one_differs = known.count == written.count && first + last + 1 == written.count;
    if (one_differs && are_opposites(written.at[first], known.at[first]))
        return NOT_SIMILAR;
    if (by_letters != NOT_SIMILAR)
        return by_letters;
    if (known.count != written.count)
        return first + last == written.count ? WORD_DROPPED : NOT_SIMILAR;
    if (one_differs)
        return is_part(written.at[first], known.at[first]) ||
                       is_spelt_out(written.at[first], known.at[first])
                   ? WORD_RESIZED
                   : NOT_SIMILAR;
    return have_the_same_words(&written, &known) ? WORDS_SWAPPED : NOT_SIMILAR;
}

unsigned name_distance(const char *written, size_t length, const struct name *known,
                       const char *prefix)
{
    const char *own = known->text + strlen(prefix), *theirs = ascii_skip(written, prefix);
    unsigned allowed = edits_allowed(strlen(own)), by_letters = NOT_SIMILAR;
    if (known->length <= length + allowed && length <= known->length + allowed)
        for (unsigned edits = 0; edits <= allowed && by_letters == NOT_SIMILAR; edits++)
            by_letters = is_within(written, known->text, edits) ? edits : NOT_SIMILAR;
    return theirs && length <= known->length + LETTERS_ADDED_MAX
               ? distance_by_words(theirs, own, by_letters)
               : by_letters;
}

/* A letter that is replaced or added does not count: RCCL_ and HCCL_ are no slips for NCCL_. */
const char *after_damaged_prefix(const char *written, const char *prefix)
{
    size_t same = 0;
    while (prefix[same] && ascii_lower(written[same]) == ascii_lower(prefix[same]))
        same++;
    const char *rest = written + same, *wanted = prefix + same, *after;
    if (!*wanted || !*rest || strlen(prefix) < 3)
        return NULL;
    if (same && rest[0] == rest[-1] && (after = ascii_skip(rest + 1, wanted)))
        return after;
    if (rest[0] == wanted[1] && rest[1] == wanted[0] && (after = ascii_skip(rest + 2, wanted + 2)))
        return after;
    return ascii_skip(rest, wanted + 1);
}
