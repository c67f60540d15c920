/* Inline readers compile these offsets into every host, where the ABI dump cannot see them. */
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
