/* Reports as one line of text for the caller to free; NULL if memory ran out. */
#ifndef ADAPTERS_MPI_RANKS_REPORT_H
#define ADAPTERS_MPI_RANKS_REPORT_H

#include "adapters/mpi/ranks/tally.h"

char *report_text(const struct plugreg_report *report);

/* "rank 3: message; ranks 4-7: message". It drops the holdings without a text from the block. */
char *report_messages(struct tally messages);

#endif
