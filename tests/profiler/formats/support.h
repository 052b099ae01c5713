#pragma once

#include <gtest/gtest.h>

#include <string>
#include <utility>

#include "profiler/formats/load.h"
#include "profiler/formats/save.h"
#include "profiler/model/waits.h"
#include "tests/profiler/model/example_profiles.h"

namespace tickwell::testing {

inline constexpr Format kAllFormats[] = {
    Format::kTw,         Format::kFolded,     Format::kPprof,
    Format::kCpuprofile, Format::kSpeedscope, Format::kFirefox};

// Throws if it fails, which ends the test.
inline Profile Decode(std::string bytes, const LoadOptions& options = {}) {
  Result<Profile> profile = DecodeProfile(std::move(bytes), "in", options);
  EXPECT_EQ(profile ? FindFault(*profile) : profile.error().message, "");
  return std::move(profile).value();
}

inline std::string DecodeError(std::string bytes,
                               const LoadOptions& options = {}) {
  const Result<Profile> profile =
      DecodeProfile(std::move(bytes), "in", options);
  return profile ? "no error" : profile.error().message;
}

inline std::string Encode(const Profile& profile, Format format) {
  return EncodeProfile(profile, format).value();
}

// The frame that is `up` calls above the leaf of a thread's sample.
inline FrameId FrameOfSample(const Profile& profile, size_t thread, size_t row,
                             int up = 0) {
  StackId stack = profile.threads.at(thread).samples.stacks.at(row);
  for (; up > 0; --up) stack = profile.stacks.parent(stack);
  return profile.stacks.frame(stack);
}

inline StackId StackEndingIn(std::string_view leaf, Profile& profile) {
  StackId stack = StackId::kEmpty;
  for (const std::string_view name : {std::string_view("main"), leaf}) {
    Function function = {.name = profile.strings.Intern(name)};
    Frame frame;
    for (const WaitKind& kind : kWaitKinds) {
      if (kind.frame != name) continue;
      function.kind = FunctionKind::kBuiltin;
      frame.category = kind.category;
    }
    frame.function = profile.functions.Intern(function);
    stack = profile.stacks.Intern(stack, profile.frames.Intern(frame));
  }
  return stack;
}

// Works for 2 ms, sleeps until 52 ms, and works for 1 ms. The rows are out of
// order, since a wait may be written when it ends.
inline Profile SleepingProfile() {
  Profile profile = {.weight_types = {{"wall", "nanoseconds"}},
                     .threads = {{}},
                     .recording = {.period_ns = 1'000'000}};
  Samples& samples = profile.threads[0].samples;
  for (const int64_t time_ns : {0, 1'000'000, 52'000'000}) {
    samples.Append({StackEndingIn("work", profile), time_ns}, 1e6);
  }
  samples.Append({StackEndingIn("[sleep]", profile), 2'000'000}, 50e6);
  return profile;
}

// As --mode cpu,alloc,lock records it: each row weighs only in its own types.
inline Profile ProfileOfSeveralModes() {
  Profile profile = {
      .weight_types = {{"cpu", "nanoseconds"},
                       {"alloc_objects", "count"},
                       {"alloc_space", "bytes"},
                       {"lock", "nanoseconds"}},
      .threads = std::vector<Thread>(3, {.name = "app", .tid = 7}),
      .recording = {.mode = "cpu,alloc,lock", .period_ns = 1'000'000}};
  profile.threads[0].samples.Append({StackEndingIn("work", profile), 0, 3},
                                    {{3e6, 0, 0, 0}});
  profile.threads[1].samples.Append(
      {.stack = StackEndingIn("grow", profile), .ticks = 5},
      {{0, 1.5, 4096, 0}});
  profile.threads[2].samples.Append(
      {StackEndingIn("[lock]", profile), 9'000'000}, {{0, 0, 0, 2e6}});
  return profile;
}

inline std::string Replaced(std::string text, const std::string& from,
                            const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

}  // namespace tickwell::testing
