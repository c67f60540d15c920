/* Libraries that were not written for us: two of Debian's builds of BLAS, with one soname. */
#include "tests/slots/fixture.h"

#include <sched.h>
#include <unistd.h>

enum {
    THREADS = 8,
    SWAPS = 40,
    LENGTH = 1000
};

struct blas {
    double (*ddot)(int n, const double *x, int x_step, const double *y, int y_step);
    char *(*openblas_config)(void);
};

static const char *const builds[] = {SYSTEM_LIBDIR "/blas/libblas.so.3",
                                     SYSTEM_LIBDIR "/openblas-serial/libblas.so.3"};
static struct plugreg_slot *slot;
static int stop, wrong, calls[2];

static void multiply(void *user, size_t number)
{
    (void)user;
    double x[LENGTH], y[LENGTH], factor = (double)number + 1;
    for (int i = 0; i < LENGTH; i++) {
        x[i] = i + 1;
        y[i] = factor;
    }
    while (!__atomic_load_n(&stop, __ATOMIC_RELAXED)) {
        struct plugreg_guard guard = plugreg_read_begin();
        const struct blas *blas = plugreg_slot_table(slot, guard);
        if (blas->ddot(LENGTH, x, 1, y, 1) != factor * LENGTH * (LENGTH + 1) / 2)
            __atomic_fetch_add(&wrong, 1, __ATOMIC_RELAXED);
        __atomic_fetch_add(&calls[blas->openblas_config != NULL], 1, __ATOMIC_RELAXED);
        plugreg_read_end(guard);
        sched_yield();
    }
}

static void two_blas_builds_swap_under_threads(void **state)
{
    (void)state;
    static const struct plugreg_symbol symbols[] = {
        PLUGREG_SYMBOL(struct blas, ddot, "cblas_ddot"),
        PLUGREG_OPTIONAL_SYMBOL(struct blas, openblas_config, "openblas_get_config"),
        PLUGREG_SYMBOLS_END,
    };
    slot = SLOT(.name = "blas", .symbols = symbols, .live = true);
    assert_loads(slot, builds[1]);
    struct threads *threads = threads_start(THREADS, multiply, NULL);
    for (int i = 0; i < SWAPS; i++) {
        int before = __atomic_load_n(&calls[i % 2], __ATOMIC_RELAXED);
        assert_loads(slot, builds[i % 2]);
        assert_eventually(__atomic_load_n(&calls[i % 2], __ATOMIC_RELAXED) > before + THREADS);
    }
    __atomic_store_n(&stop, 1, __ATOMIC_RELAXED);
    threads_join(threads);
    assert_int_equal(wrong, 0);
}

int main(void)
{
    if (access(builds[0], R_OK) || access(builds[1], R_OK)) {
        puts("skipped: Debian's libblas3 and libopenblas0-serial are not both installed");
        return EXIT_SKIPPED;
    }
    const struct CMUnitTest tests[] = {registry_test(two_blas_builds_swap_under_threads)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
