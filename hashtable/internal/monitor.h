// A table tells its monitor what it does.

#pragma once

#include <cstddef>
#include <cstdint>

#include "tickwell/hashtable/internal/group.h"
#include "tickwell/hashtable/mode.h"

namespace tickwell::table_internal {

struct NoStamp {
  template <typename Cursor>
  [[gnu::always_inline]] void CheckElement(const Cursor&) const {}
};

template <TableMode kMode>
struct Monitor {
  static constexpr bool kCounts = false;
  static constexpr bool kChecks = false;
  using Stamp = NoStamp;
  Stamp stamp() const { return {}; }
};

}  // namespace tickwell::table_internal
