/* The strings by which plugreg knows a release of libnccl or librccl. */
#include <stdlib.h>

__attribute__((visibility("default"))) const char stand_in_strings[] =
    "compiled with NCCL version %s\0"
#ifdef RCCL
    "RCCL version : " RELEASE "\0librccl-net-%s.so\0libnccl-tuner-%s.so\0RCCL_MSCCL_ENABLE\0"
#else
    "NCCL version " RELEASE "+cuda12.9\0"
#endif
    "NCCL_ALGO\0NCCL_BUFFSIZE\0NCCL_CROSS_NIC\0NCCL_DEBUG\0NCCL_IB_DISABLE\0NCCL_IB_HCA\0"
    "NCCL_IB_TIMEOUT\0NCCL_MAX_NCHANNELS\0NCCL_NET\0NCCL_NET_GDR_LEVEL\0NCCL_NET_PLUGIN\0"
    "NCCL_NVLS_ENABLE\0NCCL_PAT_ENABLE\0NCCL_PROTO\0NCCL_SHM_DISABLE\0NCCL_SOCKET_IFNAME\0"
    "NCCL_TUNER_PLUGIN\0ncclNetPlugin_v6\0ncclNetPlugin_v7\0ncclNetPlugin_v8\0ncclTunerPlugin_v3\0"
#if MINOR >= 23
    "NCCL_CONF_FILE\0NCCL_PROFILER_PLUGIN\0ncclProfiler_v4\0"
#endif
#if MINOR >= 29
    "NCCL_ENV_PLUGIN\0ncclEnvPlugin_v1\0ncclGinPlugin_v11\0"
#endif
#if MINOR >= 30
    "ncclNetPlugin_v12\0"
#endif
#if MINOR >= 32
    "NCCL_CFT_ENABLE\0ncclProfiler_v7\0"
#endif
#if MINOR >= 40
    "NCCL_NOVEL_SIZE\0NCCL_NOVEL_MODE\0"
#endif
    ;

/* It must only be read. */
__attribute__((constructor)) static void refuse_to_run(void)
{
    abort();
}
