// FlatSet, OrderedSet and SmallSet: open-addressing hash sets. An OrderedSet
// iterates in insertion order. internal/table.h and internal/owner.h list their
// members, and traits.h says how to describe a key.

#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include "tickwell/hashtable/internal/table.h"
#include "tickwell/hashtable/mode.h"
#include "tickwell/hashtable/traits.h"

namespace tickwell {
namespace table_internal {

template <typename K, typename T, typename A, TableMode kTableMode,
          bool kInOrder, bool kOneInside = false>
struct SetConfig {
  using Key = K;
  using Slot = K;
  using Element = const K;
  using Exported = K;
  using Traits = T;
  using Allocator = A;
  static constexpr TableMode kMode = kTableMode;
  static constexpr bool kOrdered = kInOrder;
  static constexpr bool kSmall = kOneInside;

  static constexpr bool NothrowMove() {
    return std::is_nothrow_move_constructible_v<K>;
  }
  [[gnu::always_inline]] static const K& KeyOf(const K& slot) { return slot; }
  [[gnu::always_inline]] static K&& Movable(K& slot) { return std::move(slot); }
  static bool SameValue(const K&, const K&) { return true; }

  template <typename Query>
  requires Hashes<Traits, Query>
  [[gnu::always_inline]] static const Query& QueryIn(const Query& query) {
    return query;
  }
};

}  // namespace table_internal

template <typename Key, typename Traits = DefaultTraits<Key>,
          typename Allocator = std::allocator<Key>,
          TableMode kMode = kDefaultTableMode>
using FlatSet = table_internal::Table<
    table_internal::SetConfig<Key, Traits, Allocator, kMode, false>>;

template <typename Key, typename Traits = DefaultTraits<Key>,
          typename Allocator = std::allocator<Key>,
          TableMode kMode = kDefaultTableMode>
using OrderedSet = table_internal::Table<
    table_internal::SetConfig<Key, Traits, Allocator, kMode, true>>;

// Keeps a lone element inside the object, so moving or swapping the table
// invalidates iterators and references.
template <typename Key, typename Traits = DefaultTraits<Key>,
          typename Allocator = std::allocator<Key>,
          TableMode kMode = kDefaultTableMode>
using SmallSet = table_internal::Table<
    table_internal::SetConfig<Key, Traits, Allocator, kMode, false, true>>;

}  // namespace tickwell
