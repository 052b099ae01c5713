#include "profiler/formats/perf_script_reader.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "profiler/formats/perf_events.h"
#include "profiler/formats/perf_script_syntax.h"
#include "profiler/formats/reading.h"
#include "profiler/model/naming.h"

namespace tickwell {
namespace {

// `next` is the line after it.
bool IsSureHeader(const PerfHeader& header, std::string_view next) {
  if (header.time_ns || IsInPerfChain(next)) return true;
  if (header.rest.empty()) return !header.event.empty();
  return ParseOnlyPerfFrame(header.rest) ||
         (!header.event.empty() && header.tid != 0);
}

class PerfScriptReader {
 public:
  Status ReadLine(std::string_view line, std::string_view next) {
    if (line.empty() || IsPerfAddendum(line)) {
      is_in_record_ = false;
      return {};
    }
    if (IsPerfComment(line)) return {};
    if (IsInPerfChain(line)) {
      if (is_in_record_ && !header_) return {};
      // With only frames printed, blank lines divide the samples.
      if (!is_in_record_ && !(header_ && header_->has_time_or_event())) {
        TW_RETURN_IF_ERROR(BeginSample({}));
      }
      return ReadFrame(line);
    }
    const bool is_under_header = line[0] == ' ' && header_;
    if (is_under_header && frames_by_text_.contains(line))
      return ReadFrame(line);

    const PerfHeader header = ParsePerfHeader(line);
    // Such a record tells of a mapping or a task, and is no sample.
    if (const size_t at = line.find("PERF_RECORD_");
        at != std::string_view::npos) {
      CountLostSamples(line.substr(at));
      is_in_record_ = true;
      return EndSample();
    }
    if (is_under_header && !header.time_ns && IsUnderHeader(line, header))
      return ReadIndented(line);
    if (IsSureHeader(header, next) ||
        (next.empty() && header_ && !header_->has_time_or_event())) {
      return BeginSample(header);
    }
    return Fail("expected a sample's command, thread and time, found {}",
                Quoted(line));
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
    events_.Finish();
    if (lost_ > 0)
      recording.counters.push_back(
          {"perf_lost", "samples that perf lost while it recorded", lost_});
    return std::move(profile_);
  }

 private:
  // Whether a line that starts with a space goes on with the sample before it.
  // Without call chains, headers start with spaces too.
  bool IsUnderHeader(std::string_view line, const PerfHeader& as_header) const {
    if (!is_in_record_) return false;
    if (line.starts_with("  ") && line[2] != ' ' && as_header.rest.empty() &&
        as_header.event.empty())
      return true;
    if (ParseOnlyPerfFrame(header_->rest)) return false;
    return as_header.event.empty() || as_header.tid == 0;
  }

  Status ReadIndented(std::string_view line) {
    if (ParsePerfFrame(line)) return ReadFrame(line);
    if (path_.empty()) AddOnlyFrame();
    if (path_.empty()) return ReadFrame(line);
    ReadSourceLine(Trim(line));
    return {};
  }

  Status ReadFrame(std::string_view line) {
    const auto [slot, is_new] = frames_by_text_.try_emplace(line);
    if (is_new) {
      const std::optional<PerfFrame> frame = ParsePerfFrame(line);
      if (!frame)
        return Fail("expected a frame's address, found {}", Quoted(Trim(line)));
      slot->second = InternFrame(*frame);
    }
    path_.push_back(slot->second);
    return {};
  }

  void AddOnlyFrame() {
    if (const auto frame = ParseOnlyPerfFrame(header_->rest))
      path_.push_back(InternFrame(*frame));
  }

  // "PERF_RECORD_LOST lost 12"
  void CountLostSamples(std::string_view record) {
    if (!record.starts_with("PERF_RECORD_LOST ")) return;
    lost_ +=
        ParseNumber<uint32_t>(record.substr(record.rfind(' ') + 1)).value_or(0);
  }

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

  Status BeginSample(const PerfHeader& header) {
    TW_RETURN_IF_ERROR(EndSample());
    header_ = header;
    is_in_record_ = true;
    return {};
  }

  Status EndSample() {
    if (!header_) return {};
    if (path_.empty()) AddOnlyFrame();
    const PerfHeader header = *std::exchange(header_, std::nullopt);
    const size_t column = events_.Add(header);
    if (column == kMaxWeightTypes) {
      return Fail("more than {} kinds of event", kMaxWeightTypes - 1);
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

  Profile profile_;
  PerfEvents events_{profile_};
  Map<std::string_view, FrameId, "perf script frames"> frames_by_text_;
  // A thread that runs another program counts as a new one.
  Map<std::tuple<uint64_t, uint64_t, std::string_view>, size_t,
      "perf script threads">
      threads_;
  uint64_t lost_ = 0;
  int64_t first_ns_ = kMaxTimeNs;
  int64_t last_ns_ = 0;

  // Of the sample that is being read.
  bool is_in_record_ = false;  // No blank line has followed its first.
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
    const PerfHeader header = ParsePerfHeader(*line);
    if (header.time_ns) return true;
    // Without a time, "job 7 step: run 12" is a folded stack.
    if (ParseNumber<double>(line->substr(line->find_last_of(" \t") + 1)))
      continue;
    if (IsInPerfChain(*line) ? ParsePerfFrame(*line).has_value()
                             : ParseOnlyPerfFrame(header.rest) ||
                                   (header.tid != 0 && !header.event.empty())) {
      return true;
    }
  }
  return false;
}

Result<Profile> DecodePerfScript(std::string_view text, std::string_view name) {
  PerfScriptReader reader;
  Lines lines(text);
  Status status;
  size_t number = 0;
  for (auto line = lines.Next(); line && status; ++number) {
    const std::optional<std::string_view> next = lines.Next();
    status = reader.ReadLine(*line, next.value_or(""));
    line = next;
  }
  Result<Profile> profile =
      status.and_then([&] { return std::move(reader).Finish(); });
  if (profile) return profile;
  return Fail("{}:{}: {}", name, number, profile.error().message);
}

}  // namespace tickwell
