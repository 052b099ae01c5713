// Core is the open-addressing table under every set and map: lookup, insertion,
// erasure and rebuilding. group.h and layout.h explain the bytes.
//
// Threads: any number of readers, or one writer.
// Failure: if allocation, hashing, comparison or a constructor throws, the
// elements are as they were, unless they can only be moved and that throws.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include "tickwell/hashtable/hash.h"
#include "tickwell/hashtable/internal/iterator.h"
#include "tickwell/hashtable/internal/layout.h"
#include "tickwell/hashtable/internal/memory.h"
#include "tickwell/hashtable/internal/monitor.h"
#include "tickwell/hashtable/internal/sizing.h"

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

// `Config` gives Key, Slot, Traits, Allocator, kOrdered, kMode, KeyOf(slot),
// and Movable(slot): what a slot is moved from.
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
  ~Core() { Discard(layout); }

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
    return SaltsItself<Traits, Key> ? raw : Fold(raw ^ with_salt, kGolden);
  }

  // Inlines only the lookups that have no collision, which are nearly all. The
  // whole loop would cost every caller its registers.
  template <bool kForInsert = false, typename Query>
  [[gnu::always_inline]] Cursor Find(const Query& query, uint64_t hash) const {
    constexpr Outcome kAbsent =
        kForInsert ? Outcome::kInsertion : Outcome::kMiss;
    const size_t position = layout.FirstGroup(hash);
    Group& group = layout.groups[position];
    const SlotMask candidates = group.Candidates(hash);
    if (candidates != 0) {
      Slot* slots = SlotAt(layout, {position, 0});
      // Runs speculatively, while the control bytes are still on their way.
      __builtin_prefetch(slots);
      const size_t index = FirstSlot(candidates);
      if (traits.IsMatch(query, Config::KeyOf(slots[index]))) [[likely]] {
        monitor.Looked(Outcome::kHit, 0, 0);
        return Cursor(layout, slots + index, group.bytes + index);
      }
    } else if (!group.Overflowed(hash)) [[likely]] {
      monitor.Looked(kAbsent, 0, 0);
      return Cursor();
    }
    const auto [slot, tag] = FindFurther<kAbsent>(query, hash);
    return slot == nullptr ? Cursor() : Cursor(layout, slot, tag);
  }

  // Constructs an element whose key is known to be absent.
  template <typename... Args>
  [[gnu::always_inline]] Cursor Insert(uint64_t raw_hash, Args&&... args) {
    monitor.BeforeChange();
    // Whether this insertion rebuilds is luck, which a check must not rely on.
    if (size >= sizing.reserved) monitor.InvalidateIterators();
    if (size >= sizing.review_at) [[unlikely]] {
      // The arguments may refer to elements, so they are used before any moves.
      Slot element = std::make_obj_using_allocator<Slot>(
          allocator, std::forward<Args>(args)...);
      const Place place = ReviewAndAdopt(element);
      return CursorAt<Cursor>(layout, place);
    }
    return CursorAt<Cursor>(layout,
                            Construct(raw_hash, std::forward<Args>(args)...));
  }

  [[gnu::always_inline]] void Erase(const Cursor& cursor) {
    monitor.BeforeChange();
    if constexpr (Config::kOrdered) layout.Unlink(cursor.position);
    if (--size < sizing.shrink_below) [[unlikely]] {
      sizing.review_at = 0;
    }
    sizing.reserved = 0;
    monitor.Erased(cursor.control(), size);
    cursor.tag() = 0;
    AllocatorTraits::destroy(allocator, cursor.slot);
  }

  Cursor First() const { return size == 0 ? Cursor() : Cursor::First(layout); }

  void Clear() {
    monitor.BeforeChange();
    monitor.InvalidateIterators();
    monitor.Cleared();
    if (layout.slots == nullptr) return;
    DestroyElements(layout);
    layout.Reset(Config::kOrdered);
    size = 0;
    sizing.Restart(layout.group_count(), 0);
  }

  size_t GroupsFor(size_t count) const {
    return sizing.GroupsFor(count, Memory::kMaxGroups);
  }
  uint64_t NextSalt() const {
    return sizing.NextSalt(salt, layout.group_count());
  }

  void Rebuild(size_t groups, uint64_t new_salt) {
    RebuildWith(nullptr, 0, groups, new_salt);
  }

  template <typename Visit>
  [[gnu::always_inline]] void ForEach(Visit visit) const {
    for (Cursor at = First(); at.slot != nullptr; at.Advance()) visit(*at.slot);
  }

  // Everything but the traits and the allocator.
  void SwapContents(Core& other) noexcept {
    std::swap(layout, other.layout);
    std::swap(salt, other.salt);
    std::swap(size, other.size);
    std::swap(sizing, other.sizing);
    monitor.Swap(other.monitor);
  }

  Layout layout;
  uint64_t salt = 0;
  size_t size = 0;
  Sizing sizing;
  [[no_unique_address]] Traits traits;
  [[no_unique_address]] Allocator allocator;
  [[no_unique_address]] Watcher monitor;

 private:
  // Whether a rebuild moves elements; it copies those whose move may throw.
  static constexpr bool Moves() {
    return Config::NothrowMove() || !std::is_copy_constructible_v<Slot>;
  }

  static const char* Name() {
    if constexpr (requires { Traits::Name(); }) return Traits::Name();
    return "unnamed";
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

  [[gnu::always_inline]] static Slot* SlotAt(const Layout& in, Place place) {
    return static_cast<Slot*>(in.slots) + place.slot();
  }
  [[gnu::always_inline]] uint64_t HashOf(const Slot& slot,
                                         uint64_t with_salt) const {
    return Mix(RawHash(Config::KeyOf(slot), with_salt), with_salt);
  }
  [[gnu::always_inline]] void Relocate(Slot& from, Slot* to) {
    if constexpr (Moves()) {
      AllocatorTraits::construct(allocator, to, Config::Movable(from));
    } else {
      AllocatorTraits::construct(allocator, to, std::as_const(from));
    }
  }

  // Goes on from where Find gave up. Returns the slot and its tag, or nulls.
  template <Outcome kAbsent, typename Query>
  [[gnu::noinline]] std::pair<Slot*, uint8_t*> FindFurther(
      const Query& query, uint64_t hash) const {
    size_t position = layout.FirstGroup(hash);
    Group* group = layout.groups + position;
    SlotMask candidates = group->Candidates(hash);
    size_t wrong = candidates != 0;
    candidates &= candidates - 1;
    for (size_t passed = 0;;) {
      for (; candidates != 0; candidates &= candidates - 1) {
        const size_t index = FirstSlot(candidates);
        Slot* slot = SlotAt(layout, {position, index});
        if (traits.IsMatch(query, Config::KeyOf(*slot))) {
          monitor.Looked(Outcome::kHit, passed, wrong);
          return {slot, group->bytes + index};
        }
        ++wrong;
      }
      if (!group->Overflowed(hash) || passed == layout.last_group) {
        monitor.Looked(kAbsent, passed, wrong);
        return {};
      }
      position = (position + ++passed) & layout.last_group;
      group = layout.groups + position;
      candidates = group->Candidates(hash);
    }
  }

  template <typename... Args>
  [[gnu::always_inline]] Place Construct(uint64_t raw_hash, Args&&... args) {
    const uint64_t hash = Mix(raw_hash, salt);
    size_t passed = 0;
    const Place place = layout.FindFree(hash, passed);
    if (passed != 0 && (sizing.overflows += passed) > sizing.overflow_limit) {
      sizing.review_at = 0;
    }
    Group& group = layout.groups[place.group];
    AllocatorTraits::construct(allocator, SlotAt(layout, place),
                               std::forward<Args>(args)...);
    if constexpr (Config::kOrdered) layout.Append(place.slot());
    ++size;
    monitor.Inserted(raw_hash, group, size);
    group.bytes[place.index] = TagOf(hash);
    return place;
  }

  [[gnu::noinline]] Place ReviewAndAdopt(Slot& element) {
    const size_t groups = layout.group_count();
    const size_t wanted =
        sizing.GroupsForInsert(groups, size, Memory::kMaxGroups);
    if (size < sizing.reserved ||
        (wanted == groups && layout.CountDeleted() == 0)) {
      sizing.Postpone(groups);
      return Construct(RawHash(Config::KeyOf(element), salt),
                       Config::Movable(element));
    }
    const uint64_t new_salt = NextSalt();
    const uint64_t raw_hash = RawHash(Config::KeyOf(element), new_salt);
    const Place place =
        RebuildWith(&element, Mix(raw_hash, new_salt), wanted, new_salt);
    ++size;
    monitor.Inserted(raw_hash, layout.groups[place.group], size);
    return place;
  }

  // Moves every element into a new block, and then `newcomer` if there is one.
  // Returns where that went.
  [[gnu::noinline]] Place RebuildWith(Slot* newcomer, uint64_t newcomer_hash,
                                      size_t groups, uint64_t new_salt) {
    // If moving spoils the old elements, whatever can throw must come first.
    constexpr bool kSpoils =
        Moves() && !std::is_trivially_copy_constructible_v<Slot>;
    constexpr bool kHashFirst = kSpoils && !HashNeverThrows();
    // Destroying each while it is in the cache saves a second pass.
    constexpr bool kDestroyEarly = kSpoils && Config::NothrowMove();
    monitor.BeforeChange();
    const uint64_t start_ns = monitor.Now();
    Scratch<uint64_t, Allocator> hashes(allocator, kHashFirst ? size : 0);
    if constexpr (kHashFirst) {
      ForEach([&](Slot& slot) { hashes.Add(HashOf(slot, new_salt)); });
    }
    Layout fresh = Memory::Allocate(allocator, groups);
    uint8_t* unbuilt_tag = nullptr;
    Guard abandon([&] {
      fresh.FinishFilling();
      if (unbuilt_tag != nullptr) *unbuilt_tag = 0;
      Discard(fresh);
    });
    size_t overflows = 0;
    const auto add = [&](Slot & slot, uint64_t hash)
        __attribute__((always_inline)) {
      const Place place = fresh.Fill(hash, overflows);
      unbuilt_tag = &fresh.groups[place.group].bytes[place.index];
      Relocate(slot, SlotAt(fresh, place));
      unbuilt_tag = nullptr;
      if constexpr (Config::kOrdered) fresh.Append(place.slot());
      return place;
    };
    size_t done = 0;
    for (Cursor at = First(); at.slot != nullptr; at.Advance()) {
      add(*at.slot, kHashFirst ? hashes[done++] : HashOf(*at.slot, new_salt));
      if constexpr (kDestroyEarly) AllocatorTraits::destroy(allocator, at.slot);
    }
    const Place place = newcomer ? add(*newcomer, newcomer_hash) : Place{};
    abandon.Dismiss();
    fresh.FinishFilling();
    if constexpr (kDestroyEarly) {
      Memory::Free(allocator, layout);
    } else {
      Discard(layout);
    }
    layout = fresh;
    salt = new_salt;
    sizing.Restart(groups, overflows);
    monitor.InvalidateIterators();
    monitor.Finished(
        {Name(), ReportsStats(), layout, Memory::Bytes(groups), start_ns});
    return place;
  }

  void DestroyElements(const Layout& of) {
    if constexpr (!std::is_trivially_destructible_v<Slot>) {
      for (auto at = MemoryCursor<Slot>::First(of); at.slot; at.Advance()) {
        AllocatorTraits::destroy(allocator, at.slot);
      }
    }
  }
  void Discard(const Layout& old) {
    if (old.slots == nullptr) return;
    DestroyElements(old);
    Memory::Free(allocator, old);
  }
};

}  // namespace tickwell::table_internal
