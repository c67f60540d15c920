/* Inline readers compile these offsets into every host, where the ABI dump cannot see them. */
#include <plugreg/plugreg.h>

#define AT_WORD(type, member, word) \
    _Static_assert(offsetof(struct type, member) == (word) * sizeof(void *), #type "." #member)

AT_WORD(plugreg_slot_head_, table, 0);
AT_WORD(plugreg_slot_head_, plugin, 1);
AT_WORD(plugreg_plugin_head_, table, 0);
AT_WORD(plugreg_plugin_head_, context, 1);
AT_WORD(plugreg_plugin_head_, pins, 2);
