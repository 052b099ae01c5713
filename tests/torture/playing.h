// What both torture tests do with the scenes of programs/host.cc: play each
// briefly or, with TORTURE_SAMPLES set, until that many samples have been
// taken.

#pragma once

#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <sstream>

#include "tests/support/process.h"

namespace tickwell::testing {

inline constexpr int kExitPassed = 42;

inline std::vector<std::string> SceneNames() {
  std::vector<std::string> names;
  std::istringstream lines(RunProgram({"tests/torture/host"}).out);
  for (std::string name; lines >> name;) {
#if defined(__SANITIZE_ADDRESS__)
    // A sanitizer takes mimalloc's place, and its own allocator does not
    // survive a fork among threads.
    if (name.starts_with("failing_allocations") || name == "fork" ||
        name == "exit")
      continue;
#endif
    names.push_back(name);
  }
  return names;
}

inline RunOptions OptionsFor(const std::string& scene) {
  if (!scene.starts_with("failing_allocations")) return {};
  return {.environment = {"LD_PRELOAD=" +
                          AbsolutePath("tests/torture/failing_mimalloc.so")}};
}

// play(scene, engine, seconds) returns the samples taken, or nothing if the
// machine forbids the engine.
template <typename Play>
void PlayUntilEnough(Play play) {
  const char* asked = getenv("TORTURE_SAMPLES");
  const uint64_t wanted = asked != nullptr ? std::stoull(asked) : 20;
  uint64_t taken = 0;
  // A long run plays every scene at least once.
  for (bool may_stop = asked == nullptr;
       taken < wanted && !::testing::Test::HasFailure(); may_stop = true) {
    for (const std::string& scene : SceneNames()) {
      if (may_stop && taken >= wanted) break;
      taken +=
          play(scene, "perf", asked != nullptr ? "10" : "0.25").value_or(0);
      taken +=
          play(scene, "timer", asked != nullptr ? "2" : "0.25").value_or(0);
    }
    printf("%lu samples\n", taken);
    fflush(stdout);
  }
  EXPECT_GE(taken, wanted);
}

}  // namespace tickwell::testing
