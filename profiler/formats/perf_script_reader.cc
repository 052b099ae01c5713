#include "profiler/formats/perf_script_reader.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "profiler/formats/perf_script_syntax.h"
#include "profiler/formats/reading.h"
#include "profiler/model/naming.h"

namespace tickwell {
namespace {

class PerfScriptReader {
 public:
  Status ReadLine(std::string_view line) {
    if (IsPerfComment(line)) return {};
    const bool is_indented = line[0] == '\t' || line[0] == ' ';
    if (is_indented && header_) {
      const auto known = frames_by_text_.find(line);
      if (known != frames_by_text_.end()) {
        path_.push_back(known->second);
        return {};
      }
    }
    if (line[0] != '\t') {
      if (const auto header = ParsePerfHeader(line)) {
        TW_RETURN_IF_ERROR(EndSample());
        // Such a record tells of a mapping or a task, and is no sample.
        if (line.find(" PERF_RECORD_") == std::string_view::npos)
          header_ = header;
        return {};
      }
    }
    if (line.starts_with("PERF_RECORD_")) return {};
    if (!is_indented || !header_) {
      return Fail("expected a sample's command, thread and time, found {}",
                  Quoted(line));
    }
    if (const auto frame = ParsePerfFrame(line)) {
      path_.push_back(InternFrame(*frame));
      frames_by_text_.try_emplace(line, path_.back());
    } else if (line.starts_with("  ") && !path_.empty()) {
      ReadSourceLine(Trim(line));
    } else {
      return Fail("expected a frame's address, found {}", Quoted(Trim(line)));
    }
    return {};
  }

  Result<Profile> Finish() && {
    TW_RETURN_IF_ERROR(EndSample());
    Recording& recording = profile_.recording;
    if (first_ns_ <= last_ns_) {
      recording.start_monotonic_ns = first_ns_;
      recording.duration_ns = last_ns_ - first_ns_;
    }
    for (Thread& thread : profile_.threads) {
      Samples& samples = thread.samples;
      if (samples.times_ns.size() != samples.size()) samples.times_ns = {};
      for (int64_t& time_ns : samples.times_ns) time_ns -= first_ns_;
      samples.weights.resize(profile_.weight_types.size());
      for (auto& column : samples.weights) column.resize(samples.size());
    }
    profile_.default_weight = profile_.weight_types.size() > 1 ? 1 : 0;
    return std::move(profile_);
  }

 private:
  FrameId InternFrame(const PerfFrame& text) {
    Frame frame = {.category = Category::kNative,
                   .is_inlined = text.module == "inlined",
                   .address = text.address};
    const std::string_view path = frame.is_inlined ? "" : text.module;
    const std::string_view library = BaseName(path);
    // These files are named after a process, and are no libraries.
    if ((library.starts_with("perf-") && library.ends_with(".map")) ||
        library.starts_with("jitted-")) {
      const CodeName code =
          ParseCodeName(text.symbol.empty() ? "[unknown]" : text.symbol);
      return profile_.frames.Intern(FrameOfCode(code, profile_));
    }
    if (library.starts_with("[kernel")) {
      frame.subcategory = profile_.strings.Intern("kernel");
    }
    frame.module =
        profile_.modules.Intern({.path = profile_.strings.Intern(path)});
    frame.function = profile_.InternNativeFunction(
        text.symbol.empty() ? NameByAddress(library, text.address)
                            : std::string(text.symbol),
        library);
    return profile_.frames.Intern(frame);
  }

  // "file:line", which `-F +srcline` prints under a frame.
  void ReadSourceLine(std::string_view text) {
    constexpr std::string_view kInlined = " (inlined)";
    Frame frame = profile_.frames[path_.back()];
    if (text.ends_with(kInlined)) {
      frame.is_inlined = true;
      text.remove_suffix(kInlined.size());
    }
    const size_t colon = text.rfind(':');
    frame.line = ParseNumber<uint32_t>(text.substr(colon + 1)).value_or(0);
    Function function = profile_.functions[frame.function];
    if (frame.line != 0 && function.kind == FunctionKind::kNative) {
      function.file = profile_.strings.Intern(text.substr(0, colon));
      frame.function = profile_.functions.Intern(function);
    }
    path_.back() = profile_.frames.Intern(frame);
  }

  // Each event has a column with its periods, after the one that counts
  // samples.
  size_t ColumnOf(const PerfHeader& header) {
    if (header.event.empty() && !header.period) return 0;
    const std::string_view base =
        header.event.substr(0, header.event.find_first_of(":/"));
    if (header.period && (base == "cpu-clock" || base == "task-clock")) {
      if (profile_.recording.period_ns == 0) {
        profile_.recording.period_ns = ToTimeNs(*header.period);
      }
      return FindOrAddWeightType(
          {std::string(ClockName(header.event)), "nanoseconds"}, profile_);
    }
    return FindOrAddWeightType(
        {std::string(header.event.empty() ? "events" : header.event), "count"},
        profile_);
  }

  // The first clock is "cpu", as in other formats. Another would count twice.
  std::string_view ClockName(std::string_view event) {
    if (first_clock_.empty()) first_clock_ = event;
    return event == first_clock_ ? "cpu" : event;
  }

  Thread& ThreadOf(const PerfHeader& header) {
    const auto [slot, is_new] = threads_.try_emplace(
        std::tuple(header.pid, header.tid, header.command), threads_.size());
    if (is_new) {
      profile_.threads.push_back({.name = std::string(header.command),
                                  .tid = header.tid,
                                  .pid = header.pid});
    }
    return profile_.threads[slot->second];
  }

  Status EndSample() {
    if (!header_) return {};
    const PerfHeader header = *std::exchange(header_, std::nullopt);
    const size_t column = ColumnOf(header);
    if (column == kMaxWeightTypes) {
      return Fail("more than {} kinds of event", kMaxWeightTypes - 1);
    }
    // Without call chains, the only frame ends the header's line.
    if (const auto frame = ParsePerfFrame(header.rest);
        frame && path_.empty()) {
      path_.push_back(InternFrame(*frame));
    }
    StackId stack = StackId::kEmpty;
    for (; !path_.empty(); path_.pop_back()) {
      stack = profile_.stacks.Intern(stack, path_.back());
    }
    if (header.time_ns) {
      first_ns_ = std::min(first_ns_, *header.time_ns);
      last_ns_ = std::max(last_ns_, *header.time_ns);
    }
    Samples& samples = ThreadOf(header).samples;
    samples.weights.resize(profile_.weight_types.size());
    for (auto& weights : samples.weights) weights.resize(samples.size());
    weights_.assign(profile_.weight_types.size(), 0);
    weights_[0] = 1;
    weights_[column] = header.period.value_or(1);
    samples.Append({.stack = stack, .time_ns = header.time_ns}, weights_);
    return {};
  }

  Profile profile_ = {.weight_types = {{"samples", "count"}}};
  Map<std::string_view, FrameId, "perf script frames"> frames_by_text_;
  // A thread that runs another program counts as a new one.
  Map<std::tuple<uint64_t, uint64_t, std::string_view>, size_t,
      "perf script threads">
      threads_;
  std::string_view first_clock_;
  int64_t first_ns_ = kMaxTimeNs;
  int64_t last_ns_ = 0;

  // Of the sample that is being read.
  std::optional<PerfHeader> header_;
  std::vector<FrameId> path_;  // The leaf first.
  std::vector<double> weights_;
};

}  // namespace

bool LooksLikePerfScript(std::string_view text) {
  // A few lines, so that a stray first line gets this reader's message.
  constexpr int kLinesTried = 3;
  Lines lines(text);
  int tried = 0;
  for (auto line = lines.Next(); line && tried < kLinesTried;
       line = lines.Next()) {
    if (IsPerfComment(*line)) continue;
    ++tried;
    const auto header = ParsePerfHeader(*line);
    // Without a time, "job 7 step: run 12" is a folded stack.
    if (header &&
        (header->time_ns || line->ends_with(':') || line->ends_with(')'))) {
      return true;
    }
  }
  return false;
}

Result<Profile> DecodePerfScript(std::string_view text, std::string_view name) {
  PerfScriptReader reader;
  Lines lines(text);
  Status status;
  for (auto line = lines.Next(); line; line = lines.Next()) {
    status = reader.ReadLine(*line);
    if (!status) break;
  }
  Result<Profile> profile =
      status.and_then([&] { return std::move(reader).Finish(); });
  if (profile) return profile;
  return Fail("{}:{}: {}", name, lines.number(), profile.error().message);
}

}  // namespace tickwell
