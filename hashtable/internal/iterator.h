// Iterators. Erasing moves nothing, so one stays valid until its own element is
// erased or an insertion rebuilds the table.

#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include "tickwell/hashtable/internal/links.h"

namespace tickwell::table_internal {

template <typename Slot>
[[gnu::always_inline]] inline Slot* SlotsOf(const twi_state& state,
                                            const twi_group* group) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a slot may well be a pointer.
  return static_cast<Slot*>(twi_slots_of(&state, group, sizeof(Slot)));
}

// Describes the one element inside a small table's object. It is never written.
inline constexpr twi_group kGroupOfOne = {{0x8000}};

// A cursor is a position in a table and the way to the next. Its `slot` is null
// at the end. GCC keeps a const local cursor in memory, so the fast paths have
// none. This one goes through memory in order.
template <typename Slot>
struct MemoryCursor {
  MemoryCursor() = default;
  [[gnu::always_inline]] MemoryCursor(const twi_state& state, twi_place at)
      : MemoryCursor(SlotsOf<Slot>(state, at.group), at,
                     state.groups + state.last_group) {}

  [[gnu::always_inline]] static MemoryCursor Alone(Slot* only) {
    auto* group = const_cast<twi_group*>(&kGroupOfOne);
    return MemoryCursor(only, {group, 0}, group);
  }

  // Of a table that has a block.
  [[gnu::always_inline]] static MemoryCursor First(const twi_state& state) {
    MemoryCursor cursor(state, {state.groups, 0});
    cursor.pending = twi_occupied(cursor.group);
    cursor.Advance();
    return cursor;
  }

  [[gnu::always_inline]] void Advance() {
    do {
      while (pending == 0) {
        if (group == last) {
          slot = nullptr;
          return;
        }
        ++group;
        group_slots += TWI_GROUP_SLOTS;
        pending = twi_occupied(group);
      }
      index = twi_first_slot(pending);
      pending &= pending - 1;
    } while (group->words[index] == 0);  // Erased since `pending` was read.
    slot = group_slots + index;
    if (slot == nullptr) __builtin_unreachable();
  }

  [[gnu::always_inline]] twi_place place() const { return {group, index}; }

  Slot* slot = nullptr;
  size_t index = 0;
  Slot* group_slots = nullptr;
  twi_group* group = nullptr;
  twi_group* last = nullptr;
  uint32_t pending = 0;  // The later slots of this group that may be occupied.

 private:
  [[gnu::always_inline]] MemoryCursor(Slot* slots, twi_place at,
                                      twi_group* last_group)
      : slot(slots + at.index),
        index(at.index),
        group_slots(slots),
        group(at.group),
        last(last_group),
        pending(TWI_ALL_SLOTS & ~1u << index) {
    // Lets the compiler drop the test in `find(key) != end()`.
    if (slot == nullptr) __builtin_unreachable();
  }
};

// This one follows the links of an ordered table.
template <typename Slot>
struct InsertionCursor {
  InsertionCursor() = default;
  InsertionCursor(const twi_state& state, twi_place at)
      : slot(SlotsOf<Slot>(state, at.group) + at.index),
        slots(static_cast<Slot*>(twi_slots(&state))),
        groups(state.groups),
        // NOLINTNEXTLINE(bugprone-sizeof-expression): as above.
        ring(Ring::Of(state, sizeof(Slot))),
        position(static_cast<size_t>(slot - slots)) {}

  static InsertionCursor First(const twi_state& state) {
    InsertionCursor cursor(state, {state.groups, 0});
    cursor.position = cursor.ring.head;
    cursor.Advance();
    return cursor;
  }

  void Advance() {
    position = ring.links[position].next;
    slot = position == ring.head ? nullptr : slots + position;
  }

  twi_place place() const {
    return {groups + position / TWI_GROUP_SLOTS, position % TWI_GROUP_SLOTS};
  }

  Slot* slot = nullptr;
  Slot* slots = nullptr;
  twi_group* groups = nullptr;
  Ring ring;
  size_t position = 0;
};

// `Stamp` notices, in a debug build, that the table has changed since.
template <typename Element, typename Cursor, typename Stamp>
class Iterator {
 public:
  using iterator_category = std::forward_iterator_tag;
  using value_type = std::remove_const_t<Element>;
  using difference_type = std::ptrdiff_t;
  using pointer = Element*;
  using reference = Element&;

  Iterator() = default;
  [[gnu::always_inline]] Iterator(const Cursor& cursor, Stamp stamp)
      : cursor_(cursor), stamp_(stamp) {}
  template <typename Mutable>
  requires std::is_same_v<const Mutable, Element> &&
      (!std::is_same_v<Mutable, Element>)
          Iterator(const Iterator<Mutable, Cursor, Stamp>& other)
      : cursor_(other.cursor_), stamp_(other.stamp_) {}

  [[gnu::always_inline]] reference operator*() const { return *operator->(); }
  [[gnu::always_inline]] pointer operator->() const {
    stamp_.CheckElement(cursor_);
    return cursor_.slot;
  }

  [[gnu::always_inline]] Iterator& operator++() {
    stamp_.CheckElement(cursor_);
    cursor_.Advance();
    return *this;
  }
  Iterator operator++(int) {
    Iterator before = *this;
    ++*this;
    return before;
  }

  [[gnu::always_inline]] friend bool operator==(const Iterator& a,
                                                const Iterator& b) {
    return a.cursor_.slot == b.cursor_.slot;
  }

 private:
  template <typename, typename, typename>
  friend class Iterator;
  template <typename>
  friend class Table;

  Cursor cursor_;
  [[no_unique_address]] Stamp stamp_;
};

}  // namespace tickwell::table_internal
