// Small rules about names that analysis and the file formats share.

#pragma once

#include <string>
#include <string_view>

#include "profiler/model/profile.h"

namespace tickwell {

// The frames that end the samples of TW_STATE_GC and TW_STATE_COMPILER.
inline constexpr char kGarbageCollectorName[] = "(garbage collector)";
inline constexpr char kCompilerName[] = "(compiler)";

// Of ASCII letters, whatever the locale.
inline std::string LowerCase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

inline std::string_view BaseName(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

// A thread's name, or else "thread TID", or else "main".
inline std::string ThreadName(const Thread& thread) {
  if (!thread.name.empty()) return thread.name;
  return thread.tid == 0 ? "main" : "thread " + std::to_string(thread.tid);
}

}  // namespace tickwell
