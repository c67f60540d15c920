int plain_value = 1;
const char *const ncclTunerPlugin_v3[] = {"plain"};
