// PartsFolder is a recording's temporary folder. Every user can reach the
// socket in it, and only `tickwell` the files.

#pragma once

#include <string>

#include "profiler/base/result.h"

namespace tickwell {

class PartsFolder {
 public:
  PartsFolder() = default;
  PartsFolder(const PartsFolder&) = delete;
  PartsFolder& operator=(const PartsFolder&) = delete;
  ~PartsFolder();

  Status Create();
  const std::string& path() const { return path_; }
  std::string private_path() const { return path_ + "/parts"; }

  // Leaves the folder in place, for when its contents could not be saved.
  void Keep() { is_kept_ = true; }

 private:
  std::string path_;
  bool is_kept_ = false;
};

}  // namespace tickwell
