#include "atomics/name_table.h"
#include "registry/process/grace.h"
#include "tests/support/support.h"

enum {
    NAMES = 20000,
    LENGTH_MAX = 80
};

static void names_that_differ_in_any_one_byte_are_told_apart(void **state)
{
    (void)state;
    char text[LENGTH_MAX], other[LENGTH_MAX];
    memset(text, 'a', sizeof text);
    static struct name names[LENGTH_MAX + 1];
    struct name_table table = {0};
    assert_null(name_table_find(&table, "a", 1));
    writer_lock();
    assert_true(name_table_reserve(&table, COUNT(names), grace_free_locked));
    for (size_t length = 0; length <= LENGTH_MAX; length++) {
        names[length] = name_make(text, length);
        name_table_add(&table, &names[length]);
    }
    for (size_t length = 0; length <= LENGTH_MAX; length++) {
        memset(other, 'a', sizeof other);
        assert_ptr_equal(name_table_find(&table, other, length), &names[length]);
        for (size_t i = 0; i < length; i++) {
            other[i] = 'b';
            struct name changed = name_make(other, length);
            assert_false(name_equal(&changed, &names[length]));
            other[i] = 'a';
        }
    }
    name_table_clear(&table, grace_free_locked);
    writer_unlock();
}

static void random_changes_agree_with_a_plain_array(void **state)
{
    (void)state;
    static struct name names[NAMES][2];
    static const struct name *expected[NAMES];
    for (size_t i = 0; i < NAMES; i++) {
        const char *text =
            format_text("%.*s%zu", (int)(i % 40), "a-long-prefix-that-many-of-the-names-share", i);
        names[i][0] = names[i][1] = name_make(text, strlen(text));
    }
    struct name_table table = {0};
    unsigned seed = 1;
    writer_lock();
    for (int step = 0; step < 20 * NAMES; step++) {
        size_t i = (size_t)rand_r(&seed) % NAMES;
        assert_ptr_equal(name_table_find(&table, names[i][0].text, names[i][0].length),
                         expected[i]);
        if (!expected[i]) {
            assert_true(name_table_reserve(&table, 1, grace_free_locked));
            name_table_add(&table, &names[i][0]);
            expected[i] = &names[i][0];
        } else if (expected[i] == &names[i][0] && rand_r(&seed) % 2) {
            name_table_replace(&table, expected[i], &names[i][1]);
            expected[i] = &names[i][1];
        } else {
            name_table_remove(&table, expected[i]);
            expected[i] = NULL;
        }
    }
    assert_true(table.buckets->mask < NAMES);
    name_table_clear(&table, grace_free_locked);
    writer_unlock();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_that_differ_in_any_one_byte_are_told_apart),
        cmocka_unit_test(random_changes_agree_with_a_plain_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
