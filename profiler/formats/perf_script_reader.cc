#include "profiler/formats/perf_script_reader.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "profiler/formats/reading.h"

namespace tickwell {
namespace {

// "command pid/tid [cpu] time: period event: rest". `perf script -F` can leave
// out each part; the thread id and either the time or the event must be there.
struct PerfHeader {
  std::string_view command;
  uint64_t pid = 0;
  uint64_t tid = 0;
  std::optional<int64_t> time_ns;
  std::optional<uint64_t> period;
  std::string_view event;
  std::string_view rest;
};

std::string_view TakeWord(std::string_view& text) {
  text = Trim(text);
  size_t length = 0;
  while (length < text.size() && text[length] != ' ' && text[length] != '\t')
    ++length;
  const std::string_view word = text.substr(0, length);
  text.remove_prefix(length);
  return word;
}

// "1234.567890:", with up to nine decimals.
std::optional<int64_t> ParsePerfTime(std::string_view word) {
  const size_t point = word.find('.');
  if (point == std::string_view::npos || !word.ends_with(':'))
    return std::nullopt;
  const std::string_view decimals =
      word.substr(point + 1, word.size() - point - 2);
  const auto seconds = ParseNumber<uint32_t>(word.substr(0, point));
  auto fraction = ParseNumber<uint32_t>(decimals);
  if (!seconds || !fraction || decimals.size() > 9) return std::nullopt;
  for (size_t digits = decimals.size(); digits < 9; ++digits) *fraction *= 10;
  return int64_t{*seconds} * 1'000'000'000 + *fraction;
}

// `text` starts at what may be the thread id.
std::optional<PerfHeader> ParseFromThreadId(std::string_view text) {
  PerfHeader header;
  const std::string_view ids = TakeWord(text);
  const size_t slash = ids.find('/');
  const auto pid = ParseNumber<int32_t>(ids.substr(0, slash));
  const auto tid = ParseNumber<int32_t>(ids.substr(slash + 1));
  if (!pid || !tid) return std::nullopt;
  header.tid = std::max(*tid, 0);
  if (slash != std::string_view::npos) header.pid = std::max(*pid, 0);

  std::string_view word;
  const auto advance = [&] {
    header.rest = text;
    word = TakeWord(text);
  };
  advance();
  if (word.starts_with('[') && word.ends_with(']')) advance();
  header.time_ns = ParsePerfTime(word);
  if (header.time_ns) advance();
  // Without an event, a number here could as well be an address.
  const std::string_view after_time = header.rest;
  header.period = ParseNumber<uint64_t>(word);
  if (header.period) advance();
  if (word.size() > 1 && word.ends_with(':') && !ParsePerfTime(word)) {
    header.event = word.substr(0, word.size() - 1);
    header.rest = text;
  } else if (!header.time_ns) {
    return std::nullopt;
  } else if (!word.empty()) {
    header.period.reset();
    header.rest = after_time;
  }
  return header;
}

// A command may have spaces and numbers, but Linux keeps it short.
std::optional<PerfHeader> ParsePerfHeader(std::string_view line) {
  constexpr size_t kMaxCommand = 64;
  line = Trim(line);
  std::string_view rest = line;
  for (TakeWord(rest); !rest.empty(); TakeWord(rest)) {
    const size_t length = line.size() - rest.size();
    if (length > kMaxCommand) break;
    if (auto header = ParseFromThreadId(rest)) {
      header->command = line.substr(0, length);
      return header;
    }
  }
  return ParseFromThreadId(line);
}

// "address symbol+0xoffset (module)", of which only the address must be there.
struct PerfFrame {
  uint64_t address;
  std::string_view symbol;
  std::string_view module;
};

std::optional<PerfFrame> ParsePerfFrame(std::string_view text) {
  const auto address = ParseNumber<uint64_t>(TakeWord(text), 16);
  if (!address) return std::nullopt;
  PerfFrame frame = {*address, Trim(text)};
  if (const auto parts = SplitParenthesized(frame.symbol)) {
    frame.symbol = parts->head;
    if (parts->inner != "[unknown]") frame.module = parts->inner;
  }
  frame.symbol = frame.symbol.substr(0, frame.symbol.rfind("+0x"));
  if (frame.symbol == "[unknown]") frame.symbol = "";
  return frame;
}

bool IsPerfComment(std::string_view line) {
  return line.empty() || line == "#" || line.starts_with("# ");
}

// Node names a function "JS:*name file:line:column"; the mark is its tier.
bool NameV8Frame(std::string_view symbol, Profile& profile, Frame& frame) {
  static constexpr std::string_view kKinds[] = {
      "JS", "LazyCompile", "Function", "InterpretedFunction", "Script", "Eval"};
  static constexpr std::string_view kMarks = "~^+*";
  static constexpr std::string_view kTiers[] = {"", "baseline", "Maglev",
                                                "TurboFan"};
  const size_t colon = symbol.find(':');
  if (colon == std::string_view::npos ||
      std::count(std::begin(kKinds), std::end(kKinds),
                 symbol.substr(0, colon)) == 0) {
    return false;
  }
  symbol.remove_prefix(colon + 1);
  const size_t tier =
      symbol.empty() ? std::string_view::npos : kMarks.find(symbol[0]);
  const bool has_tier = tier != std::string_view::npos;
  const auto script = SplitV8Name(symbol.substr(has_tier ? 1 : 0));
  if (!script) return false;
  frame = {.function = profile.InternScriptFunction(script->name, script->file,
                                                    script->line),
           .category = tier == 0 ? Category::kInterpreter : Category::kJit,
           .subcategory = profile.strings.Intern(has_tier ? kTiers[tier] : "")};
  return true;
}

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
    if (NameV8Frame(text.symbol, profile_, frame))
      return profile_.frames.Intern(frame);

    if ((library.starts_with("perf-") && library.ends_with(".map")) ||
        library.starts_with("jitted-")) {
      // These files are named after a process, and are no libraries.
      frame.category = Category::kJit;
      frame.function = profile_.InternNativeFunction(
          text.symbol.empty() ? "[unknown]" : text.symbol, "");
      return profile_.frames.Intern(frame);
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
