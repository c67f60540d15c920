/*
 * What differs between releases. RCCL numbers its releases as the NCCL that it follows. Kinds,
 * versions, prefixes and variables are not here, since each library's file has its own.
 */
#include "cli/stock.h"

#include <limits.h>

#define V STOCK_RELEASE
#define FIRST 0
#define NEVER INT_MAX

/* The first release that has a trait, and the first after it that does not. */
static const struct {
    int from, until;
} traits[] = {
    /* NCCL_NET_PLUGIN=x means libnccl-net-x.so and nothing else. */
    [STOCK_NET_IS_ONLY_A_SUFFIX] = {FIRST, V(2, 21, 5)},
    /* A tuner has no default name, no short name, and is not taken from the net library. */
    [STOCK_TUNER_IS_ONLY_A_FILE] = {FIRST, V(2, 21, 5)},
    /* NCCL_PROFILER_PLUGIN=x does not try libnccl-profiler-x.so. */
    [STOCK_PROFILER_HAS_NO_SUFFIX] = {FIRST, V(2, 26, 2)},
    [STOCK_TUNER_BINDS_LAZILY] = {FIRST, V(2, 26, 2)},
    /* So the net library gives a tuner even if it has no net table that the release accepts. */
    [STOCK_TUNER_OPENS_NET_ITSELF] = {FIRST, V(2, 26, 2)},
    [STOCK_HAS_STATIC_PLUGIN] = {V(2, 22, 3), NEVER},
    /* A plugin's name has at most 254 bytes. */
    [STOCK_LIMITS_NAMES] = {V(2, 26, 2), NEVER},
    /* A name like libx.so is tried as it is, and any other, a path too, only as a suffix. */
    [STOCK_TRIES_ONE_FORM] = {V(2, 27, 3), V(2, 27, 5)},
    [STOCK_HAS_LISTS] = {V(2, 27, 3), NEVER},
    /* A net library still lends after a later one of the list has failed to open. */
    [STOCK_REMEMBERS_LENDER] = {V(2, 27, 6), NEVER},
    /* Before, `none` is the name of a plugin like any other. */
    [STOCK_HAS_NONE] = {V(2, 28, 3), NEVER},
    [STOCK_PROFILER_BORROWS] = {V(2, 28, 3), NEVER},
    [STOCK_WANTS_RUNNING_INTERFACES] = {V(2, 28, 3), NEVER},
    /* Before, ~/.nccl.conf is in the home of the password database, whatever $HOME says. */
    [STOCK_READS_HOME_VARIABLE] = {V(2, 30, 3), NEVER},
    [STOCK_STRIPS_CARRIAGE_RETURN] = {V(2, 30, 3), NEVER},
    [STOCK_FLAGS_TAKE_WORDS] = {V(2, 30, 7), NEVER},
    /* A number that does not start with a digit gives the default, and not 0. */
    [STOCK_IGNORES_NON_NUMBERS] = {V(2, 32, 3), NEVER},
    /* These may take words that later ones do not, such as the algorithm CollNet. */
    [STOCK_IS_OLDER_THAN_OUR_WORDS] = {FIRST, V(2, 18, 0)},
    [STOCK_IS_NEWER_THAN_WE_KNOW] = {V(2, 33, 0), NEVER},
};

bool stock_does(const struct stock *stock, enum stock_trait trait)
{
    return stock->release >= traits[trait].from && stock->release < traits[trait].until;
}
