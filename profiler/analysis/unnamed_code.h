// Functions of a library that are known only by address, as "libz.so.1+0x4f20".

#pragma once

#include <optional>
#include <string_view>

#include "profiler/model/profile.h"

namespace tickwell {

// What stands before the "+0x"; nothing for a function that has a name.
std::optional<std::string_view> LibraryOfUnnamed(const Profile& profile,
                                                 FunctionId function);

// Where a named function calls such code of its own library, directly or
// through more of it, one frame takes the place of all that code. It is called
// "[unnamed code under NAME]". The function `kept` stays.
void GroupUnnamedCode(std::optional<FunctionId> kept, Profile& profile);

}  // namespace tickwell
