#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tickwell::lua {

// The name that the function defined on `line` (from 1) of `text` is given
// there: "M.run" in `function M.run()` or `M.run = function()`. Empty if it
// plainly has none, and absent if the line alone cannot tell.
std::optional<std::string> NameFromSource(std::string_view text, uint32_t line);

}  // namespace tickwell::lua
