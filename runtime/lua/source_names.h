#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tickwell::lua {

// Empty for a pipe or a device, whose bytes are the program's to read.
std::string ReadSourceFile(const std::string& path);

// A chunk's name as Lua's own messages show it, but without shortening a path.
std::string ResourceOf(std::string_view source);

// The name that the function defined on `line` (from 1) of `text` is given
// there: "M.run" in `function M.run()` or `M.run = function()`. Empty if it
// plainly has none, and absent if the line alone cannot tell.
std::optional<std::string> NameFromSource(std::string_view text, uint32_t line);

}  // namespace tickwell::lua
