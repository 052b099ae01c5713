#pragma once

#include <string_view>

namespace tickwell {

// A symbol version goes, and so do suffixes such as ".cold" and ".constprop.0",
// which mark copies and pieces of one function. ".part.0" stays: the function
// calls that piece, which would otherwise look like recursion.
inline std::string_view PlainSymbol(std::string_view symbol) {
  symbol = symbol.substr(0, symbol.find('@', 1));
  if (symbol.find('.') == std::string_view::npos) return symbol;
  for (const std::string_view suffix :
       {".cold", ".constprop.", ".isra.", ".lto_priv.", ".localalias", ".llvm.",
        ".__uniq.", ".__part."}) {
    const size_t at = symbol.find(suffix);
    if (at == std::string_view::npos || at == 0) continue;
    // Other languages have dots within their names: Go's "main.coldStart".
    const size_t end = at + suffix.size();
    const bool is_whole_word =
        end == symbol.size() ||
        std::string_view(".0123456789").find(symbol[end]) !=
            std::string_view::npos;
    if (is_whole_word) symbol = symbol.substr(0, at);
  }
  return symbol;
}

}  // namespace tickwell
