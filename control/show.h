/* The answers to ps and show. They run no hook, and make no first read or first use. */
#ifndef CONTROL_SHOW_H
#define CONTROL_SHOW_H

#include "control/wire.h"

#include <plugreg/status.h>

void show_summary(struct message *reply);
enum plugreg_status show_all(struct message *reply, char **why);

#endif
