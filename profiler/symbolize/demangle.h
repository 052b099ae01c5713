#pragma once

#include <string>
#include <string_view>

namespace tickwell {

// The name that a function has in its source, from a C++ or Rust (legacy or v0)
// symbol. Other symbols stay as they are. A symbol version goes, and so do
// suffixes such as ".cold" and ".constprop.0", which mark copies and pieces of
// one function. ".part.0" stays: the function calls that piece, which would
// otherwise look like recursion.
std::string Demangle(std::string_view symbol);

}  // namespace tickwell
