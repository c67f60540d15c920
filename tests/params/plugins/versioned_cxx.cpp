#include "tests/params/plugins/versioned.h"

namespace transport
{
enum class mode {
    plain,
    fancy
};
PLUGREG_PARAM_ENUM(v, mode, "MODE", mode::plain, "In a namespace of one file.",
                   PLUGREG_CHOICE("plain", mode::plain), PLUGREG_CHOICE("fancy", mode::fancy));
} // namespace transport

PLUGREG_PARAMS(second, "T_SECOND_");
PLUGREG_PARAM_DOUBLE(second, gain, "GAIN", 1, "In a second set.");

int64_t versioned_depth_in_cxx(void)
{
    return v_depth();
}
