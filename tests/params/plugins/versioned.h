/* A plugin with parameters, from one C file and one C++ file. It is built in several ways. */
#ifndef TESTS_PARAMS_PLUGINS_VERSIONED_H
#define TESTS_PARAMS_PLUGINS_VERSIONED_H

#include <plugreg/plugreg.h>

PLUGREG_PARAMS(v, "T_V_");
PLUGREG_PARAM_INT(v, depth, "DEPTH", VERSION, "Live", PLUGREG_LIVE,
                  PLUGREG_RANGE(0, 100 / VERSION));
PLUGREG_PARAM_STRING(v, name, "NAME", "a|b", "Fixed; *not* <b>markup</b>\nT_V_DEPTH=77");
PLUGREG_PARAM_SIZE(v, unread, "UNREAD", 1024, "No code reads it.");

PLUGREG_BEGIN_DECLS
PLUGREG_API int64_t versioned_depth(void);
PLUGREG_API int64_t versioned_depth_in_cxx(void);
PLUGREG_API const char *versioned_name(void);
PLUGREG_END_DECLS

#endif
