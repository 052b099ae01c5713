#include "profiler/symbolize/native_frames.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "profiler/symbolize/code_names.h"
#include "profiler/symbolize/elf_file.h"
#include "profiler/symbolize/stack_rewriter.h"
#include "profiler/symbolize/symbolizer.h"
#include "profiler/symbolize/unused_rows.h"

namespace tickwell {
namespace {

constexpr double kUnnamedShareWorthAWarning = 0.01;

class NativeNamer {
 public:
  explicit NativeNamer(Profile& profile)
      : profile_(profile),
        replacements_(profile.frames.size()),
        self_ticks_(profile.frames.size()) {
    for (const Thread& thread : profile.threads) CountTicks(thread.samples);
  }

  void NameModule(ModuleId id, const std::vector<FrameId>& frames,
                  const FindBinary& find_binary) {
    Module module = profile_.modules[id];
    const std::string path(profile_.strings[module.path]);
    const std::string build_id(profile_.strings[module.build_id]);
    Result<Symbolizer> symbolizer =
        find_binary(path, build_id).and_then([&](int fd) {
          return Symbolizer::Open(path, {.build_id = build_id, .open_fd = fd});
        });
    module.needs_symbols = false;
    const ModuleId finished = profile_.modules.Intern(module);

    double unnamed_ticks = 0;
    for (const FrameId old_id : frames) {
      Frame frame = profile_.frames[old_id];
      frame.module = finished;
      std::vector<FrameId>& replacement = replacements_[Index(old_id)];
      if (!symbolizer) {
        replacement = {profile_.frames.Intern(frame)};
        continue;
      }
      const auto sources = symbolizer->Lookup(frame.address);
      if (sources.back().function.empty()) NameByStart(*symbolizer, frame);
      replacement = Expand(frame, sources);
      if (sources.back().function.empty() && !frame.is_runtime_internal) {
        unnamed_ticks += self_ticks_[Index(old_id)];
      }
    }
    WarnOfGaps(path, symbolizer, unnamed_ticks / std::max(total_ticks_, 1.0));
  }

  std::span<const FrameId> ReplacementOf(FrameId frame) const {
    return replacements_[Index(frame)];
  }

 private:
  void CountTicks(const Samples& samples) {
    for (size_t row = 0; row < samples.size(); ++row) {
      total_ticks_ += samples.ticks[row];
      if (samples.stacks[row] == StackId::kEmpty) continue;
      self_ticks_[Index(profile_.stacks.frame(samples.stacks[row]))] +=
          samples.ticks[row];
    }
  }

  // A collector in another process names each frame by its own address, not
  // knowing where the function starts.
  void NameByStart(const Symbolizer& symbolizer, Frame& frame) {
    Function function = profile_.functions[frame.function];
    const std::string name = symbolizer.NameByAddress(frame.address);
    if (name.starts_with("0x") || !profile_.strings[function.name].ends_with(
                                      fmt::format("+{:#x}", frame.address))) {
      return;
    }
    function.name = profile_.strings.Intern(name);
    frame.function = profile_.functions.Intern(function);
  }

  // Caller first, as stacks are.
  std::vector<FrameId> Expand(const Frame& recorded,
                              std::span<const SourceFrame> sources) {
    std::vector<FrameId> frames;
    for (auto source = sources.rbegin(); source != sources.rend(); ++source) {
      Frame frame = recorded;
      if (!source->function.empty()) {
        Name(*source, frame);
      } else if (!frames.empty()) {
        continue;
      }
      frame.is_inlined = !frames.empty();
      frames.push_back(profile_.frames.Intern(frame));
    }
    return frames;
  }

  void Name(const SourceFrame& source, Frame& frame) {
    Function function = profile_.functions[frame.function];
    std::string_view name = source.function;
    if (const auto builtin = ParseV8BuiltinSymbol(name)) {
      name.remove_prefix(name.size() - builtin->function.size());
      function.kind = builtin->kind;
      frame.category = builtin->category;
      frame.is_runtime_internal |= builtin->is_runtime_internal;
    }
    std::string_view file = source.definition_file;
    // Assembly has lines but no definitions.
    if (file.empty() && source.line != 0) file = source.file;
    function.name = profile_.strings.Intern(name);
    function.file = profile_.strings.Intern(file);
    function.line = source.definition_line;
    frame.function = profile_.functions.Intern(function);
    // A frame has no file of its own, so the line of an #include'd body would
    // be taken for one in the function's file.
    frame.line = source.file == file ? source.line : 0;
  }

  void WarnOfGaps(const std::string& path, const Result<Symbolizer>& symbolizer,
                  double unnamed_share) {
    std::vector<std::string>& warnings = profile_.recording.warnings;
    if (!symbolizer) {
      warnings.push_back(symbolizer.error().message +
                         "; its functions are shown by address");
    } else if (!symbolizer->damage().empty()) {
      warnings.push_back(symbolizer->damage() +
                         "; some names or lines may be missing");
    } else if (!symbolizer->has_symbol_table() && path != kVdsoPath &&
               unnamed_share >= kUnnamedShareWorthAWarning) {
      warnings.push_back(fmt::format(
          "{}: stripped, so {:.0f}% of the samples are in functions shown by "
          "address; install its debug package and record again",
          path, 100 * unnamed_share));
    }
  }

  Profile& profile_;
  std::vector<std::vector<FrameId>> replacements_;  // By old frame.
  std::vector<double> self_ticks_;                  // By old frame.
  double total_ticks_ = 0;
};

}  // namespace

Profile NameNativeFrames(Profile profile) {
  return NameNativeFramesFrom(std::move(profile),
                              [](auto&, auto&) { return -1; });
}

Profile NameNativeFramesFrom(Profile profile, const FindBinary& find_binary) {
  if (std::none_of(profile.modules.begin(), profile.modules.end(),
                   [](const Module& module) { return module.needs_symbols; })) {
    return profile;
  }
  const std::vector<Thread*> threads = AllThreads(profile);
  std::vector<std::vector<FrameId>> frames_by_module(profile.modules.size());
  for (const FrameId frame : SampledFrames(profile, threads)) {
    const ModuleId module = profile.frames[frame].module;
    if (!profile.modules[module].needs_symbols) continue;
    frames_by_module[Index(module)].push_back(frame);
  }
  NativeNamer namer(profile);
  for (uint32_t module = 0; module < frames_by_module.size(); ++module) {
    if (frames_by_module[module].empty()) continue;
    namer.NameModule(ModuleId{module}, frames_by_module[module], find_binary);
  }
  RewriteStacks(profile, threads, [&](FrameId frame, int64_t) {
    return FrameReplacement{namer.ReplacementOf(frame)};
  });
  return DropUnusedRows(std::move(profile));
}

}  // namespace tickwell
