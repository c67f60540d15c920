// Its exception has a vtable, a destructor and a text that all lie in the plugin.
#include <exception>

namespace
{
struct LinkDown : std::exception {
    const char *what() const noexcept override
    {
        return "link down";
    }
};
} // namespace

extern "C" int value()
{
    throw LinkDown();
}
