// What statistics call a table whose traits have no name. It is made by the
// compiler, and so needs no RTTI.

#pragma once

#include <cstddef>
#include <string_view>

namespace tickwell::table_internal {

// GCC writes "... [with T = int]", and Clang "... [T = int]".
template <typename T>
constexpr auto TypeName() {
  const std::string_view signature = __PRETTY_FUNCTION__;
  const size_t start = signature.find("T = ") + 4;
  return signature.substr(start, signature.size() - 1 - start);
}

template <typename Element, typename Traits>
struct UnnamedTable {
  static constexpr std::string_view kParts[] = {
      "unnamed: ", TypeName<Element>(), " by ", TypeName<Traits>()};

  constexpr UnnamedTable() {
    char* end = text;
    for (const std::string_view part : kParts) {
      for (const char letter : part) *end++ = letter;
    }
  }

  char text[kParts[0].size() + kParts[1].size() + kParts[2].size() +
            kParts[3].size() + 1] = {};
};

template <typename Element, typename Traits>
inline constexpr UnnamedTable<Element, Traits> kUnnamed;

}  // namespace tickwell::table_internal
