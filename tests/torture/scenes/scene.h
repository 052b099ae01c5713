// A scene is one way for a host to be hard on a profiler.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tickwell/tickwell.hpp"

namespace tickwell::torture {

struct Scene {
  const char* name;
  // A few milliseconds of work. Its result depends on nothing but the seed, and
  // several threads run it at once.
  uint64_t (*round)(uint64_t seed);
  // Runs once, before the first round, and may change the profile's options.
  void (*prepare)(tw_profile_options& options) = nullptr;
  // Runs once the profile has started.
  void (*begin)() = nullptr;
  // Whether the profile may fail, or lose count, because it is denied memory.
  bool starves_the_library = false;
};

std::vector<Scene> ContentionScenes();
std::vector<Scene> LanguageScenes();
std::vector<Scene> ProcessScenes();
std::vector<Scene> RuntimeScenes();
std::vector<Scene> ShortageScenes();
std::vector<Scene> StackScenes();

// Makes, runs, moves and frees machine code, under names that follow from the
// seed.
inline constexpr int kFunctionsCompiledAtOnce = 30;
uint64_t CompileAndRun(tw_vm* vm, uint64_t seed);

// Half of the fibers are announced. Each is unmapped as soon as it has run.
uint64_t FiberRound(uint64_t seed);

// Uses most of the API, and carries on whatever fails.
uint64_t BusyRuntimeRound(uint64_t seed);

// The folder in which scenes may make files.
extern std::string scratch_folder;

// Ends the process with a message unless `holds`.
void Require(bool holds, const char* what);

// Recursive arithmetic in integer and vector registers, about 1 us a step, that
// also checks errno as it goes.
uint64_t Churn(uint64_t seed, int steps);
inline uint64_t ChurnRound(uint64_t seed) { return Churn(seed, 1000); }

}  // namespace tickwell::torture
