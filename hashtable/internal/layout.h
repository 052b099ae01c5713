// Layout is a table's one block of memory, and where in it a hash leads. It
// knows nothing of keys or of the slots' type, and owns nothing.
//
//   | groups (a power of two) | links (ordered tables only) | slots |
//
// Probing visits groups g, g+1, g+3, g+6, ..., which reaches each once.

#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "tickwell/hashtable/internal/group.h"

namespace tickwell::table_internal {

struct Place {
  size_t slot() const { return group * kGroupSlots + index; }

  size_t group = 0;
  size_t index = 0;
};

// Insertion order is a ring through the occupied slots. Entry `capacity` of the
// links is its head.
struct Link {
  uint32_t previous;
  uint32_t next;
};

struct Layout {
  Layout() = default;
  Layout(void* block, size_t group_count, size_t slots_offset)
      : groups(static_cast<Group*>(block)),
        slots(static_cast<char*>(block) + slots_offset),
        last_group(group_count - 1),
        shift(63 - static_cast<unsigned>(std::countr_zero(group_count))) {}

  size_t group_count() const { return slots == nullptr ? 0 : last_group + 1; }
  size_t capacity() const { return group_count() * kGroupSlots; }

  // Two shifts, because a table of one group would need a shift by 64.
  [[gnu::always_inline]] size_t FirstGroup(uint64_t hash) const {
    return hash >> 1 >> shift;
  }

  // The first free slot on the way of `hash`, of which there must be one. Marks
  // the full groups before it and adds their number to `overflows`.
  [[gnu::always_inline]] Place FindFree(uint64_t hash, size_t& overflows) {
    size_t group = FirstGroup(hash);
    for (size_t step = 1;; ++step) {
      const SlotMask free = groups[group].Free();
      if (free != 0) [[likely]] {
        return {group, FirstSlot(free)};
      }
      groups[group].MarkOverflow(hash);
      ++overflows;
      group = (group + step) & last_group;
    }
  }

  // Takes a slot in a new block. Successive keys of a rebuild land in the same
  // group, and loading 16 bytes just after storing one of them stalls. So until
  // FinishFilling, a group with two or more free slots keeps its count in its
  // last tag.
  [[gnu::always_inline]] Place Fill(uint64_t hash, size_t& overflows) {
    uint8_t* bytes = groups[FirstGroup(hash)].bytes;
    Place place = {FirstGroup(hash), 0};
    for (size_t step = 1; bytes[kLast - 1] != 0; ++step) [[unlikely]] {
        if (bytes[kLast] == 0) {
          bytes[kLast] = TagOf(hash);
          return {place.group, kLast};
        }
        groups[place.group].MarkOverflow(hash);
        ++overflows;
        place.group = (place.group + step) & last_group;
        bytes = groups[place.group].bytes;
      }
    place.index = bytes[kLast];
    bytes[kLast] =
        static_cast<uint8_t>(place.index == kLast - 1 ? 0 : place.index + 1);
    bytes[place.index] = TagOf(hash);
    return place;
  }
  void FinishFilling() {
    for (size_t i = 0, count = group_count(); i < count; ++i) {
      uint8_t* bytes = groups[i].bytes;
      bytes[kLast] = bytes[kLast - 1] == 0 ? 0 : bytes[kLast];
    }
  }

  // Only a full group overflows, so its free slots have all been erased.
  size_t CountDeleted() const {
    size_t deleted = 0;
    for (size_t i = 0; i < group_count(); ++i) {
      if (!groups[i].EverOverflowed()) continue;
      deleted += static_cast<size_t>(std::popcount(groups[i].Free()));
    }
    return deleted;
  }

  // Of a layout that has memory.
  void Reset(bool ordered) {
    std::memset(groups, 0, (last_group + 1) * sizeof(Group));
    const auto head = static_cast<uint32_t>(capacity());
    if (ordered) links()[head] = {head, head};
  }

  Link* links() const {
    return reinterpret_cast<Link*>(groups + last_group + 1);
  }
  void Append(size_t slot) {
    Link* ring = links();
    const auto head = static_cast<uint32_t>(capacity());
    const uint32_t last = ring[head].previous;
    ring[slot] = {last, head};
    ring[last].next = ring[head].previous = static_cast<uint32_t>(slot);
  }
  void Unlink(size_t slot) {
    Link* ring = links();
    ring[ring[slot].previous].next = ring[slot].next;
    ring[ring[slot].next].previous = ring[slot].previous;
  }

  static constexpr unsigned kLast = kGroupSlots - 1;

  Group* groups = const_cast<Group*>(&kEmptyGroup);
  void* slots = nullptr;
  size_t last_group = 0;
  unsigned shift = 63;
};

}  // namespace tickwell::table_internal
