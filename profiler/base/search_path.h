#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

namespace tickwell {

inline bool IsExecutableFile(const std::string& path) {
  struct stat info = {};
  return stat(path.c_str(), &info) == 0 && S_ISREG(info.st_mode) &&
         access(path.c_str(), X_OK) == 0;
}

// A shell takes an empty entry of PATH for the current folder.
enum class EmptyEntry { kIsCurrentFolder, kIsSkipped };

// `folders` is a list like PATH.
inline std::optional<std::string> FindProgram(std::string_view folders,
                                              std::string_view name,
                                              EmptyEntry empty_entry) {
  for (size_t start = 0; start <= folders.size();) {
    const size_t end = std::min(folders.find(':', start), folders.size());
    std::string path(end == start ? "." : folders.substr(start, end - start));
    path.append("/").append(name);
    const bool is_skipped =
        end == start && empty_entry == EmptyEntry::kIsSkipped;
    if (!is_skipped && IsExecutableFile(path)) return path;
    start = end + 1;
  }
  return std::nullopt;
}

}  // namespace tickwell
