/* A codec that answers with the sum of its parameters. Build 2 has a name and a set more. */
#include <plugreg/plugreg.h>

const int codec_id = ID;

PLUGREG_PARAMS(tuned, "TUNED_");
PLUGREG_PARAM_INT(tuned, depth, "DEPTH", 0, "");

#if ID == 2
PLUGREG_PARAM_INT(tuned, width, "WIDTH", 0, "");
PLUGREG_PARAMS(extra, "EXTRA_", PLUGREG_USER_FILE(".extra.conf"), PLUGREG_IGNORE("[A-C]_*"));
PLUGREG_PARAM_INT(extra, at_home, "AT_HOME", 0, "");
PLUGREG_PARAM_INT(extra, named, "NAMED", 0, "");
#endif

int codec_encode(int value)
{
#if ID == 2
    value += (int)(tuned_width() + extra_at_home() + extra_named());
#endif
    return value + ID + (int)tuned_depth();
}
