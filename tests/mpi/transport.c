/* A plugin with parameters. Version 2 has one more. */
#include <plugreg/params.h>

PLUGREG_PARAMS(net, "NET_");
PLUGREG_PARAM_INT(net, channels, "CHANNELS", 4, "Channels.", PLUGREG_RANGE(1, 64), PLUGREG_LIVE);
PLUGREG_PARAM_SIZE(net, buffer, "BUFFER", 4096, "A buffer.", PLUGREG_LIVE);
PLUGREG_PARAM_INT(net, protocol, "PROTOCOL", 1, "Fixed.");
PLUGREG_PARAM_LIVE_STRING(net, topology, "TOPOLOGY", NULL, "A file.");
PLUGREG_PARAM_INT(net, device, "DEVICE", 0, "A device.", PLUGREG_PER_HOST, PLUGREG_LIVE);
#if VERSION == 2
PLUGREG_PARAM_BOOL(net, novelty, "NOVELTY", true, "New.");
#endif

int transport_version(void)
{
    return VERSION;
}

int64_t transport_channels(void)
{
    return net_channels();
}

int64_t transport_protocol(void)
{
    return net_protocol();
}
