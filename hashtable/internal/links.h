// The insertion order of an ordered table: a ring through its occupied slots,
// kept after them in the block.

#pragma once

#include <cstddef>
#include <cstdint>

#include "tickwell/hashtable/internal/block.h"

namespace tickwell::table_internal {

struct Link {
  uint32_t previous;
  uint32_t next;
};

struct Ring {
  // Of a table that has a block.
  static Ring Of(const twi_state& state, size_t slot_bytes) {
    const size_t capacity = twi_capacity(&state);
    return {TWI_AT(Link, twi_slots(&state),
                   twi_round_up(capacity * slot_bytes, alignof(Link))),
            static_cast<uint32_t>(capacity)};
  }

  void Reset() const { links[head] = {head, head}; }
  void Append(size_t slot) const {
    const uint32_t last = links[head].previous;
    links[slot] = {last, head};
    links[last].next = links[head].previous = static_cast<uint32_t>(slot);
  }
  void Unlink(size_t slot) const {
    links[links[slot].previous].next = links[slot].next;
    links[links[slot].next].previous = links[slot].previous;
  }

  Link* links = nullptr;
  uint32_t head = 0;  // The link after those of the slots.
};

}  // namespace tickwell::table_internal
