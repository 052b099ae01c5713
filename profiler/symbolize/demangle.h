#pragma once

#include <string>
#include <string_view>

namespace tickwell {

// The name that a function has in its source, from a C++ or Rust (legacy or v0)
// symbol. Any other becomes its PlainSymbol.
std::string Demangle(std::string_view symbol);

}  // namespace tickwell
