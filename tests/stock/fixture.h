/* Runs the command on a stand-in for libnccl, with a folder of its own for each test. */
#ifndef TESTS_STOCK_FIXTURE_H
#define TESTS_STOCK_FIXTURE_H

#include "tests/support/support.h"

#define STOCK_TEST(name) cmocka_unit_test_setup(name, stock_setup)

int stock_setup(void **state);

/* The test's folder is HOME and the working directory. Its lib and lib2 are LD_LIBRARY_PATH. */
const char *in_folder(const char *file);
/* Copies the plugin or stand-in `stock_NAME` into the folder, and gives its path. */
const char *install(const char *name, const char *file);
/* Makes that release the --libnccl of what follows. With NULL there is no such option. */
void use_release(const char *release);

/* Runs `plugreg COMMAND --libnccl ... ARGUMENTS`, requires the status, and gives all it printed. */
const char *ask(int status, const char *environment, const char *command, const char *arguments);

#define assert_lacks(text, part) assert_null(strstr(text, part))

#endif
