// Scoped read sections and pins for C++17. All else is the C API, which this includes.
#ifndef PLUGREG_PLUGREG_HPP
#define PLUGREG_PLUGREG_HPP

#include <plugreg/plugreg.h>

#include <utility>

// Not `plugreg`, which names the registry's struct.
namespace plugregxx
{

// A read section that lasts as long as this object. It stays on the thread that made it.
class guard
{
  public:
    // Opens the section, as plugreg_read_begin does.
    guard() noexcept : guard_(plugreg_read_begin())
    {
    }
    // Closes it. What was read through this guard must not be used afterwards.
    ~guard()
    {
        plugreg_read_end(guard_);
    }
    guard(const guard &) = delete;
    guard &operator=(const guard &) = delete;

    // Lets a guard be passed to the C calls. A temporary one would end before their result is used,
    // so it does not convert.
    operator plugreg_guard() const &noexcept
    {
        return guard_;
    }
    operator plugreg_guard() const && = delete;

    // The table of the slot's plugin, valid until this guard ends; null if the slot is empty.
    template <class Table> const Table *table(const plugreg_slot *slot) const &noexcept
    {
        return static_cast<const Table *>(plugreg_slot_table(slot, guard_));
    }
    template <class Table> const Table *table(const plugreg_slot *slot) const && = delete;

    // Lets swaps finish, as plugreg_read_refresh does. All that was read through this guard must
    // then be read again.
    void refresh() noexcept
    {
        plugreg_read_refresh(guard_);
    }

  private:
    plugreg_guard guard_;
};

// Keeps a slot's plugin open, as a shared_ptr to its table would. Any thread may copy or drop it.
template <class Table> class pin
{
  public:
    // An empty pin.
    pin() noexcept = default;
    // Pins the plugin that the slot serves now. The pin is empty if the slot is.
    explicit pin(const plugreg_slot *slot) noexcept : plugin_(plugreg_slot_pin(slot))
    {
    }
    // One more pin of the same plugin, even if the slot has another by now.
    pin(const pin &other) noexcept : plugin_(other.plugin_)
    {
        if (plugin_)
            plugreg_plugin_pin(plugin_);
    }
    // Takes the pin over, and leaves `other` empty.
    pin(pin &&other) noexcept : plugin_(std::exchange(other.plugin_, nullptr))
    {
    }
    // Drops the present pin, and copies or takes over the other.
    pin &operator=(pin other) noexcept
    {
        std::swap(plugin_, other.plugin_);
        return *this;
    }
    // Unpins, which never blocks and never closes anything itself.
    ~pin()
    {
        plugreg_plugin_unpin(plugin_);
    }

    // False if the pin is empty.
    explicit operator bool() const noexcept
    {
        return plugin_ != nullptr;
    }
    // Reaches a member of the plugin's table. The pin must not be empty.
    const Table *operator->() const noexcept
    {
        return static_cast<const Table *>(plugreg_plugin_table(plugin_));
    }
    // The plugin's table. The pin must not be empty.
    const Table &operator*() const noexcept
    {
        return *operator->();
    }
    // What the slot's init hook stored for the plugin. The pin must not be empty.
    void *context() const noexcept
    {
        return plugreg_plugin_context(plugin_);
    }
    // The plugin, for the C calls; null if the pin is empty. This object still owns the pin.
    plugreg_plugin *get() const noexcept
    {
        return plugin_;
    }

  private:
    plugreg_plugin *plugin_ = nullptr;
};

} // namespace plugregxx

#endif
