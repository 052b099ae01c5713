// Core is the open-addressing table under every set and map: lookup, insertion,
// erasure and rebuilding. group.h and state.h explain the bytes.
//
// Threads: any number of readers, or one writer.
// Failure: if allocation, hashing, comparison or a constructor throws, the
// elements are as they were, unless they can only be moved and that throws.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "tickwell/hashtable/hash.h"
#include "tickwell/hashtable/internal/iterator.h"
#include "tickwell/hashtable/internal/memory.h"
#include "tickwell/hashtable/internal/monitor.h"
#include "tickwell/hashtable/internal/storage.h"
#include "tickwell/hashtable/internal/type_name.h"

namespace tickwell::table_internal {

template <typename Traits, typename Query>
concept SaltsItself = requires(const Traits& traits, const Query& query) {
  traits.Hash(query, uint64_t{});
};

template <typename Traits, typename Query>
concept Hashes = SaltsItself<Traits, Query> ||
    requires(const Traits& traits, const Query& query) {
  traits.Hash(query);
};

enum class Purpose { kRead, kInsert, kErase };

// `Config` gives Key, Slot, Traits, Allocator, kOrdered, kSmall, kMode,
// KeyOf(slot), and Movable(slot): what a slot is moved from.
template <typename Config>
class Core {
 public:
  using Key = typename Config::Key;
  using Slot = typename Config::Slot;
  using Traits = typename Config::Traits;
  using Allocator = Rebound<typename Config::Allocator, Slot>;
  using AllocatorTraits = std::allocator_traits<Allocator>;
  using Cursor = std::conditional_t<Config::kOrdered, InsertionCursor<Slot>,
                                    MemoryCursor<Slot>>;
  using Memory = Block<Slot, Config::kOrdered>;
  using Watcher = Monitor<Config::kMode>;

  Core() = default;
  Core(const Traits& key_traits, const Allocator& slot_allocator)
      : traits(key_traits), allocator(slot_allocator) {}
  Core(const Core&) = delete;
  [[gnu::always_inline]] ~Core() {
    if (HoldsInside()) {
      AllocatorTraits::destroy(allocator, Inside());
    } else {
      Discard(state());
    }
  }

  // While HoldsInside(), only its `packed` may be used.
  [[gnu::always_inline]] twi_state& state() { return storage_.state; }
  [[gnu::always_inline]] const twi_state& state() const {
    return storage_.state;
  }

  // Whether this is a small table with its one element in the object.
  [[gnu::always_inline]] bool HoldsInside() const {
    return Config::kSmall && twi_form(&state()) == TWI_NO_BLOCK && size() != 0;
  }
  // Whether the next element would go there. A salt would be overwritten.
  [[gnu::always_inline]] bool HasRoomInside() const {
    return Config::kSmall && twi_form(&state()) == TWI_NO_BLOCK &&
           size() == 0 && state().salt == 0;
  }

  [[gnu::always_inline]] size_t size() const { return twi_size(&state()); }
  [[gnu::always_inline]] uint32_t salt() const {
    return HoldsInside() ? 0 : state().salt;
  }
  // Of the block.
  size_t capacity() const { return HoldsInside() ? 0 : twi_capacity(&state()); }

  // The hash as the traits give it.
  template <typename Query>
  [[gnu::always_inline]] uint64_t RawHash(const Query& query,
                                          uint64_t with_salt) const {
    if constexpr (SaltsItself<Traits, Key>) {
      return traits.Hash(query, with_salt);
    } else {
      return static_cast<uint64_t>(traits.Hash(query));
    }
  }
  [[gnu::always_inline]] static uint64_t Mix(uint64_t raw, uint64_t with_salt) {
    return SaltsItself<Traits, Key> ? raw : twi_mix(raw, with_salt);
  }

  template <typename Query>
  [[gnu::always_inline]] uint64_t HashOf(const Query& query,
                                         uint64_t with_salt) const {
    return Mix(RawHash(query, with_salt), with_salt);
  }

  template <typename Query>
  [[gnu::always_inline]] Cursor FindInside(const Query& query) const {
    return traits.IsMatch(query, Config::KeyOf(*Inside())) ? CursorInside()
                                                           : Cursor();
  }

  // A plain lookup inlines only the case without a collision, which is nearly
  // all: the whole loop would cost every caller its registers. Erasing and
  // inserting collide more often, and inline the loop where keys are simple.
  template <Purpose kPurpose = Purpose::kRead, typename Query>
  [[gnu::always_inline]] Cursor Find(const Query& query, uint64_t hash) const {
    constexpr Outcome kAbsent =
        kPurpose == Purpose::kInsert ? Outcome::kInsertion : Outcome::kMiss;
    twi_group* group = twi_home(&state(), hash);
    const uint32_t matches = twi_matches(group, hash);
    if ((matches & TWI_ALL_SLOTS) != 0) {
      Cursor first(state(), {group, twi_first_slot(matches)});
      twi_prefetch_slots(SlotsOf<Slot>(state(), group),
                         Memory::kShape.slot_bytes);
      if (traits.IsMatch(query, Config::KeyOf(*first.slot))) [[likely]] {
        monitor.Looked(Outcome::kHit, 0, 0);
        return first;
      }
    } else if (!twi_overflowed(group, hash)) [[likely]] {
      monitor.Looked(kAbsent, 0, 0);
      return Cursor();
    }
    twi_place place;
    if constexpr (kPurpose != Purpose::kRead && std::is_scalar_v<Query>) {
      place = FindFurther<kAbsent, Query>(query, hash);
    } else {
      place = CallFindFurther<kAbsent, Query>(query, hash);
    }
    return place.group == nullptr ? Cursor() : Cursor(state(), place);
  }

  // Constructs an element whose key is known to be absent.
  template <typename... Args>
  [[gnu::always_inline]] Cursor Insert(uint64_t raw_hash, Args&&... args) {
    monitor.BeforeInsertion(size());
    if constexpr (Config::kSmall) {
      if (HasRoomInside()) return ConstructInside(std::forward<Args>(args)...);
    }
    const uint64_t hash = Mix(raw_hash, salt());
    twi_place place;
    if (HoldsInside() || !twi_find_room(&state(), hash, &place)) [[unlikely]] {
      // The arguments may refer to elements, so they are used before any moves.
      Slot element = std::make_obj_using_allocator<Slot>(
          allocator, std::forward<Args>(args)...);
      place = MakeRoomAndAdopt(element, raw_hash);
      return Cursor(state(), place);
    }
    Cursor cursor(state(), place);
    AllocatorTraits::construct(allocator, cursor.slot,
                               std::forward<Args>(args)...);
    if constexpr (Config::kOrdered) cursor.ring.Append(cursor.position);
    twi_occupy(&state(), place, hash);
    monitor.Inserted(raw_hash, *place.group, size());
    return cursor;
  }

  [[gnu::always_inline]] void Erase(const Cursor& cursor) {
    monitor.BeforeChange();
    if (HoldsInside()) return EraseInside();
    if constexpr (Config::kOrdered) cursor.ring.Unlink(cursor.position);
    twi_vacate(&state(), cursor.place());
    monitor.Erased(*cursor.place().group, size());
    AllocatorTraits::destroy(allocator, cursor.slot);
  }

  [[gnu::always_inline]] Cursor First() const {
    if (HoldsInside()) return CursorInside();
    return size() == 0 ? Cursor() : Cursor::First(state());
  }

  void Clear() {
    monitor.BeforeChange();
    monitor.InvalidateIterators();
    monitor.Cleared();
    if (HoldsInside()) return EraseInside();
    DestroyElements(state());
    twi_clear(&state());
    ResetOrder(state());
  }

  static size_t MaxCapacity() { return twi_max_capacity(Memory::kShape); }
  static size_t Checked(size_t wanted) {
    if (wanted > MaxCapacity()) Throw<std::length_error>("table too large");
    return wanted;
  }
  size_t CapacityFor(size_t count) const {
    return Checked(twi_capacity_for(&state(), count, MaxCapacity()));
  }

  // The salt is the table's own choice, unless one is given.
  void Rebuild(size_t new_capacity, uint32_t new_salt = 0) {
    if (HoldsInside()) MoveOutside();
    if (new_salt == 0) new_salt = twi_next_salt(&state(), new_capacity);
    RebuildWith(nullptr, 0, new_capacity, new_salt);
  }

  template <typename Visit>
  [[gnu::always_inline]] void ForEach(Visit visit) const {
    for (Cursor at = First(); at.slot != nullptr; at.Advance()) visit(*at.slot);
  }

  // Everything but the traits and the allocator.
  void SwapContents(Core& other) noexcept {
    Storage<Config> spare;
    MoveStorage(storage_, spare);
    MoveStorage(other.storage_, storage_);
    MoveStorage(spare, other.storage_);
    monitor.Swap(other.monitor);
  }

 private:
  Storage<Config> storage_;

 public:
  [[no_unique_address]] Traits traits;
  [[no_unique_address]] Allocator allocator;
  [[no_unique_address]] Watcher monitor;

 private:
  // Whether a rebuild moves elements; it copies those whose move may throw.
  static constexpr bool Moves() {
    return Config::NothrowMove() || !std::is_copy_constructible_v<Slot>;
  }

  static const char* Name() {
    if constexpr (requires { Traits::Name(); }) {
      return Traits::Name();
    } else if constexpr (Config::kMode == TableMode::kPlain) {
      return "";
    } else {
      return kUnnamed<typename Config::Exported, Traits>.text;
    }
  }
  static bool ReportsStats() {
    if constexpr (requires { Traits::ReportStats(); })
      return Traits::ReportStats();
    return false;
  }

  static constexpr bool HashNeverThrows() {
    if constexpr (SaltsItself<Traits, Key>) {
      return noexcept(
          std::declval<const Traits&>().Hash(std::declval<const Key&>(), 0));
    } else {
      return noexcept(
          std::declval<const Traits&>().Hash(std::declval<const Key&>()));
    }
  }

  [[gnu::always_inline]] void Relocate(Slot& from, Slot* to) {
    if constexpr (Moves()) {
      AllocatorTraits::construct(allocator, to, Config::Movable(from));
    } else {
      AllocatorTraits::construct(allocator, to, std::as_const(from));
    }
  }

  // A query that fits a register is passed in one, and need not be stored.
  template <typename Query>
  using Passed =
      std::conditional_t<std::is_scalar_v<Query>, const Query, const Query&>;

  template <Outcome kAbsent, typename Query>
  [[gnu::noinline]] twi_place CallFindFurther(Passed<Query> query,
                                              uint64_t hash) const {
    return FindFurther<kAbsent, Query>(query, hash);
  }

  // Goes on from where Find gave up.
  template <Outcome kAbsent, typename Query>
  TWI_INLINED_IF_OPTIMISED twi_place FindFurther(Passed<Query> query,
                                                 uint64_t hash) const {
    twi_group* group = twi_home(&state(), hash);
    uint32_t candidates = twi_matches(group, hash) & TWI_ALL_SLOTS;
    size_t wrong = candidates != 0;
    candidates &= candidates - 1;
    for (size_t passed = 0;;) {
      for (; candidates != 0; candidates &= candidates - 1) {
        const size_t index = twi_first_slot(candidates);
        if (traits.IsMatch(
                query, Config::KeyOf(SlotsOf<Slot>(state(), group)[index]))) {
          monitor.Looked(Outcome::kHit, passed, wrong);
          return {group, index};
        }
        ++wrong;
      }
      if (!twi_overflowed(group, hash) || passed == state().last_group) {
        monitor.Looked(kAbsent, passed, wrong);
        return {};
      }
      group = twi_step(&state(), group, ++passed);
      candidates = twi_matches(group, hash) & TWI_ALL_SLOTS;
    }
  }

  [[gnu::always_inline]] Slot* Inside() const { return storage_.Inside(); }
  [[gnu::always_inline]] Cursor CursorInside() const {
    if constexpr (Config::kSmall) return Cursor::Alone(Inside());
    return Cursor();
  }
  // Mends the part of the state that an element inside had overwritten.
  [[gnu::always_inline]] void BecomeEmpty() {
    const uint64_t settings = state().packed % TWI_ONE_ENTRY;
    storage_.state = twi_empty_state();
    storage_.state.packed = settings;
  }
  template <typename... Args>
  [[gnu::always_inline]] Cursor ConstructInside(Args&&... args) {
    Guard mend([this] { BecomeEmpty(); });
    AllocatorTraits::construct(allocator, Inside(),
                               std::forward<Args>(args)...);
    mend.Dismiss();
    storage_.state.packed += TWI_ONE_ENTRY;
    return CursorInside();
  }
  void EraseInside() {
    AllocatorTraits::destroy(allocator, Inside());
    BecomeEmpty();
  }
  void MoveStorage(Storage<Config>& from, Storage<Config>& to) noexcept {
    if constexpr (Config::kSmall) {
      static_assert(Config::NothrowMove(),
                    "a small table's elements must move without throwing");
      if (twi_form(&from.state) == TWI_NO_BLOCK && twi_size(&from.state) != 0) {
        to.state.packed = from.state.packed;
        // Not through the allocator, since the element keeps its own.
        std::construct_at(to.Inside(), Config::Movable(*from.Inside()));
        return std::destroy_at(from.Inside());
      }
    }
    to.state = from.state;
  }
  // Moves the element inside to a first block.
  void MoveOutside() {
    const uint64_t raw_hash = RawHash(Config::KeyOf(*Inside()), 0);
    const size_t first_capacity = CapacityFor(2);
    twi_state fresh = LayOut(first_capacity, 0);
    const twi_place place = twi_fill(&fresh, Mix(raw_hash, 0));
    twi_finish_filling(&fresh);
    Guard abandon([&] { Memory::Free(allocator, fresh); });
    Relocate(*Inside(), Cursor(fresh, place).slot);
    abandon.Dismiss();
    EraseInside();
    storage_.state = fresh;
    Rebuilt(monitor.Now());
    monitor.Inserted(raw_hash, *place.group, 1);
  }

  [[gnu::noinline]] twi_place MakeRoomAndAdopt(Slot& element,
                                               uint64_t raw_hash) {
    twi_place place;
    if (HoldsInside()) {
      MoveOutside();
      place = {state().groups, 1};
      if (state().last_group == 0) return AdoptAt(place, element, raw_hash);
    }
    // Such tables are a library's own, and not worth three more copies of code.
    constexpr bool kFavorsSize = Config::kMode == TableMode::kOnRequest;
    if (!Config::kOrdered && !kFavorsSize && Config::NothrowMove() &&
        twi_can_widen(&state())) {
      const size_t form = twi_form(&state());
      form == TWI_NO_BLOCK      ? Widen<0>()
      : form == TWI_THREE_SLOTS ? Widen<3>()
                                : Widen<7>();
      return AdoptAt({state().groups, size()}, element, raw_hash);
    }
    const size_t wanted =
        Checked(twi_capacity_for_insert(&state(), MaxCapacity()));
    const uint32_t new_salt = twi_next_salt(&state(), wanted);
    if (SaltsItself<Traits, Key> && new_salt != state().salt) {
      raw_hash = RawHash(Config::KeyOf(element), new_salt);
    }
    place = RebuildWith(&element, Mix(raw_hash, new_salt), wanted, new_salt);
    monitor.Inserted(raw_hash, *place.group, size());
    return place;
  }

  [[gnu::always_inline]] twi_place AdoptAt(twi_place place, Slot& element,
                                           uint64_t raw_hash) {
    Relocate(element, Cursor(state(), place).slot);
    twi_occupy(&state(), place, Mix(raw_hash, state().salt));
    monitor.Inserted(raw_hash, *place.group, size());
    return place;
  }

  // The quick way for a short table of `kSize` elements to grow.
  template <size_t kSize>
  [[gnu::always_inline]] void Widen() {
    const uint64_t start_ns = monitor.Now();
    const size_t wider = twi_next_capacity(kSize);
    void* block = Memory::Allocate(allocator, wider);
    twi_state old = state();
    twi_widen(&state(), Memory::kShape, block, wider);
    if constexpr (kSize != 0) {
      Slot* from = TWI_AT(Slot, old.groups, sizeof(twi_group));
      Slot* to = TWI_AT(Slot, state().groups, sizeof(twi_group));
#pragma GCC unroll 7
      for (size_t i = 0; i < kSize; ++i) {
        Relocate(from[i], to + i);
        AllocatorTraits::destroy(allocator, from + i);
      }
      Memory::Free(allocator, old);
    }
    Rebuilt(start_ns);
  }

  [[gnu::always_inline]] twi_state LayOut(size_t new_capacity,
                                          uint32_t new_salt) {
    twi_state fresh = twi_lay_out(&state(), Memory::kShape,
                                  Memory::Allocate(allocator, new_capacity),
                                  new_capacity, new_salt);
    ResetOrder(fresh);
    return fresh;
  }
  static void ResetOrder(const twi_state& of) {
    if (Config::kOrdered && twi_form(&of) != TWI_NO_BLOCK) {
      Ring::Of(of, Memory::kShape.slot_bytes).Reset();
    }
  }

  // Moves every element into a new block, and then `newcomer` if there is one.
  // Returns where that went.
  [[gnu::noinline]] twi_place RebuildWith(Slot* newcomer,
                                          uint64_t newcomer_hash,
                                          size_t new_capacity,
                                          uint32_t new_salt) {
    // If moving spoils the old elements, whatever can throw must come first.
    constexpr bool kSpoils =
        Moves() && !std::is_trivially_copy_constructible_v<Slot>;
    constexpr bool kHashFirst = kSpoils && !HashNeverThrows();
    // Destroying each while it is in the cache saves a second pass.
    constexpr bool kDestroyEarly = kSpoils && Config::NothrowMove();
    monitor.BeforeChange();
    const uint64_t start_ns = monitor.Now();
    Scratch<uint64_t, Allocator> hashes(allocator, kHashFirst ? size() : 0);
    if constexpr (kHashFirst) {
      ForEach([&](Slot& slot) {
        hashes.Add(HashOf(Config::KeyOf(slot), new_salt));
      });
    }
    twi_state fresh = LayOut(new_capacity, new_salt);
    uint16_t* unbuilt_tag = nullptr;
    Guard abandon([this, &unbuilt_tag, spoiled = fresh]() mutable {
      twi_finish_filling(&spoiled);
      if (unbuilt_tag != nullptr) *unbuilt_tag = 0;
      Discard(spoiled);
    });
    const auto add = [&](Slot & slot, uint64_t hash)
        __attribute__((always_inline)) {
      const twi_place place = twi_fill(&fresh, hash);
      Cursor to(fresh, place);
      unbuilt_tag = &place.group->words[place.index];
      Relocate(slot, to.slot);
      unbuilt_tag = nullptr;
      if constexpr (Config::kOrdered) to.ring.Append(to.position);
      return place;
    };
    size_t done = 0;
    for (Cursor at = First(); at.slot != nullptr; at.Advance()) {
      add(*at.slot, kHashFirst ? hashes[done++]
                               : HashOf(Config::KeyOf(*at.slot), new_salt));
      if constexpr (kDestroyEarly) AllocatorTraits::destroy(allocator, at.slot);
    }
    const twi_place place =
        newcomer ? add(*newcomer, newcomer_hash) : twi_place{};
    abandon.Dismiss();
    if constexpr (!kDestroyEarly) DestroyElements(state());
    Memory::Free(allocator, state());
    storage_.state = fresh;
    if (newcomer != nullptr) state().packed += TWI_ONE_ENTRY;
    twi_finish_filling(&state());
    Rebuilt(start_ns);
    return place;
  }

  [[gnu::always_inline]] void Rebuilt([[maybe_unused]] uint64_t start_ns) {
    monitor.InvalidateIterators();
    monitor.Finished({Name(), ReportsStats(), capacity(),
                      Memory::Bytes(capacity()), start_ns});
  }

  void DestroyElements(const twi_state& of) {
    if constexpr (!std::is_trivially_destructible_v<Slot>) {
      if (twi_form(&of) == TWI_NO_BLOCK) return;
      for (auto at = MemoryCursor<Slot>::First(of); at.slot; at.Advance()) {
        AllocatorTraits::destroy(allocator, at.slot);
      }
    }
  }
  [[gnu::always_inline]] void Discard(const twi_state& old) {
    DestroyElements(old);
    Memory::Free(allocator, old);
  }
};

}  // namespace tickwell::table_internal
