/* A library that declares some of NCCL's variables, and so writes settings files for it. */
#include <plugreg/params.h>

PLUGREG_PARAMS(nccl, "NCCL_", PLUGREG_NCCL_ORDER);
PLUGREG_PARAM_SIZE(nccl, buffer, "BUFFSIZE", -2, "Bytes.", PLUGREG_CHOICE("auto", -2));
PLUGREG_PARAM_BOOL(nccl, no_shm, "SHM_DISABLE", false, "No shared memory.");
PLUGREG_PARAM_BOOL_OR_AUTO(nccl, nvls, "NVLS_ENABLE", PLUGREG_OFF, "NVLS.",
                           PLUGREG_CHOICE("2", PLUGREG_AUTO));
PLUGREG_PARAM_BOOL_OR_AUTO(nccl, pat, "PAT_ENABLE", PLUGREG_OFF, "PAT, which takes no 2.");
PLUGREG_PARAM_ENUM(nccl, cross, "CROSS_NIC", 2, "Rails.", PLUGREG_CHOICE("never", 0),
                   PLUGREG_CHOICE("always", 1), PLUGREG_CHOICE("prefer", 2));
PLUGREG_PARAM_ENUM(nccl, debug, "DEBUG", 0, "The log.", PLUGREG_CHOICE("WARN", 2),
                   PLUGREG_CHOICE("INFO", 3));
PLUGREG_PARAM_INT(nccl, timeout, "IB_TIMEOUT", 20, "An exponent.");
PLUGREG_PARAM_STRING(nccl, algorithms, "ALGO", NULL, "Algorithms.");
PLUGREG_PARAM_STRING(nccl, network, "NET", NULL, "The network.");
