#pragma once

#include <type_traits>

#include "bench/tables/workload.h"
#include "tickwell/hashtable/flat_map.h"

namespace tickwell::bench {

// Taking the salt tells the table not to mix again, as Boost is told.
struct CommonTraits {
  template <typename Key>
  static uint64_t Hash(const Key& key, uint64_t /*salt*/) noexcept {
    return CommonHash()(key);
  }
  template <typename Key>
  static bool IsMatch(const Key& query, const Key& key) {
    return CommonEqual()(query, key);
  }
};

template <typename Key, TableMode kMode>
using DefaultMap =
    FlatMap<Key, uint64_t,
            std::conditional_t<std::is_same_v<Key, CodeEntry>, CommonTraits,
                               DefaultTraits<Key>>,
            std::allocator<std::pair<const Key, uint64_t>>, kMode>;

}  // namespace tickwell::bench
