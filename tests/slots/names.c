/* Slots by name. */
#include "tests/slots/fixture.h"

enum {
    MANY = 100000
};

static void a_name_is_taken_until_its_slot_is_removed(void **state)
{
    (void)state;
    assert_null(plugreg_slot_find(registry, "codec"));
    struct plugreg_slot *slot = SLOT(0), *second;
    assert_ptr_equal(plugreg_slot_find(registry, "codec"), slot);
    assert_ptr_equal(plugreg_slot_find_n(registry, "codecs", 5), slot);
    assert_null(plugreg_slot_find(registry, "Codec"));
    assert_null(plugreg_slot_find(registry, NULL));
    assert_string_equal(plugreg_slot_name(slot), "codec");
    assert_contains(listing(), "empty    codec");
    struct plugreg_slot_spec spec = codec_spec((struct plugreg_slot_spec){0});
    assert_fails(plugreg_slot_create(registry, &spec, &second, &last_why), PLUGREG_EXISTS, "codec");

    assert_loads(slot, PLUGIN("codec-one"));
    plugreg_slot_remove(slot);
    plugreg_slot_remove(slot);
    assert_null(plugreg_slot_find(registry, "codec"));
    assert_int_equal(serving(slot), 0);
    assert_fails(plugreg_slot_load(slot, PLUGIN("codec-one"), &last_why), PLUGREG_INVALID,
                 "removed");
    assert_ptr_equal(SLOT(0), slot);
}

static void names_have_a_stated_limit(void **state)
{
    (void)state;
    const char *longest = format_text("%0*d", PLUGREG_NAME_MAX, 1);
    struct plugreg_slot *slot = SLOT(.name = longest);
    assert_ptr_equal(plugreg_slot_find(registry, longest), slot);
    struct plugreg_slot_spec spec =
        codec_spec((struct plugreg_slot_spec){.name = format_text("%s1", longest)});
    assert_fails(plugreg_slot_create(registry, &spec, &slot, &last_why), PLUGREG_LIMIT, "4096");
}

struct growth {
    int made, misses;
};

static void find_what_was_made(void *user, size_t number)
{
    struct growth *growth = user;
    unsigned seed = (unsigned)number;
    for (int made; (made = __atomic_load_n(&growth->made, __ATOMIC_ACQUIRE)) < MANY;) {
        char name[32];
        snprintf(name, sizeof name, "slot %d", made ? rand_r(&seed) % made : -1);
        const struct plugreg_slot *slot = plugreg_slot_find(registry, name);
        if (made && (!slot || strcmp(plugreg_slot_name(slot), name) != 0))
            __atomic_fetch_add(&growth->misses, 1, __ATOMIC_RELAXED);
    }
}

static void lookups_never_miss_while_the_table_grows(void **state)
{
    (void)state;
    struct growth growth = {0};
    struct threads *threads = threads_start(2, find_what_was_made, &growth);
    for (int i = 0; i < MANY; i++) {
        char name[32];
        snprintf(name, sizeof name, "slot %d", i);
        SLOT(.name = name);
        __atomic_store_n(&growth.made, i + 1, __ATOMIC_RELEASE);
    }
    threads_join(threads);
    assert_int_equal(growth.misses, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        registry_test(a_name_is_taken_until_its_slot_is_removed),
        registry_test(names_have_a_stated_limit),
        registry_test(lookups_never_miss_while_the_table_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
