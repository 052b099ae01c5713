#include "profiler/symbolize/frame_naming.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "profiler/symbolize/code_names.h"
#include "profiler/symbolize/elf_image.h"
#include "profiler/symbolize/stack_rewriter.h"
#include "profiler/symbolize/unused_rows.h"

namespace tickwell {
namespace {

constexpr double kUnnamedShareWorthAWarning = 0.01;

class NativeNamer {
 public:
  NativeNamer(Profile& profile, Naming naming)
      : profile_(profile),
        naming_(naming),
        replacements_(profile.frames.size()),
        self_ticks_(profile.frames.size()) {
    for (const Thread& thread : profile.threads) CountTicks(thread.samples);
  }

  void NameModule(ModuleId id, const std::vector<FrameId>& frames,
                  OpenNamer open) {
    Module module = profile_.modules[id];
    const std::string path(profile_.strings[module.path]);
    const std::string build_id(profile_.strings[module.build_id]);
    const Result<std::unique_ptr<AddressNamer>> namer = open(path, build_id);
    module.needs_symbols = naming_ == Naming::kProvisional;
    const ModuleId finished = profile_.modules.Intern(module);

    double unnamed_ticks = 0;
    bool was_named = false;
    for (const FrameId old_id : frames) {
      Frame frame = profile_.frames[old_id];
      frame.module = finished;
      std::vector<FrameId>& replacement = replacements_[Index(old_id)];
      was_named |= !IsCalledByAddress(frame);
      if (!namer) {
        replacement = {profile_.frames.Intern(frame)};
        continue;
      }
      const auto sources = (*namer)->Lookup(frame.address);
      if (sources.back().function.empty()) NameByStart(**namer, frame);
      replacement = Expand(frame, sources);
      if (sources.back().function.empty() && !frame.is_runtime_internal &&
          IsCalledByAddress(frame)) {
        unnamed_ticks += self_ticks_[Index(old_id)];
      }
    }
    // The library that saved the profile may have read the binary already.
    if (naming_ == Naming::kProvisional || (!namer && was_named)) return;
    WarnOfGaps(path, namer, unnamed_ticks / std::max(total_ticks_, 1.0));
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

  bool IsCalledByAddress(const Frame& frame) const {
    const std::string_view name =
        profile_.strings[profile_.functions[frame.function].name];
    return name.starts_with("0x") || name.find("+0x") != std::string_view::npos;
  }

  // A collector in another process names each frame by its own address, not
  // knowing where the function starts.
  void NameByStart(const AddressNamer& namer, Frame& frame) {
    Function function = profile_.functions[frame.function];
    std::string_view name = profile_.strings[function.name];
    const std::string own_address = fmt::format("+{:#x}", frame.address);
    const std::optional<uint64_t> start = namer.FunctionStart(frame.address);
    if (!start || !name.ends_with(own_address)) return;
    name.remove_suffix(own_address.size());
    function.name =
        profile_.strings.Intern(fmt::format("{}+{:#x}", name, *start));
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

  void WarnOfGaps(const std::string& path,
                  const Result<std::unique_ptr<AddressNamer>>& namer,
                  double unnamed_share) {
    std::vector<std::string>& warnings = profile_.recording.warnings;
    if (!namer) {
      warnings.push_back(namer.error().message +
                         "; its functions are shown by address");
    } else if (!(*namer)->damage().empty()) {
      warnings.push_back((*namer)->damage() +
                         "; some names or lines may be missing");
    } else if (!(*namer)->has_symbol_table() && path != kVdsoPath &&
               unnamed_share >= kUnnamedShareWorthAWarning) {
      warnings.push_back(fmt::format(
          "{}: stripped, so {:.0f}% of the samples are in functions shown by "
          "address; install its debug package and record again",
          path, 100 * unnamed_share));
    }
  }

  Profile& profile_;
  const Naming naming_;
  std::vector<std::vector<FrameId>> replacements_;  // By old frame.
  std::vector<double> self_ticks_;                  // By old frame.
  double total_ticks_ = 0;
};

}  // namespace

Profile NameFramesWith(Profile profile, OpenNamer open, Naming naming) {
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
  NativeNamer namer(profile, naming);
  for (uint32_t module = 0; module < frames_by_module.size(); ++module) {
    if (frames_by_module[module].empty()) continue;
    namer.NameModule(ModuleId{module}, frames_by_module[module], open);
  }
  RewriteStacks(profile, threads, [&](FrameId frame, int64_t) {
    return FrameReplacement{namer.ReplacementOf(frame)};
  });
  return DropUnusedRows(std::move(profile));
}

}  // namespace tickwell
