#include "bench/analysis/profiles.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>

namespace tickwell::bench {
namespace {

constexpr int64_t kPeriodNs = 1'000'000;

// Has a frame for each function: f0, f1 and so on, every third one native.
Profile ProfileOfFunctions(uint32_t count) {
  Profile profile;
  profile.weight_types = {{"cpu", "nanoseconds"}};
  profile.recording.period_ns = kPeriodNs;
  profile.threads.push_back({.name = "main"});
  for (uint32_t i = 0; i < count; ++i) {
    const std::string name = fmt::format("f{}", i);
    const FunctionId function =
        i % 3 == 2 ? profile.InternNativeFunction(name, "libvm.so")
                   : profile.InternScriptFunction(
                         name, fmt::format("file{}.lua", i % 20), i + 1);
    profile.frames.Intern({.function = function, .line = i + 2});
  }
  return profile;
}

void AddSample(StackId stack, Profile& profile) {
  profile.threads[0].samples.Append({.stack = stack}, kPeriodNs);
}

FrameId RandomFrame(const Profile& profile, std::mt19937& random) {
  if (random() % 8 == 0) return FrameId{1};
  return static_cast<FrameId>(1 + random() % (profile.frames.size() - 1));
}

}  // namespace

Profile WideProfile(uint32_t children) {
  Profile profile = ProfileOfFunctions(2);
  const FrameId callers[] = {FrameId{0}, FrameId{1}, FrameId{1}};
  const StackId parent = profile.stacks.Intern(callers);
  std::mt19937 random(1);
  Samples& samples = profile.threads[0].samples;
  for (uint32_t i = 0; i < children; ++i) {
    const FunctionId function =
        profile.InternNativeFunction(fmt::format("{:#x}", 0x1000 + 4 * i), "");
    const FrameId frame = profile.frames.Intern({.function = function});
    const uint32_t ticks = 1 + random() % 100;
    samples.Append(
        {.stack = profile.stacks.Intern(parent, frame), .ticks = ticks},
        ticks * kPeriodNs);
  }
  return profile;
}

Profile ScatteredProfile(uint32_t stacks) {
  Profile profile = ProfileOfFunctions(5000);
  profile.stacks.Intern(StackId::kEmpty, FrameId{0});
  std::mt19937 random(2);
  while (profile.stacks.size() <= stacks) {
    const auto parent =
        static_cast<StackId>(1 + random() % (profile.stacks.size() - 1));
    AddSample(profile.stacks.Intern(parent, RandomFrame(profile, random)),
              profile);
  }
  return profile;
}

Profile ServerProfile(uint32_t samples) {
  Profile profile = ProfileOfFunctions(20'000);
  const StackId root = profile.stacks.Intern(StackId::kEmpty, FrameId{0});
  const std::vector<StackId>& earlier = profile.threads[0].samples.stacks;
  std::mt19937 random(3);
  for (uint32_t i = 0; i < samples; ++i) {
    StackId stack = i == 0 ? root : earlier[random() % i];
    for (int returns = random() % 5; returns > 0 && stack != root; --returns) {
      stack = profile.stacks.parent(stack);
    }
    for (int calls = 1 + random() % 8; calls > 0; --calls) {
      stack = profile.stacks.Intern(stack, RandomFrame(profile, random));
    }
    AddSample(stack, profile);
  }
  return profile;
}

Profile DeepProfile(uint32_t depth) {
  Profile profile = ProfileOfFunctions(4);
  StackId stack = profile.stacks.Intern(StackId::kEmpty, FrameId{0});
  for (uint32_t level = 1; level < depth; ++level) {
    stack = profile.stacks.Intern(stack, FrameId{std::max(level % 4, 1U)});
  }
  AddSample(stack, profile);
  return profile;
}

}  // namespace tickwell::bench
