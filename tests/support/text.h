#pragma once

#include <string>
#include <string_view>

namespace tickwell::testing {

inline bool Has(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

}  // namespace tickwell::testing
