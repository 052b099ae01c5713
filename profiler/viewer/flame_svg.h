// A flame graph as a static SVG image, with no script, for places that show
// only pictures. Each box has a tooltip with its total and self time.

#pragma once

#include <string>
#include <string_view>

#include "profiler/model/profile.h"

namespace tickwell {

// Leaves out boxes too narrow to see. Says so if it cuts deep stacks.
std::string FlameGraphSvg(const Profile& profile, std::string_view title);

}  // namespace tickwell
