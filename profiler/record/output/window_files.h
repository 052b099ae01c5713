// WindowFiles names the files of a recording in windows, and removes old ones.

#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "profiler/base/result.h"

namespace tickwell {

// Ends the name of a .tw window for as long as it is being written.
inline constexpr std::string_view kUnfinishedSuffix = ".part";

// On CLOCK_MONOTONIC: the next multiple of the period on the wall clock, so
// that the windows of separate processes line up.
int64_t NextWindowEndNs(int64_t period_ns);

class WindowFiles {
 public:
  // Fails if files cannot be made beside `path`. A `keep` of 0 keeps all.
  static Result<WindowFiles> Create(const std::string& path, uint32_t keep);

  // An absolute path that no file has. Names sort by time.
  std::string PathFor(int64_t start_unix_ns) const;
  // For a file that is now complete. Only such files are ever removed.
  void Add(std::string path);

 private:
  std::string stem_;
  std::string extension_;
  uint32_t keep_ = 0;
  std::deque<std::string> kept_;
};

}  // namespace tickwell
