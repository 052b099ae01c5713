// What the environment, or the program, has asked of statistics. TICKWELL_STATS
// asks for a dump at exit with any value but 0, on each growth too if it holds
// "growth", and as JSON if it holds "json".

#pragma once

#include <cstdlib>
#include <cstring>

namespace tickwell::stats_internal {

struct Request {
  bool at_exit;
  bool on_growth;
  bool as_json;
};

inline Request ReadRequest() {
  const char* value = std::getenv("TICKWELL_STATS");
  if (value == nullptr || *value == '\0') return {};
  return {std::strcmp(value, "0") != 0, strcasestr(value, "growth") != nullptr,
          strcasestr(value, "json") != nullptr};
}

// Read once, without the guard of a static, which a fork could leave locked.
inline Request TheRequest() {
  static unsigned known = 0;
  unsigned bits = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (bits == 0) {
    const Request read = ReadRequest();
    bits = 8u | (read.at_exit ? 4u : 0) | (read.on_growth ? 2u : 0) |
           (read.as_json ? 1u : 0);
    __atomic_store_n(&known, bits, __ATOMIC_RELAXED);
  }
  return {(bits & 4) != 0, (bits & 2) != 0, (bits & 1) != 0};
}

// Whether tables of TableMode::kOnRequest count. The environment is read as the
// module loads, since a later getenv could race with the host's setenv. Being a
// template, it costs nothing in a module without such tables.
template <typename = void>
struct Switch {
  static bool IsOn() {
    return by_environment || __atomic_load_n(&by_program, __ATOMIC_RELAXED);
  }

  static inline const bool by_environment = ReadRequest().at_exit;
  static inline bool by_program = false;
};

}  // namespace tickwell::stats_internal
