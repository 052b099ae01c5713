// Owner is the part of a table's interface that treats it as a whole: copying,
// moving, capacity, salt and the calls that a garbage collector makes.

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

#include "tickwell/hashtable/internal/core.h"

namespace tickwell::table_internal {

template <typename Config>
class Owner {
  using Engine = Core<Config>;
  using Key = typename Config::Key;
  using Slot = typename Config::Slot;
  using Traits = typename Config::Traits;
  using AllocatorTraits = typename Engine::AllocatorTraits;

 public:
  using traits_type = Traits;
  using allocator_type = typename Config::Allocator;

  // An empty table allocates nothing.
  Owner() = default;
  explicit Owner(const Traits& traits, const allocator_type& allocator = {})
      : core_(traits, allocator) {}
  explicit Owner(const allocator_type& allocator) : core_({}, allocator) {}
  explicit Owner(size_t count, const Traits& traits = {},
                 const allocator_type& allocator = {})
      : core_(traits, allocator) {
    reserve(count);
  }

  // A copy keeps the salt and load factors, and is not frozen.
  Owner(const Owner& other)
      : Owner(other, AllocatorTraits::select_on_container_copy_construction(
                         other.core_.allocator)) {}
  Owner(const Owner& other, const allocator_type& allocator)
      : core_(other.core_.traits, allocator) {
    FillFrom(other, [](const Slot& slot) -> const Slot& { return slot; });
  }
  Owner(Owner&& other) noexcept(std::is_nothrow_copy_constructible_v<Traits>)
      : core_(other.core_.traits, other.core_.allocator) {
    core_.SwapContents(other.core_);
  }
  Owner(Owner&& other, const allocator_type& allocator)
      : core_(other.core_.traits, allocator) {
    if constexpr (!AllocatorTraits::is_always_equal::value) {
      if (core_.allocator != other.core_.allocator) {
        FillFrom(other, [](Slot& slot) -> decltype(auto) {
          return Config::Movable(slot);
        });
        other.clear();
        return;
      }
    }
    core_.SwapContents(other.core_);
  }

  Owner& operator=(const Owner& other) {
    constexpr bool kPropagate =
        AllocatorTraits::propagate_on_container_copy_assignment::value;
    if (this == &other) return *this;
    Owner copy(other, (kPropagate ? other : *this).get_allocator());
    Exchange<kPropagate>(copy);
    return *this;
  }
  Owner& operator=(Owner&& other) noexcept(
      // NOLINTNEXTLINE(performance-noexcept-move-constructor): may allocate.
      AllocatorTraits::is_always_equal::value ||
      AllocatorTraits::propagate_on_container_move_assignment::value) {
    constexpr bool kPropagate =
        AllocatorTraits::propagate_on_container_move_assignment::value;
    const allocator_type allocator =
        (kPropagate ? other : *this).get_allocator();
    Owner moved(std::move(other), allocator);
    Exchange<kPropagate>(moved);
    return *this;
  }
  void swap(Owner& other) noexcept {
    Exchange<AllocatorTraits::propagate_on_container_swap::value>(other);
  }

  const Traits& traits() const { return core_.traits; }
  allocator_type get_allocator() const { return core_.allocator; }

  bool empty() const { return size() == 0; }
  size_t size() const { return core_.size(); }
  size_t max_size() const {
    return twi_max_size(&core_.state(), Engine::MaxCapacity());
  }
  size_t capacity() const { return UsesInside() ? 1 : core_.capacity(); }
  size_t bucket_count() const { return capacity(); }
  size_t allocated_bytes() const {
    return Engine::Memory::Bytes(core_.capacity());
  }

  // These add up to capacity(). A deleted slot is a free one that lookups may
  // still have to pass; counting them takes time linear in the capacity.
  size_t num_occupied() const { return size(); }
  size_t num_deleted() const {
    return UsesInside() ? 0 : twi_count_deleted(&core_.state());
  }
  size_t num_unused() const { return capacity() - size() - num_deleted(); }

  float load_factor() const {
    return empty()
               ? 0
               : static_cast<float>(size()) / static_cast<float>(capacity());
  }
  float min_load_factor() const {
    return static_cast<float>(twi_low_load(&core_.state())) / kFullLoad;
  }
  float max_load_factor() const {
    const size_t high = twi_high_load(&core_.state());
    if (high == TWI_MOST_HIGH_LOAD) return 14.0f / 15;
    return static_cast<float>(high != 0 ? high
                                        : size_t{TWI_DEFAULT_HIGH_LOAD}) /
           kFullLoad;
  }
  void max_load_factor(float high) {
    set_load_factors(min_load_factor(), high);
  }

  // An insertion grows the table above `high` and shrinks it below `low`.
  // `high` is held within [0.1, 14/15], and `low` to at most 0.4 of it, so that
  // a table which has just doubled does not shrink again. Both are rounded to
  // 400ths.
  void set_load_factors(float low, float high) {
    const auto held = [](float load, size_t least, size_t most) {
      const float parts = load * kFullLoad + 0.5f;
      if (!(parts < static_cast<float>(most))) return most;
      return parts < static_cast<float>(least) ? least
                                               : static_cast<size_t>(parts);
    };
    const size_t high_parts =
        held(high, TWI_LEAST_HIGH_LOAD, TWI_MOST_HIGH_LOAD - 1);
    SetLoads(low > 0 ? held(low, 0, high_parts * 2 / 5) : 0,
             high_parts + (high_parts == TWI_MOST_HIGH_LOAD - 1));
  }

  // Keeps the memory; rehash(0) then gives it back.
  void clear() noexcept { core_.Clear(); }

  // Until there are `count` elements, or one is erased, no insertion moves any.
  void reserve(size_t count) {
    if (count <= size() || (count == 1 && UsesInside())) return;
    const size_t wanted = core_.CapacityFor(count);
    if (wanted > core_.capacity()) core_.Rebuild(wanted);
    twi_promise_room(&core_.state(), count);
    core_.monitor.Reserved(count);
  }

  // Hashes every key again, into the smallest table that has `slots` slots.
  // Call it when the keys' hashes have changed.
  void rehash(size_t slots = 0) {
    if (slots <= 1 && UsesInside()) return;
    size_t wanted = core_.CapacityFor(size());
    while (wanted < slots) wanted = Engine::Checked(twi_next_capacity(wanted));
    core_.Rebuild(wanted);
  }

  // For after a moving collection: replaces each key by forward(key), and
  // rehashes. Distinct keys must stay distinct. Old keys are never hashed.
  template <typename Forward>
  void rekey(Forward forward) {
    Scratch<Key, allocator_type> keys(core_.allocator, size());
    core_.ForEach(
        [&](const Slot& slot) { keys.Add(forward(Config::KeyOf(slot))); });
    const auto exchange = [&] {
      size_t index = 0;
      core_.ForEach([&](const Slot& slot) {
        using std::swap;
        swap(const_cast<Key&>(Config::KeyOf(slot)), keys[index++]);
      });
    };
    exchange();
    Guard restore(exchange);
    if (!UsesInside()) core_.Rebuild(core_.capacity());
    restore.Dismiss();
  }

  // Replaces the random salt, so that the same operations give the same order
  // in every run.
  void set_salt(uint64_t salt) {
    core_.Rebuild(std::max(core_.capacity(), core_.CapacityFor(size())),
                  twi_spread_salt(salt));
  }

  // Promises that the table will not change again. From here on, lookups write
  // nothing, not even statistics.
  void freeze() { core_.monitor.Freeze(); }

  // What this table has counted. tickwell/stats/dump.h shows all tables.
  TableStats stats() const requires(Config::kMode != TableMode::kPlain) {
    return core_.monitor.Snapshot();
  }

  // The elements in iteration order.
  std::vector<typename Config::Exported> to_vector() const {
    std::vector<typename Config::Exported> elements;
    elements.reserve(size());
    core_.ForEach([&](const Slot& slot) { elements.emplace_back(slot); });
    return elements;
  }

 protected:
  Engine core_;

 private:
  static constexpr float kFullLoad = TWI_FULL_LOAD;

  bool UsesInside() const {
    return core_.HoldsInside() || core_.HasRoomInside();
  }

  void SetLoads(size_t low, size_t high) {
    twi_set_field(&core_.state(), TWI_LOW_LOAD_AT, 8, low);
    twi_set_field(&core_.state(), TWI_HIGH_LOAD_AT, 9, high);
    if (!core_.HoldsInside()) twi_replan(&core_.state());
    core_.monitor.Reserved(0);
  }

  template <typename Take>
  void FillFrom(const Owner& other, Take take) {
    core_.state().salt = other.core_.salt();
    SetLoads(twi_low_load(&other.core_.state()),
             twi_high_load(&other.core_.state()));
    reserve(other.size());
    other.core_.ForEach([&](Slot& slot) {
      core_.Insert(core_.RawHash(Config::KeyOf(slot), core_.salt()),
                   take(slot));
    });
  }

  template <bool kAllocatorsToo>
  void Exchange(Owner& other) noexcept {
    using std::swap;
    core_.SwapContents(other.core_);
    if constexpr (!std::is_empty_v<Traits>)
      swap(core_.traits, other.core_.traits);
    if constexpr (kAllocatorsToo) swap(core_.allocator, other.core_.allocator);
  }
};

}  // namespace tickwell::table_internal
