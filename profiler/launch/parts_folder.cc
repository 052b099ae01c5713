#include "profiler/launch/parts_folder.h"

#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>

namespace tickwell {

PartsFolder::~PartsFolder() {
  std::error_code ignored;
  if (!path_.empty() && !is_kept_) std::filesystem::remove_all(path_, ignored);
}

Status PartsFolder::Create() {
  const char* chosen = getenv("TMPDIR");
  std::error_code error;
  std::string path =
      std::filesystem::absolute(
          chosen != nullptr && *chosen != '\0' ? chosen : "/tmp", error) /
      "tickwell-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) {
    return FailWithErrno("make a temporary folder in",
                         path.substr(0, path.rfind('/')));
  }
  path_ = std::move(path);
  if (mkdir(private_path().c_str(), 0700) != 0 ||
      chmod(path_.c_str(), 0711) != 0) {
    return FailWithErrno("create", private_path());
  }
  return {};
}

}  // namespace tickwell
