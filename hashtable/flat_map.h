// FlatMap, OrderedMap and SmallMap: open-addressing hash maps. An OrderedMap
// iterates in insertion order. internal/table.h and internal/owner.h list the
// members that they share with sets, and traits.h says how to describe a key.

#pragma once

#include <memory>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>

#include "tickwell/hashtable/internal/table.h"
#include "tickwell/hashtable/mode.h"
#include "tickwell/hashtable/traits.h"

namespace tickwell {
namespace table_internal {

template <typename K, typename V, typename T, typename A, TableMode kTableMode,
          bool kInOrder, bool kOneInside = false>
struct MapConfig {
  using Key = K;
  using Value = V;
  using Slot = std::pair<const K, V>;
  using Element = Slot;
  using Exported = std::pair<K, V>;
  using Traits = T;
  using Allocator = A;
  static constexpr TableMode kMode = kTableMode;
  static constexpr bool kOrdered = kInOrder;
  static constexpr bool kSmall = kOneInside;

  static constexpr bool NothrowMove() {
    return std::is_nothrow_move_constructible_v<K> &&
           std::is_nothrow_move_constructible_v<V>;
  }
  [[gnu::always_inline]] static const K& KeyOf(const Slot& slot) {
    return slot.first;
  }
  // The key is const only to users; the slot is destroyed straight after.
  [[gnu::always_inline]] static std::pair<K&&, V&&> Movable(Slot& slot) {
    return {std::move(const_cast<K&>(slot.first)), std::move(slot.second)};
  }
  static bool SameValue(const Slot& a, const Slot& b) {
    return a.second == b.second;
  }

  template <typename Query, typename Mapped>
  requires Hashes<Traits, Query>
  [[gnu::always_inline]] static const Query& QueryIn(const Query& query,
                                                     const Mapped&) {
    return query;
  }
  template <typename Query, typename Mapped>
  requires Hashes<Traits, Query>
  static const Query& QueryIn(const std::pair<Query, Mapped>& element) {
    return element.first;
  }
};

template <typename Config>
class MapTable : public Table<Config> {
  using Base = Table<Config>;
  using Key = typename Config::Key;

 public:
  using mapped_type = typename Config::Value;
  using typename Base::const_iterator;
  using typename Base::iterator;

  using Base::Base;

  // Builds the key from `query`, and the value from `args`, only if it is new.
  template <typename Query = Key, typename... Args>
  requires(!std::is_convertible_v<Query, const_iterator>)
      [[gnu::always_inline]] std::pair<iterator, bool> try_emplace(
          Query&& query, Args&&... args) {
    return this->Emplace(query, std::piecewise_construct,
                         std::forward_as_tuple(std::forward<Query>(query)),
                         std::forward_as_tuple(std::forward<Args>(args)...));
  }
  template <typename Query = Key, typename... Args>
  iterator try_emplace(const_iterator /*hint*/, Query&& query, Args&&... args) {
    return try_emplace(std::forward<Query>(query), std::forward<Args>(args)...)
        .first;
  }

  template <typename Query = Key, typename Value = mapped_type>
  std::pair<iterator, bool> insert_or_assign(Query&& query, Value&& value) {
    auto prepared = this->find_or_prepare(query);
    if (prepared.found()) {
      prepared.position()->second = std::forward<Value>(value);
      return {prepared.position(), false};
    }
    return {this->insert_at(prepared, std::forward<Query>(query),
                            std::forward<Value>(value)),
            true};
  }

  // Assigns only to a key that is present, and says whether it was.
  template <typename Query = Key, typename Value = mapped_type>
  bool update(const Query& query, Value&& value) {
    iterator position = this->find(query);
    if (position == this->end()) return false;
    position->second = std::forward<Value>(value);
    return true;
  }

  template <typename Query = Key>
  mapped_type& operator[](Query&& query) {
    return try_emplace(std::forward<Query>(query)).first->second;
  }

  template <typename Query = Key>
  const mapped_type& at(const Query& query) const {
    const_iterator position = this->find(query);
    if (position == this->end()) Throw<std::out_of_range>("no such key");
    return position->second;
  }
  template <typename Query = Key>
  mapped_type& at(const Query& query) {
    return const_cast<mapped_type&>(std::as_const(*this).at(query));
  }
};

}  // namespace table_internal

template <typename Key, typename Value, typename Traits = DefaultTraits<Key>,
          typename Allocator = std::allocator<std::pair<const Key, Value>>,
          TableMode kMode = kDefaultTableMode>
using FlatMap = table_internal::MapTable<
    table_internal::MapConfig<Key, Value, Traits, Allocator, kMode, false>>;

template <typename Key, typename Value, typename Traits = DefaultTraits<Key>,
          typename Allocator = std::allocator<std::pair<const Key, Value>>,
          TableMode kMode = kDefaultTableMode>
using OrderedMap = table_internal::MapTable<
    table_internal::MapConfig<Key, Value, Traits, Allocator, kMode, true>>;

// Keeps a lone element inside the object, so moving or swapping the table
// invalidates iterators and references.
template <typename Key, typename Value, typename Traits = DefaultTraits<Key>,
          typename Allocator = std::allocator<std::pair<const Key, Value>>,
          TableMode kMode = kDefaultTableMode>
using SmallMap = table_internal::MapTable<table_internal::MapConfig<
    Key, Value, Traits, Allocator, kMode, false, true>>;

}  // namespace tickwell
