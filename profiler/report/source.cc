#include "profiler/report/source.h"

#include <sys/stat.h>

#include <algorithm>

#include "profiler/base/files.h"

namespace tickwell {
namespace {

constexpr uint64_t kLinesAfterLastSample = 3;

Result<std::string> ReadSource(const std::string& directory,
                               const std::string& file) {
  if (file.empty()) return Fail("the profile names no file for this function");
  const std::string folder =
      directory.empty() || file.starts_with('/') ? "" : directory + "/";
  for (const std::string& path : {folder + file, file}) {
    // A profile may name a pipe or a device, whose reading would never end.
    struct stat status = {};
    if (stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
      return ReadFile(path == "-" ? "./-" : path, kMaxSourceBytes);
    }
  }
  return Fail("there is no file {}{}", folder, file);
}

// Lines `first` to `last`, as far as the text has them.
std::vector<SourceLine> CutLines(std::string_view text, uint64_t first,
                                 uint64_t last) {
  constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";
  if (text.starts_with(kUtf8Mark)) text.remove_prefix(kUtf8Mark.size());
  std::vector<SourceLine> lines;
  for (uint32_t number = 1; number <= last && !text.empty(); ++number) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    if (number >= first) {
      lines.push_back({number, std::string(text.substr(0, end))});
    }
    text.remove_prefix(end);
    text.remove_prefix(text.starts_with("\r\n") ? 2 : !text.empty());
  }
  return lines;
}

}  // namespace

AnnotatedSource AnnotateSource(const Profile& profile, FunctionId function,
                               std::span<const LineCost> costs) {
  const Function& row = profile.functions[function];
  const auto found =
      std::ranges::lower_bound(costs, function, {}, &LineCost::function);
  costs = {found,
           std::ranges::upper_bound(costs, function, {}, &LineCost::function)};
  uint64_t first = row.line;
  uint64_t last = row.line;
  if (!costs.empty()) {
    if (first == 0 || first > costs.front().line) first = costs.front().line;
    last = costs.back().line;
  }

  AnnotatedSource source = {.function = function};
  const std::string file(profile.strings[row.file]);
  const Result<std::string> text =
      ReadSource(profile.recording.directory, file);
  if (text) source.lines = CutLines(*text, first, last + kLinesAfterLastSample);
  const size_t lines_read = source.lines.size();
  for (const LineCost& line : costs) {
    if (line.line - first < lines_read) {
      source.lines[line.line - first].cost = line.cost;
    } else {
      source.lines.push_back({line.line, std::nullopt, line.cost});
    }
  }

  if (!text) {
    source.problem =
        fmt::format("The source is not shown: {}.", text.error().message);
  } else if (costs.empty()) {
    source.problem = "No sample in this function has a line number.";
  } else if (source.lines.size() > lines_read) {
    source.problem =
        fmt::format("{} has no line {}, so it has changed since the recording.",
                    file, last);
  }
  return source;
}

}  // namespace tickwell
