#include <plugreg/plugreg.hpp>

#include <stdexcept>
#include <type_traits>

#include "tests/support/support.h"

namespace
{

struct codec {
    int (*encode)(int);
};

static_assert(std::is_convertible_v<const plugregxx::guard &, plugreg_guard>);
static_assert(!std::is_convertible_v<plugregxx::guard, plugreg_guard>);
static_assert(!std::is_move_constructible_v<plugregxx::guard>);
static_assert(sizeof(plugregxx::pin<codec>) == sizeof(void *));

plugreg *registry;
plugreg_slot *slot;

int make_slot(void **)
{
    const plugreg_symbol symbols[] = {PLUGREG_SYMBOL(codec, encode, "codec_encode"),
                                      PLUGREG_SYMBOLS_END};
    plugreg_slot_spec spec{};
    spec.size = sizeof spec;
    spec.name = "codec";
    spec.symbols = symbols;
    spec.table_size = sizeof(codec);
    spec.live = true;
    return plugreg_create(nullptr, &registry, nullptr) ||
           plugreg_slot_create(registry, &spec, &slot, nullptr);
}

int destroy_registry(void **)
{
    plugreg_destroy(registry);
    return 0;
}

void a_guard_ends_its_section_when_an_exception_passes(void **)
{
    assert_ok(plugreg_slot_load(slot, PLUGIN("codec-one"), &last_why));
    try {
        plugregxx::guard guard;
        assert_ok(plugreg_slot_load(slot, PLUGIN("codec-two"), &last_why));
        guard.refresh();
        assert_int_equal(guard.table<codec>(slot)->encode(0), 2);
        assert_ptr_equal(plugreg_slot_table(slot, guard), guard.table<codec>(slot));
        assert_fails(plugreg_drain(registry, 0, &last_why), PLUGREG_WOULD_DEADLOCK, "");
        throw std::runtime_error("leaving");
    } catch (const std::runtime_error &) {
        assert_ok(plugreg_drain(registry, 30000, &last_why));
    }
}

void pins_are_counted_through_copies_and_moves(void **)
{
    assert_false(static_cast<bool>(plugregxx::pin<codec>(slot)));
    assert_ok(plugreg_slot_load(slot, PLUGIN("codec-one"), &last_why));
    {
        plugregxx::pin<codec> first(slot), assigned;
        plugregxx::pin<codec> copied = first, moved = std::move(first);
        assigned = copied;
        assert_ok(plugreg_slot_load(slot, PLUGIN("codec-two"), &last_why));
        assert_fails(plugreg_drain(registry, 0, &last_why), PLUGREG_TIMEOUT, "(3 pins)");
        copied = plugregxx::pin<codec>(slot);
        assert_fails(plugreg_drain(registry, 0, &last_why), PLUGREG_TIMEOUT, "(2 pins)");
        assert_int_equal(moved->encode(0), 1);
        assert_int_equal((*copied).encode(0), 2);
        assert_null(assigned.context());
        assert_string_equal(plugreg_plugin_path(assigned.get()), PLUGIN("codec-one"));
    }
    assert_ok(plugreg_slot_close(slot, 30000, &last_why));
    assert_ok(plugreg_drain(registry, 30000, &last_why));
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_guard_ends_its_section_when_an_exception_passes,
                                        make_slot, destroy_registry),
        cmocka_unit_test_setup_teardown(pins_are_counted_through_copies_and_moves, make_slot,
                                        destroy_registry),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
