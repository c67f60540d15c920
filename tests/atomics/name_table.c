#include "atomics/name_table.h"
#include "registry/process/grace.h"
#include "tests/support/support.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    NAMES = 20000,
    LENGTH_MAX = 160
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
            assert_null(name_table_find(&table, other, length));
            /* A short name's comparison, which a differing hash would hide. */
            assert_true(length > NAME_SHORT_MAX ||
                        !name_has_words(&names[length], name_make(other, length).words, length));
            other[i] = 'a';
        }
    }
    name_table_clear(&table, grace_free_locked);
    writer_unlock();
}

/* The table's copy changes after it was hashed, so the hashes agree and only the bytes differ. */
static void every_byte_of_a_long_name_is_compared(void **state)
{
    (void)state;
    char stored[LENGTH_MAX], wanted[LENGTH_MAX];
    memset(stored, 'a', sizeof stored);
    memset(wanted, 'a', sizeof wanted);
    writer_lock();
    for (size_t length = NAME_SHORT_MAX + 1; length <= LENGTH_MAX; length++) {
        struct name_table table = {0};
        struct name name = name_make(stored, length);
        assert_true(name_table_reserve(&table, 1, NULL));
        name_table_add(&table, &name);
        for (size_t i = 0; i < length; i++) {
            stored[i] = 'b';
            assert_null(name_table_find(&table, wanted, length));
            stored[i] = 'a';
        }
        assert_ptr_equal(name_table_find(&table, wanted, length), &name);
        name_table_clear(&table, grace_free_locked);
    }
    writer_unlock();
}

static void no_search_reads_outside_a_name(void **state)
{
    (void)state;
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(pages + page, page, PROT_READ | PROT_WRITE), 0);
    char *start = memset(pages + page, 'a', page);
    for (size_t length = 0; length <= LENGTH_MAX; length++) {
        struct name_table table = {0};
        struct name name = name_make(start + page - length, length);
        assert_true(name_table_reserve(&table, 1, NULL));
        name_table_add(&table, &name);
        assert_ptr_equal(name_table_find(&table, name.text, length), &name);
        assert_ptr_equal(name_table_find(&table, start, length), &name);
        free(table.cells);
    }
    munmap(pages, 3 * page);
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
    assert_true(table.cells->mask < (size_t)8 * NAMES);
    name_table_clear(&table, grace_free_locked);
    writer_unlock();
}

static size_t count_neighbours(const struct name_table *table)
{
    size_t neighbours = 0;
    for (size_t i = 0; i <= table->cells->mask; i++)
        neighbours += name_at(table->cells, i) && name_at(table->cells, i + 1);
    return neighbours;
}

/* At random, one cell in eight is taken, and so is the neighbour of one name in eight. */
static void names_that_differ_only_in_numbers_are_spread_evenly(void **state)
{
    (void)state;
    enum {
        SIDE = 64,
        TRIED = SIDE * SIDE
    };
    static char texts[TRIED][LENGTH_MAX];
    static struct name names[TRIED];
    size_t most = 0;
    for (int length = 4; length < LENGTH_MAX; length += 1 + length / 32) {
        for (int second = 2; second + 2 <= length; second += 1 + length / 32) {
            struct name_table table = {0};
            assert_true(name_table_reserve(&table, TRIED, NULL));
            for (int i = 0; i < TRIED; i++) {
                char *text = memset(texts[i], '_', (size_t)length);
                text[0] = (char)('0' + i % 8), text[1] = (char)('0' + i / 8 % 8);
                text[second] = (char)('0' + i / 64 % 8), text[second + 1] = (char)('0' + i / 512);
                names[i] = name_make(text, (size_t)length);
                name_table_add(&table, &names[i]);
            }
            most = count_neighbours(&table) > most ? count_neighbours(&table) : most;
            free(table.cells);
        }
    }
    assert_in_range(most, 0, TRIED / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_that_differ_in_any_one_byte_are_told_apart),
        cmocka_unit_test(every_byte_of_a_long_name_is_compared),
        cmocka_unit_test(names_that_differ_only_in_numbers_are_spread_evenly),
        cmocka_unit_test(no_search_reads_outside_a_name),
        cmocka_unit_test(random_changes_agree_with_a_plain_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
