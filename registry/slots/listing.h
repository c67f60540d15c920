/* What control/ shares with plugreg_list_print. */
#ifndef REGISTRY_SLOTS_LISTING_H
#define REGISTRY_SLOTS_LISTING_H

#include <plugreg/listing.h>

/* "serving", and so on. */
const char *listing_state_name(enum plugreg_state state);

#endif
