// What statistics call a table whose traits have no name. It is made by the
// compiler, and so needs no RTTI.

#pragma once

#include <cstddef>

namespace tickwell::table_internal {

// GCC writes "... [with T = int]", and Clang "... [T = int]".
template <typename T>
constexpr const char* Signature() {
  return __PRETTY_FUNCTION__;
}

// Where the type stands in the signature. Both compilers end that with "]".
struct TypeName {
  constexpr explicit TypeName(const char* signature) : start(signature) {
    while (*start != '=') ++start;
    start += 2;
    while (start[size + 1] != '\0') ++size;
  }

  const char* start;
  size_t size = 0;
};

template <typename Element, typename Traits>
struct UnnamedTable {
  static constexpr TypeName kElement{Signature<Element>()};
  static constexpr TypeName kTraits{Signature<Traits>()};

  constexpr UnnamedTable() {
    char* end = text;
    const auto add = [&end](const char* part, size_t size) {
      for (size_t i = 0; i < size; ++i) *end++ = part[i];
    };
    add("unnamed: ", 9);
    add(kElement.start, kElement.size);
    add(" by ", 4);
    add(kTraits.start, kTraits.size);
  }

  char text[9 + kElement.size + 4 + kTraits.size + 1] = {};
};

template <typename Element, typename Traits>
inline constexpr UnnamedTable<Element, Traits> kUnnamed;

}  // namespace tickwell::table_internal
