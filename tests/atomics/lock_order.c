/*
 * A holder of the writer lock may wait for the loader, in pthread_create. So nothing may take that
 * lock while dl_iterate_phdr holds the loader's list. The linker's --wrap shows us both calls.
 */
#include "registry/loading/library.h"
#include "tests/support/support.h"

#include <link.h>
#include <pthread.h>

static _Thread_local unsigned walks, open_walks, locks_in_walks;

/* NOLINTBEGIN(bugprone-reserved-identifier) */
typedef int visitor(struct dl_phdr_info *object, size_t size, void *user);
int __real_dl_iterate_phdr(visitor *visit, void *user);
int __wrap_dl_iterate_phdr(visitor *visit, void *user);
int __real_pthread_mutex_lock(pthread_mutex_t *mutex);
int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex);

int __wrap_dl_iterate_phdr(visitor *visit, void *user)
{
    walks++;
    open_walks++;
    int result = __real_dl_iterate_phdr(visit, user);
    open_walks--;
    return result;
}

int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex)
{
    locks_in_walks += open_walks;
    return __real_pthread_mutex_lock(mutex);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void the_lock_is_not_taken_during_a_walk_of_the_loaders_list(void **state)
{
    (void)state;
    struct plugreg_library *library;
    assert_ok(plugreg_library_open(PLUGIN("codec-wrapper"), 0, &library, &last_why));
    plugreg_library_close(library);
    library_forget_unmapped();
    assert_true(walks > 0);
    assert_int_equal(locks_in_walks, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lock_is_not_taken_during_a_walk_of_the_loaders_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
