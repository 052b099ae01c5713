// Iterators. Erasing moves nothing, so one stays valid until its own element is
// erased or an insertion rebuilds the table.

#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include "tickwell/hashtable/internal/layout.h"

namespace tickwell::table_internal {

template <typename Cursor>
[[gnu::always_inline]] inline Cursor CursorAt(const Layout& layout,
                                              Place place) {
  return Cursor(
      layout, static_cast<decltype(Cursor::slot)>(layout.slots) + place.slot(),
      layout.groups[place.group].bytes + place.index);
}

// A cursor is a position in a table and the way to the next. Its `slot` is null
// at the end. This one goes through memory in order.
template <typename Slot>
struct MemoryCursor {
  MemoryCursor() = default;
  [[gnu::always_inline]] MemoryCursor(const Layout& layout, Slot* at,
                                      uint8_t* its_tag)
      : slot(at),
        index(reinterpret_cast<uintptr_t>(its_tag) % sizeof(Group)),
        group_slots(slot - index),
        group(reinterpret_cast<Group*>(its_tag - index)),
        last(layout.groups + layout.last_group),
        pending(kAllSlots & ~1u << index) {
    // Lets the compiler drop the test in `find(key) != end()`.
    if (slot == nullptr) __builtin_unreachable();
  }

  // Of a layout that has memory.
  static MemoryCursor First(const Layout& layout) {
    auto cursor = CursorAt<MemoryCursor>(layout, Place{});
    cursor.pending = cursor.group->Occupied();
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
        group_slots += kGroupSlots;
        pending = group->Occupied();
      }
      index = FirstSlot(pending);
      pending &= pending - 1;
    } while (tag() == 0);  // Erased since `pending` was read.
    slot = group_slots + index;
    if (slot == nullptr) __builtin_unreachable();
  }

  [[gnu::always_inline]] Group& control() const { return *group; }
  [[gnu::always_inline]] uint8_t& tag() const { return group->bytes[index]; }

  Slot* slot = nullptr;
  size_t index = 0;
  Slot* group_slots = nullptr;
  Group* group = nullptr;
  Group* last = nullptr;

  SlotMask pending = 0;  // The later slots of this group that may be occupied.
};

// This one follows the links of an ordered table.
template <typename Slot>
struct InsertionCursor {
  InsertionCursor() = default;
  InsertionCursor(const Layout& table, Slot* at, uint8_t* /*its_tag*/)
      : slot(at),
        layout(table),
        position(at - static_cast<Slot*>(table.slots)) {}

  static InsertionCursor First(const Layout& table) {
    InsertionCursor cursor(
        table, static_cast<Slot*>(table.slots) + table.capacity(), nullptr);
    cursor.Advance();
    return cursor;
  }

  void Advance() {
    position = layout.links()[position].next;
    slot = position == layout.capacity()
               ? nullptr
               : static_cast<Slot*>(layout.slots) + position;
  }

  Group& control() const { return layout.groups[position / kGroupSlots]; }
  uint8_t& tag() const { return control().bytes[position % kGroupSlots]; }

  Slot* slot = nullptr;
  Layout layout;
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
