#pragma once

#include <gtest/gtest.h>

#include <string>
#include <utility>

#include "profiler/formats/load.h"
#include "profiler/formats/save.h"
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

inline std::string Replaced(std::string text, const std::string& from,
                            const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

}  // namespace tickwell::testing
