/* Terms come from a ring, so a hook that runs too late finds its term still marked as over. */
#include "tests/torture/torture.h"

static struct term terms[4 * THREADS_MAX];

struct term *term_begin(void)
{
    static uint64_t next;
    struct term *term;
    do
        term = &terms[ADD(next, 1) % COUNT(terms)];
    while (!model_claim(&term->model));
    POKE(term->is_over, false);
    POKE(term->unfinished, 0);
    return term;
}

void term_check(const struct term *term, const char *hook, const char *ending)
{
    REQUIRE(!PEEK(term->is_over), "%s runs after %s has succeeded", hook, ending);
}

bool term_end(struct term *term, enum plugreg_status status, uint64_t allowed)
{
    REQUIRE(!status || allowed >> status & 1, "a teardown gave %s", plugreg_status_name(status));
    if (term) {
        POKE(term->is_over, !status);
        model_release(&term->model);
    }
    return !status;
}
