// Tells a user what a file is, when it is in a format that is not read.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tickwell {

// Such as "this is a Java Flight Recorder file, which tickwell does not read",
// with a way to convert it if there is one. It goes by the file's first bytes,
// so it serves only to explain why the readers have refused a file.
std::optional<std::string> DescribeUnreadFormat(std::string_view bytes);

}  // namespace tickwell
