// TBB's two concurrent maps, and as a floor abseil's, which is safe only while nobody writes.
#include "bench/suites/lookup/entry.h"

#include <absl/container/flat_hash_map.h>
#include <tbb/concurrent_hash_map.h>
#include <tbb/concurrent_unordered_map.h>

#include <string_view>

namespace
{

// The keys are views of the names, so that a search never builds a string.
using name = std::string_view;

struct xxh3 {
    static size_t hash(name text)
    {
        return key_hash({text.data(), text.size()});
    }
    static bool equal(name a, name b)
    {
        return a == b;
    }
    size_t operator()(name text) const
    {
        return hash(text);
    }
};

using locking_map = tbb::concurrent_hash_map<name, const void *, xxh3>;
using growing_map = tbb::concurrent_unordered_map<name, const void *, xxh3>; // cannot erase safely
using plain_map = absl::flat_hash_map<name, const void *, xxh3>;

template <typename Map> void *make(const key *names, size_t count)
{
    auto *map = new Map(2 * count);
    for (size_t i = 0; i < count; i++)
        map->emplace(name(names[i].text, names[i].length), &names[i]);
    return map;
}

template <typename Map> PLUGREG_INLINE const void *find(void *table, int, key wanted)
{
    const auto *map = static_cast<const Map *>(table);
    auto found = map->find(name(wanted.text, wanted.length));
    return found == map->end() ? nullptr : found->second;
}

PLUGREG_INLINE const void *find_locking(void *table, int, key wanted)
{
    locking_map::const_accessor found;
    return static_cast<locking_map *>(table)->find(found, {wanted.text, wanted.length})
               ? found->second
               : nullptr;
}

void add_and_remove(void *fixture)
{
    auto *map = static_cast<locking_map *>(static_cast<lookups *>(fixture)->table);
    map->emplace(PASSING_NAME, map);
    map->erase(name(PASSING_NAME));
}

constexpr table_make *make_locking = make<locking_map>, *make_growing = make<growing_map>,
                     *make_plain = make<plain_map>;

} // namespace

LOOKUP_CASES("tbb_hash_map", make_locking, find_locking, add_and_remove, 0);
LOOKUP_TARGETS("tbb_hash_map");

LOOKUP_CASES("tbb_unordered_map", make_growing, find<growing_map>, nullptr, 0);
LOOKUP_TARGETS("tbb_unordered_map");

LOOKUP_CASES("absl_unsynchronized", make_plain, find<plain_map>, nullptr, 0);
BENCH_BESIDE("hit/plugreg", "hit/absl_unsynchronized");
