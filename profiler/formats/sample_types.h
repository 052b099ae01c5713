// Chooses which of a profile's sample types is used.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"

namespace tickwell {

// Makes `type` the default. Every profile has "samples": if the file does not,
// it is added, and counts the ticks of the clock or else of the default type.
Status ChooseSampleType(const std::string& type, Profile& profile);

// If the default type has no weight and another has, that one becomes the
// default, with a warning.
void AvoidEmptySampleType(Profile& profile);

// Apart from the default and "samples".
std::vector<std::string_view> OtherTypesWithWeight(const Profile& profile);

}  // namespace tickwell
