/* A set with one of everything, and a fixture that gives each test a new one. */
#ifndef TESTS_PARAMS_SAMPLE_H
#define TESTS_PARAMS_SAMPLE_H

#include "tests/support/support.h"

#include <plugreg/plugreg.h>

enum protocol {
    SENDRECV,
    RDMA
};

PLUGREG_PARAMS(t, "T_", PLUGREG_USER_FILE(".t.conf"), PLUGREG_IGNORE("*_THEIRS"));
PLUGREG_PARAM_INT(t, count, "READ_COUNT", 4, "Live.", PLUGREG_RANGE(1, 1024), PLUGREG_LIVE);
PLUGREG_PARAM_INT(t, number, "NUMBER", -1, "Any int.", PLUGREG_LIVE);
PLUGREG_PARAM_UINT(t, key, "KEY_SIZE", 2, "Fixed.");
PLUGREG_PARAM_SIZE(t, buffer, "BUFFSIZE", 128 * 1024, "Fixed.", PLUGREG_ALIAS("BUFFER_BYTES"),
                   PLUGREG_DEPRECATED_ALIAS("OLD_BUFFER"));
PLUGREG_PARAM_BOOL(t, ipv6, "IPV6", false, "Fixed.",
                   PLUGREG_DEPRECATED("it is found out by itself"));
PLUGREG_PARAM_BOOL_OR_AUTO(t, early, "EARLY", PLUGREG_AUTO, "Fixed.");
PLUGREG_PARAM_DOUBLE(t, share, "SHARE", 0.5, "Live.", PLUGREG_LIVE, PLUGREG_RANGE(0, 1));
PLUGREG_PARAM_DURATION(t, timeout, "TIMEOUT", 1000000, "Fixed.", PLUGREG_HIDDEN);
PLUGREG_PARAM_ENUM(t, protocol, "PROTOCOL", -1, "Unset.", PLUGREG_CHOICE("SENDRECV", SENDRECV),
                   PLUGREG_CHOICE("RDMA", RDMA));
PLUGREG_PARAM_STRING(t, topo, "TOPO_FILE", NULL, "Fixed.");
PLUGREG_PARAM_LIVE_STRING(t, label, "LABEL", "none", "Live.");
PLUGREG_PARAM_LIST(t, hca, "HCA", NULL, "Fixed.", PLUGREG_PER_HOST);
PLUGREG_PARAM_LIVE_LIST(t, skip, "SKIP", "lo,docker0", "Live.");
PLUGREG_PARAM_INT(t, least, "MIN_POSTED", 64, "Live.", PLUGREG_LIVE);
PLUGREG_PARAM_INT(t, most, "MAX_POSTED", 128, "Live.", PLUGREG_LIVE);
PLUGREG_PARAMS_ORDERED(t, least, most);
PLUGREG_PARAM_REMOVED(t, bounce, "BOUNCE", "use T_MAX_POSTED");

PLUGREG_BEGIN_DECLS

/* Logs to log_take, as does the process. Nothing is attached to it. */
extern struct plugreg *registry;

int sample_set_up(void **state);
int sample_tear_down(void **state);
#define SAMPLE_TEST(test) cmocka_unit_test_setup_teardown(test, sample_set_up, sample_tear_down)

/* Does to a set what unloading its library and loading it again would. */
void renew(struct plugreg_params *set);

void attach(void);
void put(const char *name, const char *text);
/* Writes the file that T_CONF_FILE names, and returns its path. */
const char *conf(const char *text);

/* Of an attached parameter. They live until the program ends. */
const char *text_of(const char *name);
const char *where_of(const char *name);

PLUGREG_END_DECLS

#endif
