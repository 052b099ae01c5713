// The bytes of a table object. In a small table, a lone element lies over all
// of the state but its first word, which says so.

#pragma once

#include <cstddef>
#include <cstdint>

#include "tickwell/hashtable/internal/state.h"

namespace tickwell::table_internal {

template <typename Config, bool = Config::kSmall>
struct Storage {
  typename Config::Slot* Inside() const { return nullptr; }

  twi_state state = twi_empty_state();
};

template <typename Config>
struct Storage<Config, true> {
  using Slot = typename Config::Slot;
  struct Lone {
    uint64_t packed;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a slot may well be a pointer.
    alignas(Slot) unsigned char bytes[sizeof(Slot)];
  };

  [[gnu::always_inline]] Slot* Inside() const {
    return reinterpret_cast<Slot*>(const_cast<unsigned char*>(lone.bytes));
  }

  union {
    twi_state state = twi_empty_state();
    Lone lone;
  };
};

}  // namespace tickwell::table_internal
