// Finds the functions and resources that a user names.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"

namespace tickwell {

// `text` is a function's name, followed where several share it by "(file)",
// "(file:line)", "(file:line:column)", "(library)" or "#index". A file may be
// given by its base name. If no function has the name, it may be a ShortName.
// The error lists the nearest names, or how to spell each function that shares
// this one.
Result<FunctionId> FindFunction(const Profile& profile, std::string_view text);

// Reads "a;b;c". A semicolon inside a name is written "\;".
Result<std::vector<FunctionId>> FindPath(const Profile& profile,
                                         std::string_view text);

// By its whole name, or else by its base name.
Result<ResourceId> FindResource(const Profile& profile, std::string_view text);

// "a", "b" and 3 more: the first few distinct names, for a message.
std::string ListNames(std::vector<std::string> names);

}  // namespace tickwell
