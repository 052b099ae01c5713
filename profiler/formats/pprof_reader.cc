#include "profiler/formats/pprof_reader.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "profiler/formats/pprof_format.h"
#include "profiler/formats/pprof_tables.h"
#include "profiler/formats/reading.h"

namespace tickwell {
namespace {

// One byte can name a location with any number of inlined frames.
constexpr size_t kMaxFramesPerByte = 64;
constexpr size_t kAnyFileFrames = size_t{1} << 24;

class PprofReader {
 public:
  explicit PprofReader(std::string_view bytes)
      : bytes_(bytes),
        frames_left_(kAnyFileFrames + bytes.size() * kMaxFramesPerByte) {}

  // Where the top-level field that failed begins.
  size_t offset() const { return offset_; }

  Profile Read() {
    // Fields come in any order, and most refer to others.
    using namespace pprof::top;
    std::vector<size_t> offsets[kDocumentation + 1];
    for (ProtoFields fields(bytes_); fields.Next();) {
      if (fields.number() <= kDocumentation) {
        offsets[fields.number()].push_back(offset_);
      }
      fields.Skip();
      offset_ = fields.position() - bytes_.data();
    }
    if (offsets[kString].empty()) throw BadMessage("there is no string table");
    if (offsets[kSampleType].empty())
      throw BadMessage("there is no sample type");
    for (const uint32_t field :
         {kString, kMapping, kFunction, kLocation, kSampleType, kTime,
          kDuration, kPeriodType, kPeriod, kComment, kDefaultSampleType,
          kSample}) {
      for (const size_t offset : std::exchange(offsets[field], {})) {
        offset_ = offset;
        ProtoFields fields(bytes_.substr(offset));
        fields.Next();
        ReadField(fields);
      }
    }
    return std::move(profile_);
  }

 private:
  // What a sample's labels say.
  struct Context {
    size_t thread;
    StringId vm_state;
    LabelSetId labels;
  };
  // Thread name, thread id, process name, process id.
  using ThreadKey = std::tuple<StringId, uint64_t, StringId, uint64_t>;

  void ReadField(ProtoFields& fields) {
    using namespace pprof::top;
    Recording& recording = profile_.recording;
    const auto number = [&] { return static_cast<int64_t>(fields.Number()); };
    const auto time = [&] {
      return std::clamp<int64_t>(number(), 0, kMaxTimeNs);
    };
    switch (fields.number()) {
      case kSample:
        return ReadSample(fields.Bytes());
      case kString:
        return tables_.AddString(fields.Bytes());
      case kMapping:
        return tables_.AddMapping(fields.Bytes());
      case kFunction:
        return tables_.AddFunction(fields.Bytes());
      case kLocation:
        return tables_.AddLocation(fields.Bytes());
      case kSampleType:
        return AddSampleType(ReadValueType(fields.Bytes()));
      case kDefaultSampleType:
        return SetDefaultType(tables_.Text(fields.Number()));
      case kComment:
        return fields.ForEachNumber([&](uint64_t row) { AddComment(row); });
      case kTime:
        recording.start_unix_ns = time();
        return;
      case kDuration:
        recording.duration_ns = time();
        return;
      case kPeriodType:
        return SetPeriodType(ReadValueType(fields.Bytes()));
      case kPeriod:
        recording.period_ns = ToTimeNs(time() * period_scale_.value_or(0));
        return;
    }
  }

  WeightType ReadValueType(std::string_view message) const {
    WeightType row;
    for (ProtoFields fields(message); fields.Next();) {
      using namespace pprof::value_type;
      if (fields.number() == kType) row.type = tables_.Text(fields.Number());
      if (fields.number() == kUnit) row.unit = tables_.Text(fields.Number());
    }
    return row;
  }

  void AddSampleType(WeightType type) {
    const size_t column = profile_.weight_types.size();
    if (column == kMaxWeightTypes) {
      throw BadMessage("more than {} sample types", kMaxWeightTypes);
    }
    const std::optional<double> scale = NanosecondsPer(type.unit);
    scales_.push_back(scale.value_or(1));
    if (scale) {
      type.unit = "nanoseconds";
      time_column_ = column;
    }
    if (type.type == "samples" || type.type == "sample") ticks_column_ = column;
    profile_.weight_types.push_back(std::move(type));
    profile_.default_weight = column;
  }

  void SetPeriodType(const WeightType& type) {
    period_scale_ = NanosecondsPer(type.unit);
    for (size_t column = 0; period_scale_ && column < scales_.size();
         ++column) {
      if (profile_.weight_types[column].type == type.type)
        time_column_ = column;
    }
  }

  void SetDefaultType(std::string_view type) {
    for (size_t column = 0; column < scales_.size(); ++column) {
      if (!type.empty() && profile_.weight_types[column].type == type) {
        profile_.default_weight = column;
      }
    }
  }

  void AddComment(uint64_t row) {
    const std::string_view comment = tables_.Text(row);
    if (comment.starts_with(pprof::kWarningComment) &&
        comments_.insert(tables_.String(row)).second) {
      profile_.recording.warnings.emplace_back(
          comment.substr(pprof::kWarningComment.size()));
    }
  }

  void ReadSample(std::string_view message) {
    locations_.clear();
    values_.clear();
    const char* labels_start = nullptr;
    const char* labels_end = nullptr;
    const char* field_start = message.data();
    for (ProtoFields fields(message); fields.Next();
         field_start = fields.position()) {
      const uint32_t field = fields.number();
      if (field == pprof::sample::kLocation) {
        fields.ForEachNumber(
            [&](uint64_t id) { locations_.push_back(tables_.FramesAt(id)); });
      } else if (field == pprof::sample::kValue) {
        fields.ForEachNumber([&](int64_t value) { values_.push_back(value); });
      } else {
        fields.Skip();
        if (labels_start == nullptr) labels_start = field_start;
        labels_end = fields.position();
      }
    }
    if (values_.size() != scales_.size()) {
      throw BadMessage("a sample has {} values for {} sample types",
                       values_.size(), scales_.size());
    }
    for (size_t i = 0; i < values_.size(); ++i) values_[i] *= scales_[i];

    const Context context = ContextOf({labels_start, labels_end});
    profile_.threads[context.thread].samples.Append(
        {.stack = InternStack(),
         .ticks = Ticks(),
         .vm_state = context.vm_state,
         .labels = context.labels},
        values_);
  }

  StackId InternStack() {
    size_t depth = 0;
    for (const std::span<const FrameId> frames : locations_)
      depth += frames.size();
    if (depth > frames_left_) {
      throw BadMessage("more than the limit of {} frames for each byte",
                       kMaxFramesPerByte);
    }
    frames_left_ -= depth;

    StackId stack = StackId::kEmpty;
    for (auto frames = locations_.rbegin(); frames != locations_.rend();
         ++frames) {
      for (const FrameId frame : *frames)
        stack = profile_.stacks.Intern(stack, frame);
    }
    return stack;
  }

  uint32_t Ticks() const {
    if (ticks_column_) {
      // The count may be of one type only, and this row of another.
      const bool has_weight =
          std::ranges::any_of(values_, [](double value) { return value > 0; });
      return std::max<uint32_t>(has_weight, ToUint32(values_[*ticks_column_]));
    }
    const int64_t period_ns = profile_.recording.period_ns;
    if (!time_column_ || period_ns == 0) return 1;
    return std::max(1U, ToUint32(values_[*time_column_] / period_ns));
  }

  // Few samples have labels of their own, so their bytes serve as a key.
  Context ContextOf(std::string_view label_fields) {
    const auto known = contexts_.find(label_fields);
    if (known != contexts_.end()) return known->second;

    ThreadKey key;
    auto& [thread_name, tid, process_name, pid] = key;
    StringId vm_state = StringId::kEmpty;
    LabelSet labels;
    for (ProtoFields fields(label_fields); fields.Next();) {
      if (fields.number() != pprof::sample::kLabel) continue;
      const Label label = ReadLabel(fields.Bytes());
      const std::string_view name = profile_.strings[label.key];
      const auto id = ParseNumber<uint64_t>(profile_.strings[label.value]);
      if (name == pprof::kThreadLabel || name == "thread name" ||
          name == "thread_name") {
        thread_name = label.value;
      } else if (id && (name == pprof::kTidLabel || name == "thread id")) {
        tid = *id;
      } else if (name == pprof::kProcessLabel) {
        process_name = label.value;
      } else if (id && name == pprof::kPidLabel) {
        pid = *id;
      } else if (name == pprof::kVmStateLabel) {
        vm_state = label.value;
      } else {
        labels.push_back(label);
      }
    }
    const Context context = {ThreadOf(key), vm_state,
                             profile_.InternLabels(std::move(labels))};
    contexts_.try_emplace(label_fields, context);
    return context;
  }

  Label ReadLabel(std::string_view message) {
    Label label;
    int64_t number = 0;
    std::string_view unit;
    for (ProtoFields fields(message); fields.Next();) {
      using namespace pprof::label;
      const uint32_t field = fields.number();
      if (field == kKey) label.key = tables_.String(fields.Number());
      if (field == kText) label.value = tables_.String(fields.Number());
      if (field == kNumber) number = fields.Number();
      if (field == kUnit) unit = Shortened(tables_.Text(fields.Number()));
    }
    if (label.value == StringId::kEmpty) {
      label.value = profile_.strings.Intern(
          fmt::format("{}{}{}", number, unit.empty() ? "" : " ", unit));
    }
    return label;
  }

  size_t ThreadOf(const ThreadKey& key) {
    const auto [slot, is_new] = threads_.try_emplace(key, threads_.size());
    if (is_new) {
      const auto& [name, tid, process_name, pid] = key;
      profile_.threads.push_back(
          {.name = std::string(Shortened(profile_.strings[name])),
           .tid = tid,
           .pid = pid,
           .process_name =
               std::string(Shortened(profile_.strings[process_name]))});
    }
    return slot->second;
  }

  std::string_view bytes_;
  size_t offset_ = 0;
  size_t frames_left_;
  Profile profile_;
  PprofTables tables_{profile_};

  std::vector<double> scales_;  // Of each sample type, to nanoseconds.
  std::optional<double> period_scale_;
  std::optional<size_t> ticks_column_;
  std::optional<size_t> time_column_;
  Set<StringId, "pprof comments"> comments_;
  Map<std::string_view, Context, "pprof labels"> contexts_;
  Map<ThreadKey, size_t, "pprof threads"> threads_;

  // Of one sample.
  std::vector<std::span<const FrameId>> locations_;
  std::vector<double> values_;
};

}  // namespace

bool LooksLikePprof(std::string_view bytes) {
  if (bytes.empty()) return false;
  using namespace pprof::top;
  const auto tag = static_cast<unsigned char>(bytes.front());
  const uint32_t field = tag >> 3;
  const bool is_message = (tag & 7) == 2;
  const bool is_number = (tag & 7) == 0;
  if (field == 0 || field > kDocumentation) return false;
  if (field <= kString || field == kPeriodType) return is_message;
  return is_number || (field == kComment && is_message);
}

Result<Profile> DecodePprof(std::string_view bytes, std::string_view name) {
  PprofReader reader(bytes);
  try {
    return reader.Read();
  } catch (const protozero::end_of_buffer_exception&) {
    return Fail("{}: offset {}: bad pprof data: a field is cut short", name,
                reader.offset());
  } catch (const protozero::exception& error) {
    return Fail("{}: offset {}: bad pprof data: {}", name, reader.offset(),
                error.what());
  }
}

}  // namespace tickwell
