// Table is the interface that sets and maps share: the standard containers',
// and what a VM needs besides. docs/hash-table.md is the guide.
//
// A `Query` is the key type, or any other that the traits can hash and match.

#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>

#include "tickwell/hashtable/internal/owner.h"

namespace tickwell::table_internal {

template <typename Config>
class Table : public Owner<Config> {
  using Base = Owner<Config>;
  using Engine = Core<Config>;
  using Cursor = typename Engine::Cursor;
  using Stamp = typename Engine::Watcher::Stamp;
  using Version = typename Engine::Watcher::Version;
  using Key = typename Config::Key;

 public:
  using key_type = Key;
  using value_type = typename Config::Slot;
  using size_type = size_t;
  using difference_type = std::ptrdiff_t;
  using reference = value_type&;
  using const_reference = const value_type&;
  using pointer = value_type*;
  using const_pointer = const value_type*;
  using iterator = Iterator<typename Config::Element, Cursor, Stamp>;
  using const_iterator = Iterator<const value_type, Cursor, Stamp>;

  // The outcome of find_or_prepare. Any change to the table invalidates it.
  class Prepared {
   public:
    bool found() const { return position_ != iterator(); }
    // The element that was found, or end().
    iterator position() const { return position_; }

   private:
    friend Table;
    Prepared(iterator position, uint64_t raw_hash, Version version)
        : position_(position), raw_hash_(raw_hash), version_(version) {}
    iterator position_;
    uint64_t raw_hash_;
    [[no_unique_address]] Version version_;
  };

  using Base::Base;
  Table() = default;
  template <std::input_iterator Input>
  Table(Input first, Input last, size_t count = 0,
        const typename Config::Traits& traits = {},
        const typename Config::Allocator& allocator = {})
      : Base(count, traits, allocator) {
    insert(first, last);
  }
  Table(std::initializer_list<value_type> elements, size_t count = 0,
        const typename Config::Traits& traits = {},
        const typename Config::Allocator& allocator = {})
      : Table(elements.begin(), elements.end(), count, traits, allocator) {}

  iterator begin() { return At(core_.First()); }
  const_iterator begin() const { return At(core_.First()); }
  const_iterator cbegin() const { return begin(); }
  iterator end() { return {}; }
  const_iterator end() const { return {}; }
  const_iterator cend() const { return {}; }

  template <typename Query = Key>
  [[gnu::always_inline]] iterator find(const Query& query) {
    return At(Locate(query));
  }
  template <typename Query = Key>
  [[gnu::always_inline]] const_iterator find(const Query& query) const {
    return At(Locate(query));
  }
  template <typename Query = Key>
  [[gnu::always_inline]] bool contains(const Query& query) const {
    return Locate(query).slot != nullptr;
  }
  template <typename Query = Key>
  size_t count(const Query& query) const {
    return contains(query) ? 1 : 0;
  }
  template <typename Query = Key>
  std::pair<iterator, iterator> equal_range(const Query& query) {
    iterator first = find(query);
    return {first, first == end() ? first : std::next(first)};
  }
  template <typename Query = Key>
  std::pair<const_iterator, const_iterator> equal_range(
      const Query& query) const {
    const_iterator first = find(query);
    return {first, first == end() ? first : std::next(first)};
  }

  // Calls visit(i, find(queries[i])) for each i in order, fetching the memory
  // of many lookups at once. It pays on tables that outgrow the cache.
  template <typename Queries, typename Visit>
  void find_batch(const Queries& queries, Visit visit) const {
    constexpr size_t kBatch = 32;
    uint64_t hashes[kBatch];
    const size_t total = std::size(queries);
    if (core_.HoldsInside()) {
      for (size_t i = 0; i < total; ++i) visit(i, find(queries[i]));
      return;
    }
    const twi_state& state = core_.state();
    for (size_t start = 0; start < total; start += kBatch) {
      const size_t batch = total - start < kBatch ? total - start : kBatch;
      for (size_t i = 0; i < batch; ++i) {
        hashes[i] = HashOf(queries[start + i]);
        __builtin_prefetch(twi_home(&state, hashes[i]));
      }
      for (size_t i = 0; i < batch; ++i) {
        twi_group* group = twi_home(&state, hashes[i]);
        if (const uint32_t mask =
                twi_matches(group, hashes[i]) & TWI_ALL_SLOTS) {
          __builtin_prefetch(Cursor(state, {group, twi_first_slot(mask)}).slot);
        }
      }
      for (size_t i = 0; i < batch; ++i) {
        visit(start + i,
              const_iterator(At(core_.Find(queries[start + i], hashes[i]))));
      }
    }
  }

  // Looks `query` up. If it is absent, insert_at can add it without hashing or
  // comparing again.
  template <typename Query = Key>
  [[gnu::always_inline]] Prepared find_or_prepare(const Query& query) {
    const uint64_t raw_hash = core_.RawHash(query, core_.salt());
    Cursor found = core_.HoldsInside() ? core_.FindInside(query)
                   : core_.HasRoomInside()
                       ? Cursor()
                       : core_.template Find<Purpose::kInsert>(
                             query, Engine::Mix(raw_hash, core_.salt()));
    return Prepared(At(found), raw_hash, core_.monitor.version());
  }
  // `args` construct an element whose key matches the query.
  template <typename... Args>
  [[gnu::always_inline]] iterator insert_at(const Prepared& prepared,
                                            Args&&... args) {
    if constexpr (Config::kMode != TableMode::kChecked) {
      return Add(prepared, std::forward<Args>(args)...);
    } else {
      Require(!prepared.found(), "insert_at was given a key that is present");
      const uint64_t salt = core_.salt();
      const iterator added = Add(prepared, std::forward<Args>(args)...);
      Require(core_.RawHash(Config::KeyOf(*added), salt) == prepared.raw_hash_,
              "the inserted key does not hash like the query");
      return added;
    }
  }

  // Calls `make` for the element (a key, or a key and value pair) only if
  // `query` is absent. `make` must not change the table.
  template <typename Query = Key, typename Make>
  std::pair<iterator, bool> insert_or_get(const Query& query, Make&& make) {
    Prepared prepared = find_or_prepare(query);
    if (prepared.found()) return {prepared.position(), false};
    return {insert_at(prepared, std::forward<Make>(make)()), true};
  }

  std::pair<iterator, bool> insert(const value_type& element) {
    return Emplace(Config::KeyOf(element), element);
  }
  std::pair<iterator, bool> insert(value_type&& element) {
    return Emplace(Config::KeyOf(element), std::move(element));
  }
  iterator insert(const_iterator /*hint*/, value_type element) {
    return Emplace(Config::KeyOf(element), Config::Movable(element)).first;
  }
  template <std::input_iterator Input>
  void insert(Input first, Input last) {
    for (; first != last; ++first) emplace(*first);
  }
  void insert(std::initializer_list<value_type> elements) {
    insert(elements.begin(), elements.end());
  }

  // Builds no element for a key that is present, where `args` show the key.
  template <typename... Args>
  [[gnu::always_inline]] std::pair<iterator, bool> emplace(Args&&... args) {
    if constexpr (requires { Config::QueryIn(args...); }) {
      return Emplace(Config::QueryIn(args...), std::forward<Args>(args)...);
    } else {
      value_type element(std::forward<Args>(args)...);
      return Emplace(Config::KeyOf(element), Config::Movable(element));
    }
  }
  template <typename... Args>
  iterator emplace_hint(const_iterator /*hint*/, Args&&... args) {
    return emplace(std::forward<Args>(args)...).first;
  }

  template <typename Query = Key>
  requires(!std::is_convertible_v<const Query&, const_iterator>)
      [[gnu::always_inline]] size_t erase(const Query& query) {
    Cursor cursor = Locate<Purpose::kErase>(query);
    if (cursor.slot == nullptr) return 0;
    core_.Erase(cursor);
    return 1;
  }
  iterator erase(const_iterator position) {
    Cursor cursor = position.cursor_;
    ++position;
    core_.Erase(cursor);
    return At(position.cursor_);
  }
  iterator erase(const_iterator first, const_iterator last) {
    while (first != last) first = erase(first);
    return At(last.cursor_);
  }

  // Erases the elements for which `is_dead` holds, and returns their number.
  template <typename Predicate>
  friend size_t erase_if(Table& table, Predicate is_dead) {
    const size_t before = table.size();
    for (iterator it = table.begin(); it != table.end();) {
      it = is_dead(*it) ? table.erase(it) : std::next(it);
    }
    return before - table.size();
  }

  // Moves in the elements of `source` whose keys are absent here.
  void merge(Table& source) {
    erase_if(source, [this](const value_type& element) {
      auto& movable = const_cast<value_type&>(element);
      return Emplace(Config::KeyOf(element), Config::Movable(movable)).second;
    });
  }
  void merge(Table&& source) { merge(source); }

  // Order plays no part.
  friend bool operator==(const Table& a, const Table& b) {
    if (a.size() != b.size()) return false;
    for (const value_type& element : a) {
      const const_iterator other = b.find(Config::KeyOf(element));
      if (other == b.end() || !Config::SameValue(element, *other)) return false;
    }
    return true;
  }

 protected:
  using Base::core_;

  template <typename Query, typename... Args>
  [[gnu::always_inline]] std::pair<iterator, bool> Emplace(const Query& query,
                                                           Args&&... args) {
    Prepared prepared = find_or_prepare(query);
    if (prepared.found()) return {prepared.position(), false};
    return {Add(prepared, std::forward<Args>(args)...), true};
  }

 private:
  template <typename... Args>
  [[gnu::always_inline]] iterator Add(const Prepared& prepared,
                                      Args&&... args) {
    core_.monitor.CheckVersion(prepared.version_);
    return At(core_.Insert(prepared.raw_hash_, std::forward<Args>(args)...));
  }
  [[gnu::always_inline]] iterator At(const Cursor& cursor) const {
    return iterator(cursor, core_.monitor.stamp());
  }
  template <typename Query>
  [[gnu::always_inline]] uint64_t HashOf(const Query& query) const {
    return core_.HashOf(query, core_.salt());
  }
  template <Purpose kPurpose = Purpose::kRead, typename Query>
  [[gnu::always_inline]] Cursor Locate(const Query& query) const {
    if (core_.HoldsInside()) return core_.FindInside(query);
    return core_.template Find<kPurpose>(query, HashOf(query));
  }
};

}  // namespace tickwell::table_internal
