#include "tests/profiler/model/example_profiles.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

namespace tickwell::testing {
namespace {

template <typename Name>
std::string JoinFrames(const Profile& profile, StackId stack, Name name) {
  std::string text;
  for (; stack != StackId::kEmpty; stack = profile.stacks.parent(stack)) {
    text.insert(0,
                name(profile.stacks.frame(stack)) + (text.empty() ? "" : ";"));
  }
  return text;
}

std::string DescribeRow(const Profile& profile, const Samples& samples,
                        size_t row) {
  std::string text =
      JoinFrames(profile, samples.stacks[row],
                 [&](FrameId frame) { return DescribeFrame(profile, frame); });
  text += fmt::format(" ticks={} state={}", samples.ticks[row],
                      profile.strings[samples.vm_states[row]]);
  if (!samples.times_ns.empty())
    text += fmt::format(" at={}", samples.times_ns[row]);
  std::map<std::string_view, std::string_view> labels;
  for (const Label& label : profile.label_sets[samples.labels[row]]) {
    labels[profile.strings[label.key]] = profile.strings[label.value];
  }
  for (const auto& [key, value] : labels)
    text += fmt::format(" {}={}", key, value);
  for (const auto& column : samples.weights)
    text += fmt::format(" {}", column[row]);
  return text + "\n";
}

std::string DescribeRecording(const Recording& r) {
  std::string text = fmt::format(
      "{} {} {} {} {} {} {} {} {} {}\n", r.title, r.engine, r.mode, r.directory,
      r.period_ns, r.requested_period_ns, r.start_unix_ns, r.start_monotonic_ns,
      r.duration_ns, r.cpu_time_ns);
  for (const Counter& c : r.counters) {
    text +=
        fmt::format("{} {} {} {}\n", c.name, c.description, c.value, c.is_loss);
  }
  for (const std::string& warning : r.warnings) text += warning + "\n";
  return text;
}

template <typename Id>
bool AllBelow(const std::vector<Id>& ids, size_t limit) {
  return std::all_of(ids.begin(), ids.end(),
                     [&](Id id) { return Index(id) < limit; });
}

std::string FindFaultInSamples(const Profile& profile, const Samples& samples) {
  const size_t rows = samples.size();
  if (samples.ticks.size() != rows || samples.vm_states.size() != rows ||
      samples.labels.size() != rows ||
      (!samples.times_ns.empty() && samples.times_ns.size() != rows)) {
    return "columns of unequal length";
  }
  if (samples.weights.size() != profile.weight_types.size())
    return "weight columns";
  for (const std::vector<double>& column : samples.weights) {
    if (column.size() != rows) return "a weight column's length";
    for (const double weight : column) {
      if (!std::isfinite(weight)) return "a weight that is not finite";
    }
  }
  if (!AllBelow(samples.stacks, profile.stacks.size()) ||
      !AllBelow(samples.vm_states, profile.strings.size()) ||
      !AllBelow(samples.labels, profile.label_sets.size())) {
    return "an id in a sample";
  }
  return "";
}

}  // namespace

Profile RichProfile() {
  Profile p;
  const auto text = [&](std::string_view value) {
    return p.strings.Intern(value);
  };
  const ModuleId module =
      p.modules.Intern({text("/bin/vm"), text("ab12"), true});
  Function run = p.functions[p.InternNativeFunction("run", "vm")];
  run.file = text("vm.c");
  run.line = 40;
  Function step = p.functions[p.InternScriptFunction("step", "app.lua", 7)];
  step.column = 3;
  step.ordinal = 2;
  const Frame frames[] = {
      {.function = p.functions.Intern(run),
       .line = 44,
       .category = Category::kNative,
       .is_runtime_internal = true,
       .module = module,
       .address = 0x1234},
      {.function = p.InternScriptFunction("main", "app.lua", 1),
       .line = 20,
       .category = Category::kJit,
       .subcategory = text("tier 2")},
      {.function = p.functions.Intern(step),
       .line = 9,
       .category = Category::kJit,
       .is_inlined = true},
      {.function = p.functions.Intern(
           {.name = text("sort"), .kind = FunctionKind::kBuiltin}),
       .category = Category::kGc}};
  std::vector<StackId> stacks = {StackId::kEmpty};
  for (const Frame& frame : frames) {
    stacks.push_back(p.stacks.Intern(stacks.back(), p.frames.Intern(frame)));
  }

  p.weight_types = {{"alloc_space", "bytes"}, {"cpu", "nanoseconds"}};
  p.default_weight = 1;
  p.threads = {{"main", 10, 10, "vm"}, {"worker", 11, 10, "vm"}};
  Samples& timed = p.threads[0].samples;
  const LabelSetId labels = p.InternLabels(
      {{text("user"), text("ann")}, {text("route"), text("/a")}});
  timed.Append({stacks[3], 1'000'000, 1, text("script"), labels}, {{64, 1e6}});
  timed.Append({stacks[4], 4'000'000, 3, text("GC")}, {{0, 3e6}});
  p.threads[0].markers = {{text("load"), text("app.lua"), 0, 2'000'000},
                          {text("ready"), StringId::kEmpty, 3'000'000}};
  p.threads[1].samples.Append({.stack = stacks[2], .ticks = 2}, {{-0.5, 2e6}});
  p.recording = {.title = "vm app.lua",
                 .engine = "timer",
                 .mode = "cpu",
                 .directory = "/srv",
                 .period_ns = 1'000'000,
                 .requested_period_ns = 500'000,
                 .start_unix_ns = 1'700'000'000'000'000'000,
                 .start_monotonic_ns = 5'000'000'000,
                 .duration_ns = 9'000'000,
                 .cpu_time_ns = 6'500'000,
                 .counters = {{"ring_full", "ticks dropped", 2},
                              {"flushes", "writes", 1, false}},
                 .warnings = {"the rate was lowered"}};
  return p;
}

Profile RandomProfile(uint64_t seed) {
  std::mt19937_64 random(seed);
  Profile profile;
  profile.weight_types = {{"cpu", "nanoseconds"}};
  profile.recording.period_ns = 1'000'000;
  const auto random_frame = [&] {
    const uint32_t number = random() % 6;
    const std::string name = fmt::format("f {}", number / 2);
    const FunctionId function =
        number < 4 ? profile.InternScriptFunction(name, "a b.lua", number + 1)
                   : profile.InternNativeFunction(name, "libc.so");
    return profile.frames.Intern({.function = function,
                                  .line = static_cast<uint32_t>(random() % 3),
                                  .is_inlined = random() % 4 == 0});
  };
  for (uint64_t tid = 1 + random() % 3; tid > 0; --tid) {
    Thread thread = {.name = fmt::format("t{}", tid), .tid = tid};
    int64_t time_ns = 0;
    for (uint64_t rows = 1 + random() % 40; rows > 0; --rows) {
      StackId stack = StackId::kEmpty;
      for (uint64_t depth = 1 + random() % 5; depth > 0; --depth) {
        stack = profile.stacks.Intern(stack, random_frame());
      }
      const int64_t weight = (100 + random() % 4000) * 1000;
      thread.samples.Append({stack, time_ns += weight}, weight);
    }
    profile.threads.push_back(thread);
  }
  return profile;
}

std::string DescribeFrame(const Profile& profile, FrameId frame) {
  const Frame& row = profile.frames[frame];
  const Function& function = profile.functions[row.function];
  const Resource& resource = profile.resources[function.resource];
  const Module& module = profile.modules[row.module];
  const StringTable& s = profile.strings;
  return fmt::format(
      "{} kind={} in={}/{} defined={}:{}:{}#{} line={} {}/{} inlined={} "
      "internal={} module={}/{}/{} address={:x}",
      s[function.name], static_cast<int>(function.kind), s[resource.name],
      resource.is_library, s[function.file], function.line, function.column,
      function.ordinal, row.line, CategoryName(row.category),
      s[row.subcategory], row.is_inlined, row.is_runtime_internal,
      s[module.path], s[module.build_id], module.needs_symbols, row.address);
}

std::string Describe(const Profile& profile) {
  std::string text = DescribeRecording(profile.recording);
  for (const WeightType& type : profile.weight_types) {
    text += fmt::format("{}/{} ", type.type, type.unit);
  }
  text += fmt::format("default={}\n", profile.default_weight);
  for (const Thread& thread : profile.threads) {
    text += fmt::format("{} {} {} {}\n", thread.name, thread.tid, thread.pid,
                        thread.process_name);
    for (size_t row = 0; row < thread.samples.size(); ++row) {
      text += DescribeRow(profile, thread.samples, row);
    }
    for (const Marker& m : thread.markers) {
      text += fmt::format("{} {} {} {}\n", profile.strings[m.name],
                          profile.strings[m.detail], m.start_ns,
                          m.end_ns.value_or(-1));
    }
  }
  return text;
}

StackWeights WeighStacks(const Profile& profile) {
  const auto name = [&](FrameId frame) {
    return profile.DisplayName(profile.frames[frame].function);
  };
  StackWeights weights;
  for (const Thread& thread : profile.threads) {
    for (size_t row = 0; row < thread.samples.size(); ++row) {
      weights[JoinFrames(profile, thread.samples.stacks[row], name)] +=
          thread.samples.weights[profile.default_weight][row];
    }
  }
  return weights;
}

std::string FindFault(const Profile& profile) {
  if (profile.default_weight >= profile.weight_types.size())
    return "default weight";
  for (const Function& row : profile.functions) {
    if (!AllBelow<StringId>({row.name, row.file}, profile.strings.size()) ||
        Index(row.resource) >= profile.resources.size()) {
      return "an id in a function";
    }
  }
  for (const Frame& row : profile.frames) {
    if (Index(row.function) >= profile.functions.size() ||
        Index(row.module) >= profile.modules.size() ||
        static_cast<size_t>(row.category) >= kCategoryCount) {
      return "an id in a frame";
    }
  }
  for (uint32_t row = 1; row < profile.stacks.size(); ++row) {
    if (Index(profile.stacks.parent(StackId{row})) >= row ||
        Index(profile.stacks.frame(StackId{row})) >= profile.frames.size()) {
      return "an id in a stack";
    }
  }
  for (const Thread& thread : profile.threads) {
    std::string fault = FindFaultInSamples(profile, thread.samples);
    if (!fault.empty()) return fault;
  }
  return "";
}

}  // namespace tickwell::testing
