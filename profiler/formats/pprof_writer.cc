#include "profiler/formats/pprof_writer.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>
#include <vector>

#include "profiler/formats/gzip.h"
#include "profiler/formats/pprof_format.h"
#include "profiler/formats/writing.h"
#include "profiler/model/protobuf.h"

namespace tickwell {
namespace {

using protozero::pbf_writer;

class PprofWriter {
 public:
  explicit PprofWriter(const Profile& profile)
      : profile_(profile),
        is_function_used_(profile.functions.size()),
        types_(profile.weight_types),
        clock_(ClockColumn(profile)) {
    if (!clock_ && IsTime()) clock_ = profile.default_weight;
    const auto is_ticks = [](const WeightType& t) {
      return t.type == "samples";
    };
    adds_ticks_ = std::none_of(types_.begin(), types_.end(), is_ticks) &&
                  (types_.empty() || clock_);
    if (adds_ticks_) types_.insert(types_.begin(), {"samples", "count"});
    rounders_.resize(types_.size());
  }

  Result<std::string> Write() && {
    FindLocations();
    const std::vector<uint32_t> depths = StackDepths(profile_.stacks);
    std::vector<Totals> totals;
    double frames = 0;
    for (const Thread& thread : profile_.threads) {
      for (const Key& key : totals.emplace_back(AddUp(thread.samples)).keys) {
        frames += depths[Index(std::get<StackId>(key))];
      }
    }
    TW_RETURN_IF_ERROR(CheckOutputSize(frames, "pprof"));

    WriteHeader();
    for (size_t thread = 0; thread < totals.size(); ++thread) {
      WriteSamples(profile_.threads[thread], totals[thread]);
    }
    WriteLocations();
    WriteFunctions();
    for (uint32_t row = 0; row < strings_.size(); ++row) {
      AddBytes(top_, pprof::top::kString, ValidUtf8(strings_[StringId{row}]));
    }
    return Gzip(out_);
  }

 private:
  using Key = std::tuple<StackId, StringId, LabelSetId>;
  struct Totals {
    std::vector<Key> keys;
    std::vector<double> values;  // [key][sample type]
  };
  // A stack's innermost location, and the stack that calls it.
  struct Step {
    StackId location;
    StackId caller;
  };

  bool IsTime() const {
    return DefaultWeightType(profile_).unit == "nanoseconds";
  }

  void AddText(pbf_writer& message, uint32_t field, std::string_view text) {
    AddNumber(message, field, strings_.Intern(text));
  }

  // A location is a frame and those inlined into it: a row of `locations_`.
  void FindLocations() {
    steps_.resize(profile_.stacks.size());
    for (uint32_t row = 1; row < steps_.size(); ++row) {
      const StackId parent = profile_.stacks.parent(StackId{row});
      const FrameId frame = profile_.stacks.frame(StackId{row});
      const Step outer = profile_.frames[frame].is_inlined
                             ? steps_[Index(parent)]
                             : Step{StackId::kEmpty, parent};
      steps_[row] = {locations_.Intern(outer.location, frame), outer.caller};
    }
    is_location_used_.resize(locations_.size());
  }

  Totals AddUp(const Samples& samples) const {
    Totals totals;
    Map<Key, size_t, "pprof samples"> places;
    for (size_t row = 0; row < samples.size(); ++row) {
      const Key key = {samples.stacks[row], samples.vm_states[row],
                       samples.labels[row]};
      const auto [slot, is_new] = places.try_emplace(key, totals.values.size());
      if (is_new) {
        totals.keys.push_back(key);
        totals.values.resize(totals.values.size() + types_.size());
      }
      double* value = &totals.values[slot->second];
      if (adds_ticks_)
        *value++ += TicksOfType(samples, row, clock_.value_or(0));
      for (const auto& column : samples.weights) *value++ += column[row];
    }
    return totals;
  }

  void WriteValueType(uint32_t field, const WeightType& type) {
    pbf_writer message(top_, field);
    message.add_uint32(pprof::value_type::kType,
                       Index(strings_.Intern(type.type)));
    AddText(message, pprof::value_type::kUnit, type.unit);
  }

  void WriteHeader() {
    using namespace pprof::top;
    const Recording& recording = profile_.recording;
    const WeightType default_type = DefaultWeightType(profile_);
    for (const WeightType& type : types_) WriteValueType(kSampleType, type);
    AddText(top_, kDefaultSampleType, default_type.type);
    AddNumber(top_, kTime, recording.start_unix_ns);
    AddNumber(top_, kDuration, recording.duration_ns);
    // pprof compares period types when it merges, so there always is one.
    const bool has_period = recording.period_ns > 0;
    WeightType period_type = default_type;
    if (has_period) period_type = {"time", "nanoseconds"};
    if (clock_) period_type = profile_.weight_types[*clock_];
    // As in Go's heap profiles, which stores know by it.
    if (recording.mode == "alloc") period_type = {"space", "bytes"};
    WriteValueType(kPeriodType, period_type);
    AddNumber(top_, kPeriod, recording.period_ns);
    for (const std::string& caveat : Caveats(recording)) {
      AddText(top_, kComment, std::string(pprof::kWarningComment) + caveat);
    }
  }

  void WriteLabel(pbf_writer& sample, std::string_view key,
                  std::string_view text) {
    if (text.empty()) return;
    pbf_writer label(sample, pprof::sample::kLabel);
    AddText(label, pprof::label::kKey, key);
    AddText(label, pprof::label::kText, text);
  }

  void WriteSamples(const Thread& thread, const Totals& totals) {
    // As text, since pprof would show numbers as quantities.
    const std::string tid = thread.tid == 0 ? "" : std::to_string(thread.tid);
    const std::string pid = thread.pid == 0 ? "" : std::to_string(thread.pid);
    const StringTable& strings = profile_.strings;
    const double* value = totals.values.data();
    for (const auto& [leaf, vm_state, labels] : totals.keys) {
      pbf_writer sample(top_, pprof::top::kSample);
      WriteStack(leaf, sample);
      {
        protozero::packed_field_int64 values(sample, pprof::sample::kValue);
        for (Rounder& rounder : rounders_) {
          values.add_element(rounder.Round(*value++));
        }
      }
      for (const Label& label : profile_.label_sets[labels]) {
        WriteLabel(sample, strings[label.key], strings[label.value]);
      }
      WriteLabel(sample, pprof::kThreadLabel, thread.name);
      WriteLabel(sample, pprof::kTidLabel, tid);
      WriteLabel(sample, pprof::kProcessLabel, thread.process_name);
      WriteLabel(sample, pprof::kPidLabel, pid);
      WriteLabel(sample, pprof::kVmStateLabel, strings[vm_state]);
    }
  }

  void WriteStack(StackId stack, pbf_writer& sample) {
    protozero::packed_field_uint32 ids(sample, pprof::sample::kLocation);
    for (; stack != StackId::kEmpty; stack = steps_[Index(stack)].caller) {
      const uint32_t location = Index(steps_[Index(stack)].location);
      is_location_used_[location] = true;
      ids.add_element(location);
    }
  }

  // Writes the mapping when it is first needed. 0 is none.
  uint32_t MappingOf(const Frame& frame) {
    Module module = profile_.modules[frame.module];
    if (frame.module == ModuleId::kNone) {
      const Resource& resource =
          profile_.resources[profile_.functions[frame.function].resource];
      if (!resource.is_library) return 0;
      module.path = resource.name;
    }
    const auto [slot, is_new] = mappings_.try_emplace(
        std::pair(module.path, module.build_id), mappings_.size() + 1);
    if (is_new) {
      using namespace pprof::mapping;
      pbf_writer message(top_, pprof::top::kMapping);
      AddNumber(message, kId, slot->second);
      AddNumber(message, kLimit, std::numeric_limits<uint64_t>::max());
      AddText(message, kFile, profile_.strings[module.path]);
      AddText(message, kBuildId, profile_.strings[module.build_id]);
      AddNumber(message, kHasFunctions, true);
    }
    return slot->second;
  }

  void WriteLocations() {
    std::vector<FrameId> frames;  // The innermost first.
    for (uint32_t id = 1; id < locations_.size(); ++id) {
      if (!is_location_used_[id]) continue;
      frames.clear();
      for (StackId row{id}; row != StackId::kEmpty;
           row = locations_.parent(row)) {
        frames.push_back(locations_.frame(row));
      }
      const Frame& outermost = profile_.frames[frames.back()];
      const uint32_t mapping = MappingOf(outermost);
      pbf_writer message(top_, pprof::top::kLocation);
      AddNumber(message, pprof::location::kId, id);
      AddNumber(message, pprof::location::kMapping, mapping);
      AddNumber(message, pprof::location::kAddress, outermost.address);
      for (const FrameId frame_id : frames) {
        const Frame& frame = profile_.frames[frame_id];
        is_function_used_[Index(frame.function)] = true;
        pbf_writer line(message, pprof::location::kLine);
        AddNumber(line, pprof::line::kFunction, Index(frame.function) + 1);
        AddNumber(line, pprof::line::kLine, frame.line);
        AddNumber(line, pprof::line::kColumn, uint32_t{frame.column});
      }
    }
  }

  void WriteFunctions() {
    // pprof merges functions by name, so namesakes need their longer names.
    std::vector<uint32_t> namesakes(profile_.strings.size());
    for (uint32_t row = 0; row < profile_.functions.size(); ++row) {
      const StringId name = profile_.functions[FunctionId{row}].name;
      namesakes[Index(name)] += is_function_used_[row];
    }
    for (uint32_t row = 0; row < profile_.functions.size(); ++row) {
      if (!is_function_used_[row]) continue;
      using namespace pprof::function;
      const Function& function = profile_.functions[FunctionId{row}];
      const std::string_view name = profile_.strings[function.name];
      const std::string long_name = profile_.DisplayName(FunctionId{row});
      pbf_writer message(top_, pprof::top::kFunction);
      AddNumber(message, kId, row + 1);
      AddText(message, kName,
              namesakes[Index(function.name)] > 1 ? long_name : name);
      if (function.kind == FunctionKind::kScript) {
        AddText(message, kSystemName,
                fmt::format("{} ({}:{}{})", name,
                            profile_.strings[function.file], function.line,
                            function.column == 0
                                ? ""
                                : fmt::format(":{}", function.column)));
      } else if (function.kind == FunctionKind::kBuiltin) {
        AddText(message, kSystemName,
                fmt::format("{}{}", name, pprof::kBuiltinSuffix));
      }
      AddText(message, kFile, profile_.strings[function.file]);
      AddNumber(message, kStartLine, function.line);
    }
  }

  const Profile& profile_;
  std::string out_;
  pbf_writer top_{out_};
  StringTable strings_;
  StackTable locations_;
  std::vector<Step> steps_;
  std::vector<bool> is_location_used_;
  std::vector<bool> is_function_used_;
  Map<std::pair<StringId, StringId>, uint32_t, "pprof mappings"> mappings_;
  std::vector<WeightType> types_;
  std::optional<size_t> clock_;  // The column that the period and ticks are of.
  std::vector<Rounder> rounders_;
  bool adds_ticks_ = false;
};

}  // namespace

Result<std::string> EncodePprof(const Profile& profile) {
  return PprofWriter(profile).Write();
}

}  // namespace tickwell
