#pragma once

#include <fstream>
#include <string>
#include <vector>

namespace tickwell::testing {

// The text of each block of that language in a Markdown page.
inline std::vector<std::string> ExamplesIn(const std::string& page,
                                           const std::string& language) {
  std::vector<std::string> examples;
  std::ifstream text(page);
  bool is_inside = false;
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("```")) {
      is_inside = line == "```" + language;
      if (is_inside) examples.emplace_back();
    } else if (is_inside) {
      examples.back() += line + '\n';
    }
  }
  return examples;
}

}  // namespace tickwell::testing
