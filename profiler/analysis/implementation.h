// The implementation filter: which functions a view of script or of native code
// shows.

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "profiler/model/profile.h"

namespace tickwell {

enum class Implementation : uint8_t { kCombined, kScript, kNative };

// Reads "combined", "script" or "js", and "native" or "cpp", in any case.
std::optional<Implementation> ParseImplementation(std::string_view name);
// "combined", "script", "native".
std::string_view ImplementationName(Implementation implementation);

// An address outside every module and code map: "0x..." with no resource.
bool IsUnnamedCode(const Profile& profile, FunctionId function);

bool IsShown(const Profile& profile, FunctionId function,
             Implementation implementation);
// IsShown for each frame's function, by frame id.
std::vector<bool> ShownFrames(const Profile& profile,
                              Implementation implementation);

}  // namespace tickwell
