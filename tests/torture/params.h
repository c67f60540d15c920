/* The torture program's parameters. */
#ifndef TESTS_TORTURE_PARAMS_H
#define TESTS_TORTURE_PARAMS_H

#include "tests/torture/torture.h"

#include <plugreg/params.h>

#define FIXED_VALUE 42
#define SCOPED_VALUE 43
#define NUMBER_MAX 1000000

PLUGREG_PARAMS(host, "TORTURE_HOST_");
PLUGREG_PARAM_UINT(host, updated, "UPDATED", 0, "Rises with each update.", PLUGREG_LIVE);
PLUGREG_PARAM_UINT(host, filed, "FILED", 0, "Rises with each settings file.", PLUGREG_LIVE);
PLUGREG_PARAM_INT(host, fixed, "FIXED", FIXED_VALUE, "Only a scope changes it.");

/* These change together, and all spell the same number. */
PLUGREG_PARAM_INT(host, number, "NUMBER", 0, "N.", PLUGREG_RANGE(0, NUMBER_MAX), PLUGREG_LIVE);
PLUGREG_PARAM_DOUBLE(host, real, "REAL", 0, "N.", PLUGREG_LIVE);
PLUGREG_PARAM_LIVE_STRING(host, text, "TEXT", "n0,n0", "nN,nN.");
PLUGREG_PARAM_LIVE_LIST(host, list, "LIST", "n0,n0", "nN,nN.");

extern struct model updated_model, filed_model;

/* Reads everything through a scope whose FIXED is SCOPED_VALUE. */
void scope_check(const struct plugreg_scope *scope);
enum plugreg_status scope_create(struct plugreg_scope **scope);

#endif
