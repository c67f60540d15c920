/* Built as C99 with GNU extensions, and as C++14. */
#include <plugreg/agree.h>
#include <plugreg/mpi.h>
#include <plugreg/nccl.h>
#include <plugreg/opencl.h>
#include <plugreg/plugreg.h>

PLUGREG_PARAMS(old, "OLD_");
PLUGREG_PARAM_INT(old, depth, "DEPTH", 4, "Queue depth.", PLUGREG_RANGE(1, 8), PLUGREG_LIVE);
PLUGREG_PARAM_LIVE_STRING(old, route, "ROUTE", "via", "The route.");
