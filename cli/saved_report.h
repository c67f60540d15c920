/* What check --json writes and agree --reports reads. */
#ifndef CLI_SAVED_REPORT_H
#define CLI_SAVED_REPORT_H

/* It rises when the keys that agree reads change their meaning: "compared" and "launch". */
#define REPORT_FORMAT 1

/* The number in a launcher's variable, or -1. */
long long launch_number(const char *variable);

struct launch {
    const char *variable; /* that gives the size; NULL with no launcher */
    long long size, rank; /* or -1 */
};

/* What the innermost launcher says. */
struct launch launch_find(void);

#endif
