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
    guard() noexcept : guard_(plugreg_read_begin())
    {
    }
    ~guard()
    {
        plugreg_read_end(guard_);
    }
    guard(const guard &) = delete;
    guard &operator=(const guard &) = delete;

    // For the C API. A temporary guard would end before its result is used, so it does not convert.
    operator plugreg_guard() const &noexcept
    {
        return guard_;
    }
    operator plugreg_guard() const && = delete;

    // Null if the slot is empty.
    template <class Table> const Table *table(const plugreg_slot *slot) const &noexcept
    {
        return static_cast<const Table *>(plugreg_slot_table(slot, guard_));
    }
    template <class Table> const Table *table(const plugreg_slot *slot) const && = delete;

    // All that was read through this guard must be read again.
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
    pin() noexcept = default;
    // Empty if the slot is.
    explicit pin(const plugreg_slot *slot) noexcept : plugin_(plugreg_slot_pin(slot))
    {
    }
    pin(const pin &other) noexcept : plugin_(other.plugin_)
    {
        if (plugin_)
            plugreg_plugin_pin(plugin_);
    }
    pin(pin &&other) noexcept : plugin_(std::exchange(other.plugin_, nullptr))
    {
    }
    pin &operator=(pin other) noexcept
    {
        std::swap(plugin_, other.plugin_);
        return *this;
    }
    ~pin()
    {
        plugreg_plugin_unpin(plugin_);
    }

    explicit operator bool() const noexcept
    {
        return plugin_ != nullptr;
    }
    const Table *operator->() const noexcept
    {
        return static_cast<const Table *>(plugreg_plugin_table(plugin_));
    }
    const Table &operator*() const noexcept
    {
        return *operator->();
    }
    void *context() const noexcept
    {
        return plugreg_plugin_context(plugin_);
    }
    plugreg_plugin *get() const noexcept
    {
        return plugin_;
    }

  private:
    plugreg_plugin *plugin_ = nullptr;
};

} // namespace plugregxx

#endif
