#include "profiler/launch/parts_folder.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "profiler/base/files.h"
#include "profiler/model/merge.h"
#include "profiler/model/tw_reader.h"
#include "runtime/include/preload_protocol.h"

namespace tickwell {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> DistinctLines(std::string_view text) {
  std::vector<std::string> lines;
  for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos;
       text.remove_prefix(end + 1)) {
    const std::string_view line = text.substr(0, end);
    if (std::find(lines.begin(), lines.end(), line) == lines.end()) {
      lines.emplace_back(line);
    }
  }
  return lines;
}

}  // namespace

Result<Profile> ReadPart(const std::string& path) {
  return ReadFile(path).and_then(
      [&](const std::string& bytes) { return DecodeTw(bytes, path); });
}

PartsFolder::~PartsFolder() {
  std::error_code ignored;
  if (!path_.empty() && !is_kept_) fs::remove_all(path_, ignored);
}

Status PartsFolder::Create() {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  if (error) return Fail("cannot use TMPDIR: {}", error.message());
  std::string path = fs::absolute(parent, error) / "tickwell-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) return FailWithErrno("create", path);
  path_ = std::move(path);
  return {};
}

std::string PartsFolder::PathOf(std::string_view name) const {
  return fmt::format("{}/{}", path_, name);
}

std::vector<std::string> PartsFolder::ReadWarnings() const {
  return DistinctLines(ReadFile(PathOf(preload::kWarningsFile)).value_or(""));
}

Result<Profile> PartsFolder::Merge(const std::string& first_file) const {
  std::vector<std::string> warnings = ReadWarnings();
  std::vector<std::string> paths;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(path_, error)) {
    if (entry.path().extension() == ".tw") paths.push_back(entry.path());
  }
  // By process id, which is roughly by age.
  std::sort(paths.begin(), paths.end(), [](const auto& a, const auto& b) {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  });
  if (fs::exists(PathOf(preload::kStartedFile), error)) {
    paths.insert(paths.begin(), first_file);
  }

  ProfileMerger merger;
  size_t merged = 0;
  for (const std::string& path : paths) {
    const Status added = ReadPart(path).and_then(
        [&](Profile part) { return merger.Add(std::move(part)); });
    if (added) {
      ++merged;
    } else {
      warnings.push_back("a process is left out: " + added.error().message);
    }
  }
  if (merged == 0) {
    return Fail("nothing was recorded: {}",
                warnings.empty() ? "the command ended before the sampler loaded"
                                 : warnings.front());
  }
  Profile profile = std::move(merger).Finish();
  profile.recording.warnings.insert(profile.recording.warnings.end(),
                                    warnings.begin(), warnings.end());
  return profile;
}

}  // namespace tickwell
