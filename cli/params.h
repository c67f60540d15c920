/* The forms in which `plugreg params` prints a registry's parameters, to child_text(). */
#ifndef CLI_PARAMS_H
#define CLI_PARAMS_H

#include <plugreg/params.h>

/* With `all`, the hidden ones too. */
void params_print_table(const struct plugreg *registry, bool all);
void params_print_markdown(const struct plugreg *registry, bool all);
void params_print_settings(const struct plugreg *registry, bool all);

#endif
