// A flame graph as a static SVG image, with no script, for places that show
// only pictures. Each box has a tooltip with its total and self time.

#pragma once

#include <string>
#include <string_view>

#include "profiler/model/profile.h"

namespace tickwell {

// Leaves out boxes too narrow to see. Says so if it cuts deep stacks, and names
// the profile's filters. `reshaping` says what else was done to it, if
// anything.
std::string FlameGraphSvg(const Profile& profile, std::string_view title,
                          std::string_view reshaping = "");

}  // namespace tickwell
