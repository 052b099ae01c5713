// The page's script and style sheet, which the build bundles from page/.

#pragma once

#include <string_view>

namespace tickwell {

std::string_view PageScript();
std::string_view PageStyle();

}  // namespace tickwell
