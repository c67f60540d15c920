/* Every kind of read that a host can make. */
#ifndef TESTS_READS_EVERY_READ_H
#define TESTS_READS_EVERY_READ_H

struct named_function {
    const char *name;
    void (*run)(void);
};

/* Each list ends with a NULL name. A read aborts if it gives the wrong answer. */
extern const struct named_function every_read[];
/* Each of these writes to one kind of shared state, as a shared counter there would. */
extern const struct named_function shared_writes[];

/* Makes what they read, makes each first read, and then replaces all that can be replaced. */
void every_read_prepare(void);

#endif
