// PartsFolder is where a command's processes write while they are recorded.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"

namespace tickwell {

Result<Profile> ReadPart(const std::string& path);

class PartsFolder {
 public:
  PartsFolder() = default;
  PartsFolder(const PartsFolder&) = delete;
  PartsFolder& operator=(const PartsFolder&) = delete;
  ~PartsFolder();

  Status Create();
  const std::string& path() const { return path_; }
  std::string PathOf(std::string_view name) const;

  // Merges the first process's file with the others', and adds their warnings.
  // Fails if nothing was recorded.
  Result<Profile> Merge(const std::string& first_file) const;
  std::vector<std::string> ReadWarnings() const;
  // Leaves the folder in place, for when its contents could not be saved.
  void Keep() { is_kept_ = true; }

 private:
  std::string path_;
  bool is_kept_ = false;
};

}  // namespace tickwell
