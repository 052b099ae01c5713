#pragma once

#include <string>

#include "profiler/model/profile.h"

namespace tickwell {

// What a sample type weighs, in words, such as "Bytes still in use". A type
// that we do not know keeps its own name and unit.
std::string WeightTitle(const WeightType& weight);

}  // namespace tickwell
