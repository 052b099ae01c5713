// Tells which Lua a binary holds.
#pragma once

#include <string>
#include <string_view>

#include "runtime/lua/dialect.h"

namespace tickwell::lua {

// "Lua 5.4.6", from the text of lua_ident.
inline std::string ReleaseIn(std::string_view ident) {
  const size_t start = ident.find("Lua ");
  if (start == std::string_view::npos) return "this Lua";
  ident.remove_prefix(start);
  return std::string(
      ident.substr(0, ident.find_first_not_of("0123456789.", 4)));
}

// Null unless its stacks can be read.
inline const Dialect* DialectOfRelease(const std::string& release) {
  if (release.size() != 9 || !release.starts_with("Lua 5.")) return nullptr;
  const Dialect* dialect = FindDialect(release[6] - '0');
  const int patch = release[8] - '0';
  return dialect != nullptr && patch >= dialect->first_patch &&
                 patch <= dialect->last_patch
             ? dialect
             : nullptr;
}

inline std::string UnknownRelease(const std::string& release) {
  return release +
         " is not supported, so its functions cannot be shown; Tickwell reads "
         "Lua 5.1.4 and 5.1.5, 5.3.3 to 5.3.6, 5.4.4 to 5.4.8, and 5.5.0";
}

// Whether a file of this name holds Lua and nothing else.
inline bool IsNameOfLuaAlone(std::string_view name) {
  return name.starts_with("liblua") ||
         (name.starts_with("lua") &&
          name.find_first_not_of("0123456789.-", 3) == std::string_view::npos);
}

}  // namespace tickwell::lua
