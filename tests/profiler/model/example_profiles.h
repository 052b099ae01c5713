// Profiles for tests, and ways to compare them that do not depend on ids.

#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "profiler/model/profile.h"

namespace tickwell::testing {

// Uses every field of release 0.1. testdata/version1.tw holds it, so it must
// not change.
Profile RichProfile();

// CPU time in whole microseconds, on up to three threads with timelines.
Profile RandomProfile(uint64_t seed);

// Everything that samples and markers reach, as text.
std::string Describe(const Profile& profile);
std::string DescribeFrame(const Profile& profile, FrameId frame);

// The default weight of each "root;...;leaf", over all threads.
using StackWeights = std::map<std::string, double>;
StackWeights WeighStacks(const Profile& profile);

// The first broken invariant of profile.h, or nothing.
std::string FindFault(const Profile& profile);

}  // namespace tickwell::testing
