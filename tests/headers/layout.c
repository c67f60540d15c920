/* Inline readers compile these offsets into every host, where the ABI dump cannot see them. */
#include <plugreg/agree.h>
#include <plugreg/mpi.h>
#include <plugreg/nccl.h>
#include <plugreg/plugreg.h>

#define AT_WORD(type, member, word) \
    _Static_assert(offsetof(struct type, member) == (word) * sizeof(void *), #type "." #member)

/* C++ takes designators only in the order of the members, and specs are written in this one. */
AT_WORD(plugreg_slot_spec, symbols, 2);
AT_WORD(plugreg_slot_spec, versions, 3);
AT_WORD(plugreg_slot_spec, table_size, 4);

AT_WORD(plugreg_slot_head_, table, 0);
AT_WORD(plugreg_slot_head_, plugin, 1);
AT_WORD(plugreg_plugin_head_, table, 0);
AT_WORD(plugreg_plugin_head_, context, 1);
AT_WORD(plugreg_plugin_head_, pins, 2);
_Static_assert(offsetof(struct plugreg_pins_, place) == 4, "plugreg_pins_.place");
AT_WORD(plugreg_pins_, shared, 1);
AT_WORD(plugreg_shard_, unpins, 1);
AT_WORD(plugreg_places_, reader, 0);
AT_WORD(plugreg_places_, grace, 1);
_Static_assert(sizeof plugreg_places_ == 2 * sizeof(void *), "a program has a copy of this size");
AT_WORD(plugreg_vendors_head_, view, 0);
AT_WORD(plugreg_vendors_head_, serial, 1);
AT_WORD(plugreg_vendor, pins_, 6);
AT_WORD(plugreg_mpi_head_, barrier, 0);
AT_WORD(plugreg_mpi_head_, broadcast, 1);
AT_WORD(plugreg_mpi_head_, allgather, 2);
AT_WORD(plugreg_mpi_head_, duplicate, 3);
AT_WORD(plugreg_mpi_head_, byte, 4);
AT_WORD(plugreg_mpi_head_, in_place, 5);
AT_WORD(plugreg_param, word_, 0);
AT_WORD(plugreg_param, index_, 1);

/*
 * A sized struct grows only past its end, and callers' padding holds garbage. So when one grows,
 * its first new member is asserted here to start at the size that stands here, and the size is
 * raised.
 */
#define HAS_WORDS(type, words) \
    _Static_assert(sizeof(struct type) == (words) * sizeof(void *), #type)

HAS_WORDS(plugreg_options, 4);
AT_WORD(plugreg_slot_spec, published, 14);
HAS_WORDS(plugreg_slot_spec, 16);
HAS_WORDS(plugreg_vendors_spec, 13);
HAS_WORDS(plugreg_sources, 5);
HAS_WORDS(plugreg_nccl_options, 7);
HAS_WORDS(plugreg_nccl_kind, 23);
HAS_WORDS(plugreg_mpi_options, 7);
AT_WORD(plugreg_group_spec, broadcast, 4);
HAS_WORDS(plugreg_group_spec, 5);

/* Hosts allocate these, and give no size. */
HAS_WORDS(plugreg_logger, 3);
HAS_WORDS(plugreg_library_info, 3);
HAS_WORDS(plugreg_nccl_hold, 6);
