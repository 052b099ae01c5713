// Tells which Lua a binary holds.
#pragma once

#include <string>
#include <string_view>

namespace tickwell::lua {

// "Lua 5.4.6", from the text of lua_ident.
inline std::string ReleaseIn(std::string_view ident) {
  const size_t start = ident.find("Lua ");
  if (start == std::string_view::npos) return "this Lua";
  ident.remove_prefix(start);
  return std::string(
      ident.substr(0, ident.find_first_not_of("0123456789.", 4)));
}

// Empty if its stacks can be read.
inline std::string CheckRelease(const std::string& release) {
  if (release.size() == 9 && release >= "Lua 5.4.4" && release <= "Lua 5.4.8")
    return "";
  return release +
         " is not supported, so its functions cannot be shown; Tickwell reads "
         "Lua 5.4.4 to 5.4.8";
}

// Whether a file of this name holds Lua and nothing else.
inline bool IsNameOfLuaAlone(std::string_view name) {
  return name.starts_with("liblua") ||
         (name.starts_with("lua") &&
          name.find_first_not_of("0123456789.-", 3) == std::string_view::npos);
}

}  // namespace tickwell::lua
