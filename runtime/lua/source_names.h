#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace tickwell::lua {

// A chunk's name as Lua's own messages show it, but without shortening a path.
std::string ResourceOf(std::string_view source);

// The name that the function defined on `line` (from 1) of `text` is given
// there: "M.run" in `function M.run()` or `M.run = function()`. Empty if it
// plainly has none, and absent if the line alone cannot tell.
std::optional<std::string> NameFromSource(std::string_view text, uint32_t line);

struct Chunk {
  std::string_view source;  // "@file", "=name", or its text.
  bool is_cut;              // Then `source` is only the start.
  uintptr_t address;
  std::function<std::string()> copy_whole;
};

// The same, for a chunk. Each text is read and split into lines once. For one
// thread at a time.
std::optional<std::string> NameInChunk(const Chunk& chunk, uint32_t line);

}  // namespace tickwell::lua
