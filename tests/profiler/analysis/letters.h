// Small profiles whose functions are letters, so that a stack is a string.
//   a, b: scripts of one.lua    m, n: native code of libm.so    u: unnamed code
//   c, d: scripts of two.lua    p: a built-in of libm.so
// A collapsed resource is the letter of its first function, in upper case.

#pragma once

#include <map>
#include <random>
#include <string>

#include "profiler/analysis/stacks.h"
#include "profiler/analysis/transform.h"

namespace tickwell::testing {

using Stacks = std::map<std::string, double>;  // Root first, with weights.

inline constexpr std::string_view kLetters = "abcdmnpuACM";
inline constexpr size_t kPlainLetters = 8;

inline FunctionId Letter(char letter) {
  return static_cast<FunctionId>(kLetters.find(letter));
}

inline Path PathOf(std::string_view letters) {
  Path path;
  for (const char letter : letters) path.push_back(Letter(letter));
  return path;
}

inline std::string LettersOf(const Path& path) {
  std::string letters;
  for (const FunctionId function : path) letters += kLetters[Index(function)];
  return letters;
}

// Frames get one of two lines, so that a function has several.
inline Profile ProfileOf(const Stacks& stacks) {
  Profile profile;
  profile.InternScriptFunction("a", "one.lua", 1);
  profile.InternScriptFunction("b", "one.lua", 10);
  profile.InternScriptFunction("c", "two.lua", 1);
  profile.InternScriptFunction("d", "two.lua", 10);
  profile.InternNativeFunction("m", "libm.so");
  profile.InternNativeFunction("n", "libm.so");
  profile.functions.Intern({.name = profile.strings.Intern("p"),
                            .kind = FunctionKind::kBuiltin,
                            .resource = ResourceId{3}});
  profile.InternNativeFunction("0x10", "");
  for (const uint32_t resource : {1, 2, 3}) {
    CollapsedFunction(ResourceId{resource}, profile);
  }
  profile.weight_types = {{"samples", "count"}};
  profile.threads.resize(2);
  std::minstd_rand random(1);
  for (const auto& [letters, weight] : stacks) {
    StackId stack = StackId::kEmpty;
    for (const FunctionId function : PathOf(letters)) {
      const uint32_t line = 1 + random() % 2;
      stack =
          profile.stacks.Intern(stack, profile.frames.Intern({function, line}));
    }
    profile.threads[random() % 2].samples.Append(
        {.stack = stack, .ticks = static_cast<uint32_t>(weight)}, weight);
  }
  return profile;
}

inline Stacks StacksOf(const Profile& profile) {
  Stacks stacks;
  for (const Thread& thread : profile.threads) {
    for (size_t row = 0; row < thread.samples.size(); ++row) {
      std::string letters;
      for (StackId stack = thread.samples.stacks[row]; stack != StackId::kEmpty;
           stack = profile.stacks.parent(stack)) {
        letters += kLetters[Index(FunctionOf(profile, stack))];
      }
      stacks[{letters.rbegin(), letters.rend()}] +=
          thread.samples.weights[0][row];
    }
  }
  return stacks;
}

// Stacks that often share their start, and often recurse.
inline Stacks RandomStacks(std::mt19937& random) {
  Stacks stacks;
  std::string stack;
  for (int count = 0; count < 12; ++count) {
    stack.resize(random() % (stack.size() + 1));
    for (int calls = 1 + random() % 4; calls > 0; --calls) {
      const bool recurses = !stack.empty() && random() % 4 == 0;
      stack += recurses ? stack.back() : kLetters[random() % kPlainLetters];
    }
    stacks[stack] += 1 + random() % 9;
  }
  return stacks;
}

}  // namespace tickwell::testing
