#include "profiler/record/output/rotation.h"

#include <cstdio>
#include <utility>

namespace tickwell {
namespace {

std::string Unfinished(const std::string& path) {
  return path + std::string(kUnfinishedSuffix);
}

}  // namespace

std::optional<LiveFile> Rotation::Open(int64_t start_unix_ns) {
  path_ = files_.PathFor(start_unix_ns);
  if (save_) return std::nullopt;
  return LiveFile::Later(Unfinished(path_));
}

Status Rotation::Close(const Profile& window,
                       const std::optional<LiveFile>& file) {
  std::string path = std::exchange(path_, {});
  if (path.empty() || (!save_ && !file)) return Fail("out of memory");
  if (save_) {
    TW_RETURN_IF_ERROR(save_(window, path));
  } else {
    Status written = file->status();
    if (written && std::rename(Unfinished(path).c_str(), path.c_str()) != 0) {
      written = FailWithErrno("write", path);
    }
    // Or a full disk would gain one more piece with every window.
    if (!written) std::remove(Unfinished(path).c_str());
    TW_RETURN_IF_ERROR(written);
  }
  files_.Add(std::move(path));
  return {};
}

}  // namespace tickwell
