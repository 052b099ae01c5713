#include "bench/tables/vm/identifiers.h"

#include <cctype>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>

namespace tickwell::bench::vm {
namespace {

bool IsWordLetter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

// The length of the comment, word or other character that `text` starts with.
size_t TokenLength(std::string_view text) {
  if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
  if (text.starts_with("/*")) return std::min(text.find("*/"), text.size());
  return std::max<size_t>(
      std::ranges::find_if_not(text, IsWordLetter) - text.begin(), 1);
}

}  // namespace

Identifiers ReadIdentifiers(const std::string& folder, std::string& text) {
  std::error_code error;
  std::set<std::string> paths;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(folder, error)) {
    if (entry.is_regular_file()) paths.insert(entry.path());
  }
  for (const std::string& path : paths) {
    std::ifstream file(path);
    text.append(std::istreambuf_iterator<char>(file), {});
  }
  std::vector<std::string_view> uses;
  for (std::string_view rest = text; !rest.empty();) {
    const size_t length = TokenLength(rest);
    if (IsWordLetter(rest[0]) && std::isdigit(rest[0]) == 0)
      uses.push_back(rest.substr(0, length));
    rest.remove_prefix(length);
  }
  const size_t distinct = std::set(uses.begin(), uses.end()).size();
  return {uses, {uses.begin(), uses.end()}, distinct};
}

}  // namespace tickwell::bench::vm
