#pragma once

#include <filesystem>
#include <system_error>

namespace tickwell {

// Where this program's shared libraries belong: in Bazel's output, or else in
// the package.
inline std::filesystem::path LibraryFolder() {
  std::error_code error;
  const std::filesystem::path bin =
      std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
  const bool is_in_bazel = bin.native().ends_with("/profiler/cli");
  return (bin / (is_in_bazel ? "../../runtime" : "../lib")).lexically_normal();
}

}  // namespace tickwell
