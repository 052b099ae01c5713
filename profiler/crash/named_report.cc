#include "profiler/crash/named_report.h"

#include <fmt/core.h>

#include <charconv>
#include <map>
#include <optional>
#include <string>

#include "profiler/symbolize/text.h"

namespace tickwell::crash {
namespace {

struct FrameLine {
  std::string_view label;  // Up to and with "#N".
  std::string path;
  uint64_t offset = 0;
  std::string build_id;
};

std::optional<FrameLine> ParseFrameLine(std::string_view line) {
  constexpr std::string_view kBuildId = " (build id ";
  constexpr size_t kAddressLetters = sizeof(" 0x0123456789abcdef ") - 1;
  size_t label_end = 0;
  do {
    const size_t mark = line.find('#', label_end);
    if (mark == line.npos) return {};
    label_end = line.find_first_not_of("0123456789", mark + 1);
    if (label_end == line.npos) return {};
  } while (!line.substr(label_end).starts_with(" 0x"));

  const size_t path_start = label_end + kAddressLetters;
  const size_t path_end = line.rfind("+0x");
  if (path_end == line.npos || path_end <= path_start) return {};
  FrameLine frame = {
      .label = line.substr(0, label_end),
      .path = std::string(line.substr(path_start, path_end - path_start))};
  const auto parsed = std::from_chars(line.begin() + path_end + 3, line.end(),
                                      frame.offset, 16);
  if (parsed.ec != std::errc()) return {};
  if (std::string_view rest(parsed.ptr, line.end());
      rest.starts_with(kBuildId)) {
    rest.remove_prefix(kBuildId.size());
    frame.build_id = rest.substr(0, rest.find(')'));
  }
  return frame;
}

std::string Describe(const SourceFrame& source, const FrameLine& frame,
                     const Symbolizer& symbolizer) {
  if (source.function.empty()) return symbolizer.NameByAddress(frame.offset);
  if (source.file.empty() || source.line == 0) {
    return fmt::format("{} ({})", source.function,
                       frame.path.substr(frame.path.rfind('/') + 1));
  }
  return fmt::format("{} ({}:{})", source.function, source.file, source.line);
}

}  // namespace

size_t NameFrames(std::string_view report, const SymbolizerOptions& options,
                  const std::function<void(std::string_view)>& emit) {
  const auto emit_as_text = [&](std::string line) {
    emit(WithoutControls(std::move(line)));
  };
  // By path and build id, and in order, for the notes at the end.
  std::map<std::pair<std::string, std::string>, Result<Symbolizer>> binaries;
  const auto open = [&](const FrameLine& frame) -> Result<Symbolizer>& {
    const std::pair key(frame.path, frame.build_id);
    if (const auto known = binaries.find(key); known != binaries.end()) {
      return known->second;
    }
    SymbolizerOptions own = options;
    own.build_id = frame.build_id;
    return binaries.emplace(key, Symbolizer::Open(frame.path, own))
        .first->second;
  };

  size_t frames = 0;
  if (report.starts_with("\xef\xbb\xbf")) report.remove_prefix(3);
  while (!report.empty()) {
    std::string_view line = report.substr(0, report.find_first_of("\r\n"));
    report.remove_prefix(line.size());
    if (report.starts_with('\r')) report.remove_prefix(1);
    if (report.starts_with('\n')) report.remove_prefix(1);

    const std::optional<FrameLine> frame = ParseFrameLine(line);
    frames += frame.has_value();
    if (!frame || !open(*frame)) {
      emit_as_text(std::string(line));
      continue;
    }
    Symbolizer& symbolizer = *open(*frame);
    const std::span<const SourceFrame> sources =
        symbolizer.Lookup(frame->offset);
    for (const SourceFrame& source : sources) {
      emit_as_text(fmt::format("{} {}{}", frame->label,
                               Describe(source, *frame, symbolizer),
                               &source == &sources.back() ? "" : " [inlined]"));
    }
  }

  for (const auto& [key, symbolizer] : binaries) {
    const std::string& fault =
        symbolizer ? symbolizer->damage() : symbolizer.error().message;
    if (!fault.empty()) emit_as_text("Some names are missing: " + fault);
  }
  return frames;
}

}  // namespace tickwell::crash
