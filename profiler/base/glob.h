// Shell patterns, in which `*` also matches a slash.

#pragma once

#include <fnmatch.h>

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace tickwell {

// `text` must be followed by a NUL, as a StringTable's are.
inline bool Matches(std::string_view text, const char* pattern) {
  return fnmatch(pattern, text.data(), 0) == 0;
}

inline bool MatchesAny(std::string_view text,
                       std::initializer_list<const char*> patterns) {
  return std::ranges::any_of(
      patterns, [&](const char* pattern) { return Matches(text, pattern); });
}

}  // namespace tickwell
