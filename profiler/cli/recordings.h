// How `record` and `top` save what they have recorded.

#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"

namespace tickwell::cli {

// The extension chooses the format, and an unknown one gives a .tw file. Any
// other format gets what `convert` would make of that file.
Status SaveRecording(Profile profile, const std::string& path,
                     const std::function<void(std::string_view)>& warn);

}  // namespace tickwell::cli
