/* What each provider exports, as `net_provider`. */
#ifndef EXAMPLES_PROVIDERS_PROVIDER_H
#define EXAMPLES_PROVIDERS_PROVIDER_H

struct provider {
    int (*gigabits)(void); /* the speed of its device; 0 if this machine has none */
};

#endif
