// Shortens demangled C++ and Rust names.

#pragma once

#include <array>
#include <string>
#include <string_view>

namespace tickwell {

// What a short name keeps.
struct NameDetail {
  bool parameters = false;
  bool template_arguments = false;
};
// The shortest first.
inline constexpr std::array<NameDetail, 4> kNameDetails = {
    {{false, false}, {true, false}, {false, true}, {true, true}}};

// "void ns::Table<int>::Add<char>(char) const" becomes "ns::Table::Add". Names
// of other shapes, and those whose brackets do not match, stay as they are.
std::string ShortName(std::string_view name, NameDetail detail = {});

}  // namespace tickwell
