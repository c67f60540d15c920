/* The forms in which `plugreg params` prints a registry's parameters, to child_text(). */
#ifndef CLI_PARAMS_H
#define CLI_PARAMS_H

#include <plugreg/params.h>

/* With `all`, the hidden ones too. */
void params_print_table(const struct plugreg *registry, bool all);
void params_print_markdown(const struct plugreg *registry, bool all);
void params_print_settings(const struct plugreg *registry, bool all);

/* One line of the last, after `mark`, which is "#" or "". */
void params_print_for_nccl(const struct plugreg_param_info *info, const char *mark);

#endif
