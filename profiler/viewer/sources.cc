#include "profiler/viewer/sources.h"

#include <sys/stat.h>

#include <algorithm>
#include <optional>

#include "profiler/analysis/costs.h"
#include "profiler/base/files.h"

namespace tickwell {
namespace {

constexpr size_t kMaxSourceFileBytes = size_t{4} << 20;
constexpr size_t kMaxAllSourceBytes = size_t{32} << 20;

std::vector<StringId> FilesBySamples(const Profile& profile) {
  std::vector<uint64_t> samples(profile.strings.size());
  std::vector<StringId> files;
  for (const LineCost& line : StackCosts(profile).ByLine()) {
    const StringId file = profile.functions[line.function].file;
    if (file == StringId::kEmpty) continue;
    if (samples[Index(file)] == 0) files.push_back(file);
    samples[Index(file)] += 1 + line.cost.self.samples;
  }
  std::ranges::stable_sort(files, std::ranges::greater(),
                           [&](StringId file) { return samples[Index(file)]; });
  return files;
}

std::optional<std::string> ReadSourceText(const std::string& path,
                                          size_t max_bytes) {
  // A pipe or a device could block for ever, and /proc's files have no size.
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
      status.st_size == 0) {
    return std::nullopt;
  }
  Result<std::string> text = ReadFile(path, max_bytes);
  if (!text || text->find('\0') != std::string::npos) return std::nullopt;
  return std::move(*text);
}

}  // namespace

std::vector<SourceFile> ReadSampledSources(const Profile& profile) {
  std::vector<std::string_view> folders = {profile.recording.directory, "."};
  std::erase(folders, "");
  std::vector<SourceFile> sources;
  size_t room = kMaxAllSourceBytes;
  for (const StringId file : FilesBySamples(profile)) {
    const std::string_view name = profile.strings[file];
    for (const std::string_view folder : folders) {
      const std::string path = name.starts_with('/')
                                   ? std::string(name)
                                   : fmt::format("{}/{}", folder, name);
      auto text = ReadSourceText(path, std::min(room, kMaxSourceFileBytes));
      if (!text) continue;
      room -= text->size();
      sources.push_back({file, std::move(*text)});
      break;
    }
  }
  return sources;
}

}  // namespace tickwell
