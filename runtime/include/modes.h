// What a recording measures. Private to one release, and not installed.

#pragma once

#include <cstdint>

#include "tickwell/tickwell.h"

namespace tickwell {

struct Modes {
  // For a known TW_MODE_*.
  static constexpr Modes Only(uint32_t mode) {
    return {.cpu = mode == TW_MODE_CPU,
            .wall = mode == TW_MODE_WALL,
            .alloc = mode == TW_MODE_ALLOC,
            .lock = mode == TW_MODE_LOCK};
  }

  constexpr bool has_clock() const { return cpu || wall; }
  // Whether it asks for more than can be sampled from outside a process.
  constexpr bool needs_hooks() const { return alloc || lock || tasks; }

  bool cpu = false;
  bool wall = false;
  bool alloc = false;
  bool lock = false;
  bool tasks = false;  // Only with `wall`.
};

struct NamedMode {
  const char* name;
  bool Modes::*is_on;
};

inline constexpr NamedMode kNamedModes[] = {{"cpu", &Modes::cpu},
                                            {"wall", &Modes::wall},
                                            {"alloc", &Modes::alloc},
                                            {"lock", &Modes::lock}};

}  // namespace tickwell
