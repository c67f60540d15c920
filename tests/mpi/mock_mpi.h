/* What the mock tells a program that has loaded it. */
#ifndef TESTS_MPI_MOCK_MPI_H
#define TESTS_MPI_MOCK_MPI_H

enum mock_event {
    MOCK_INIT,
    MOCK_FINALIZE,
};

/* The program's, if it has one. MPI_Init_thread and MPI_Finalize call it first. */
void mock_event(enum mock_event event) __attribute__((weak));

#endif
