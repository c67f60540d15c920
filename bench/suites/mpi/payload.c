/* A plugin of 1 MiB, for the collective swaps. */

const char payload[1 << 20] = {1};
