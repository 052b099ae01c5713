#include "profiler/model/tw_part.h"

#include <cmath>
#include <cstring>

namespace tickwell {
namespace {

template <typename Id>
Id RowOf(const std::vector<Id>& ids, uint64_t row, std::string_view table) {
  if (row < ids.size()) return ids[row];
  throw BadMessage("{} {} is out of range: there are {}", table, row,
                   ids.size());
}

// A value that a later version adds reads as the default.
template <typename Enum>
Enum EnumOf(uint64_t value, Enum last) {
  return value <= static_cast<uint64_t>(last) ? static_cast<Enum>(value)
                                              : Enum{};
}

int64_t TimeOf(uint64_t bits) {
  const auto time = static_cast<int64_t>(bits);
  if (time >= -kMaxTimeNs && time <= kMaxTimeNs) return time;
  throw BadMessage("the time {} is out of range", time);
}

template <typename Visit>
void ForEachPair(ProtoFields& fields, Visit visit) {
  uint64_t first = 0;
  bool has_first = false;
  fields.ForEachNumber([&](uint64_t number) {
    if (has_first) visit(first, number);
    first = number;
    has_first = !has_first;
  });
  if (has_first) throw BadMessage("a list of pairs has an odd length");
}

WeightType ReadWeightType(std::string_view message) {
  WeightType row;
  for (ProtoFields fields(message); fields.Next();) {
    if (fields.number() == tw::weight_type::kType) row.type = fields.Bytes();
    if (fields.number() == tw::weight_type::kUnit) row.unit = fields.Bytes();
  }
  return row;
}

void ReadWeights(std::string_view message, std::vector<double>& column) {
  for (ProtoFields fields(message); fields.Next();) {
    if (fields.number() == tw::weights::kWhole) {
      fields.ForEachNumber([&](uint64_t weight) { column.push_back(weight); });
    } else if (fields.number() == tw::weights::kReal) {
      double weight = 0;
      for (auto rest = fields.Bytes(); rest.size() >= sizeof(weight);
           rest.remove_prefix(sizeof(weight))) {
        std::memcpy(&weight, rest.data(), sizeof(weight));
        if (!std::isfinite(weight)) throw BadMessage("a weight is not finite");
        column.push_back(weight);
      }
    }
  }
}

// A chunk has either a value for each of its rows, or none.
template <typename T>
void CompleteColumn(std::vector<T>& column, size_t old_rows, size_t rows,
                    T usual) {
  if (column.size() == old_rows) column.resize(rows, usual);
  if (column.size() != rows) {
    throw BadMessage("a column has {} values for {} samples",
                     column.size() - old_rows, rows - old_rows);
  }
}

Counter ReadCounter(std::string_view message) {
  Counter counter = {.is_loss = false};
  for (ProtoFields fields(message); fields.Next();) {
    using namespace tw::counter;
    const uint32_t field = fields.number();
    if (field == kName) counter.name = fields.Bytes();
    if (field == kDescription) counter.description = fields.Bytes();
    if (field == kValue) counter.value = fields.Number();
    if (field == kIsLoss) counter.is_loss = fields.Number() != 0;
  }
  return counter;
}

Deoptimization ReadDeoptimization(std::string_view message) {
  Deoptimization row;
  for (ProtoFields fields(message); fields.Next();) {
    using namespace tw::deoptimization;
    const uint32_t field = fields.number();
    if (field == kFunction) row.function = fields.Bytes();
    if (field == kFile) row.file = fields.Bytes();
    if (field == kLine) row.line = fields.Number();
    if (field == kColumn) row.column = fields.Number();
    if (field == kReason) row.reason = fields.Bytes();
    if (field == kCount) row.count = fields.Number();
  }
  return row;
}

Recording ReadRecording(std::string_view payload) {
  Recording row;
  for (ProtoFields fields(payload); fields.Next();) {
    using namespace tw::recording;
    const uint32_t field = fields.number();
    const auto time = [&] { return TimeOf(fields.Number()); };
    if (field == kTitle) row.title = fields.Bytes();
    if (field == kEngine) row.engine = fields.Bytes();
    if (field == kMode) row.mode = fields.Bytes();
    if (field == kDirectory) row.directory = fields.Bytes();
    if (field == kPeriod) row.period_ns = time();
    if (field == kRequestedPeriod) row.requested_period_ns = time();
    if (field == kStartUnix) row.start_unix_ns = time();
    if (field == kStartMonotonic) row.start_monotonic_ns = time();
    if (field == kDuration) row.duration_ns = time();
    if (field == kCpuTime) row.cpu_time_ns = time();
    if (field == kCounter) row.counters.push_back(ReadCounter(fields.Bytes()));
    if (field == kWarning) row.warnings.emplace_back(fields.Bytes());
    if (field == kDeoptimization)
      row.deoptimizations.push_back(ReadDeoptimization(fields.Bytes()));
  }
  return row;
}

}  // namespace

Status TwPart::ReadChunk(tw::ChunkType type, std::string_view payload) {
  using enum tw::ChunkType;
  try {
    if (type == kTables) ReadTables(payload);
    if (type == kThread) ReadThread(payload);
    if (type == kSamples) ReadSamples(payload);
    if (type == kMarkers) ReadMarkers(payload);
    if (type == kRecording) profile_.recording = ReadRecording(payload);
    if (type == kEnd) has_ended_ = true;
  } catch (const protozero::exception& error) {
    return Fail("in a chunk of type {}: {}", Index(type), error.what());
  }
  return {};
}

Profile TwPart::Finish() && {
  if (profile_.weight_types.empty()) {
    profile_.weight_types = {{"samples", "count"}};
  }
  for (Thread& thread : profile_.threads) {
    Samples& samples = thread.samples;
    if (samples.times_ns.size() != samples.size()) samples.times_ns = {};
    samples.weights.resize(profile_.weight_types.size());
    for (auto& column : samples.weights) column.resize(samples.size());
  }
  for (std::string& warning : warnings_) {
    profile_.recording.warnings.push_back(std::move(warning));
  }
  return std::move(profile_);
}

void TwPart::ReadTables(std::string_view payload) {
  std::vector<WeightType>& types = profile_.weight_types;
  for (ProtoFields fields(payload); fields.Next();) {
    using namespace tw::tables;
    const uint32_t field = fields.number();
    if (field == kString) {
      strings_.push_back(profile_.strings.Intern(fields.Bytes()));
    }
    if (field == kResource) ReadResource(fields.Bytes());
    if (field == kModule) ReadModule(fields.Bytes());
    if (field == kFunction) ReadFunction(fields.Bytes());
    if (field == kFrame) ReadFrame(fields.Bytes());
    if (field == kLabelSet) ReadLabelSet(fields.Bytes());
    if (field == kStacks) ReadStacks(fields);
    if (field == kWeightType) types.push_back(ReadWeightType(fields.Bytes()));
    if (field == kDefaultWeight) profile_.default_weight = fields.Number();
    if (types.size() > kMaxWeightTypes) {
      throw BadMessage("more than {} weight types", kMaxWeightTypes);
    }
  }
  if (profile_.default_weight > 0 && profile_.default_weight >= types.size()) {
    throw BadMessage("weight type {} is out of range: there are {}",
                     profile_.default_weight, types.size());
  }
}

void TwPart::ReadResource(std::string_view message) {
  Resource row;
  for (ProtoFields fields(message); fields.Next();) {
    using namespace tw::resource;
    if (fields.number() == kName) row.name = ReadString(fields);
    if (fields.number() == kIsLibrary) row.is_library = fields.Number() != 0;
  }
  resources_.push_back(profile_.resources.Intern(row));
}

void TwPart::ReadModule(std::string_view message) {
  Module row;
  for (ProtoFields fields(message); fields.Next();) {
    using namespace tw::binary;
    const uint32_t field = fields.number();
    if (field == kPath) row.path = ReadString(fields);
    if (field == kBuildId) row.build_id = ReadString(fields);
    if (field == kNeedsSymbols) row.needs_symbols = fields.Number() != 0;
  }
  modules_.push_back(profile_.modules.Intern(row));
}

void TwPart::ReadFunction(std::string_view message) {
  Function row;
  for (ProtoFields fields(message); fields.Next();) {
    using namespace tw::function;
    const uint32_t field = fields.number();
    if (field == kName) row.name = ReadString(fields);
    if (field == kKind) {
      row.kind = EnumOf(fields.Number(), FunctionKind::kBuiltin);
    }
    if (field == kResource) {
      row.resource = RowOf(resources_, fields.Number(), "resource");
    }
    if (field == kFile) row.file = ReadString(fields);
    if (field == kLine) row.line = fields.Number();
    if (field == kColumn) row.column = fields.Number();
    if (field == kOrdinal) row.ordinal = fields.Number();
  }
  functions_.push_back(profile_.functions.Intern(row));
}

void TwPart::ReadFrame(std::string_view message) {
  Frame row;
  uint64_t function = 0;
  for (ProtoFields fields(message); fields.Next();) {
    using namespace tw::frame;
    const uint32_t field = fields.number();
    if (field == kFunction) function = fields.Number();
    if (field == kLine) row.line = fields.Number();
    if (field == kCategory) {
      row.category = EnumOf(fields.Number(), Category::kAwait);
    }
    if (field == kSubcategory) row.subcategory = ReadString(fields);
    if (field == kIsInlined) row.is_inlined = fields.Number() != 0;
    if (field == kIsRuntimeInternal) {
      row.is_runtime_internal = fields.Number() != 0;
    }
    if (field == kModule) {
      row.module = RowOf(modules_, fields.Number(), "module");
    }
    if (field == kAddress) row.address = fields.Number();
    if (field == kColumn) row.column = FrameColumn(fields.Number());
  }
  row.function = RowOf(functions_, function, "function");
  frames_.push_back(profile_.frames.Intern(row));
}

void TwPart::ReadLabelSet(std::string_view message) {
  LabelSet labels;
  for (ProtoFields fields(message); fields.Next();) {
    if (fields.number() != tw::label_set::kPairs) continue;
    ForEachPair(fields, [&](uint64_t key, uint64_t value) {
      labels.push_back(
          {RowOf(strings_, key, "string"), RowOf(strings_, value, "string")});
    });
  }
  label_sets_.push_back(profile_.InternLabels(std::move(labels)));
}

void TwPart::ReadStacks(ProtoFields& fields) {
  ForEachPair(fields, [&](uint64_t distance, uint64_t frame) {
    if (distance == 0 || distance > stacks_.size()) {
      throw BadMessage("the parent of stack {} is not an earlier stack",
                       stacks_.size());
    }
    stacks_.push_back(profile_.stacks.Intern(stacks_[stacks_.size() - distance],
                                             RowOf(frames_, frame, "frame")));
  });
}

void TwPart::ReadThread(std::string_view payload) {
  Thread& thread = ThreadOf(payload);
  thread = {.samples = std::move(thread.samples),
            .markers = std::move(thread.markers)};
  for (ProtoFields fields(payload); fields.Next();) {
    using namespace tw::thread;
    const uint32_t field = fields.number();
    if (field == kName) thread.name = fields.Bytes();
    if (field == kTid) thread.tid = fields.Number();
    if (field == kPid) thread.pid = fields.Number();
    if (field == kProcessName) thread.process_name = fields.Bytes();
  }
}

void TwPart::ReadSamples(std::string_view payload) {
  Samples& samples = ThreadOf(payload).samples;
  const size_t old_rows = samples.size();
  const size_t old_times = samples.times_ns.size();
  samples.weights.resize(profile_.weight_types.size());
  for (auto& column : samples.weights) column.resize(old_rows);

  size_t weight_type = 0;
  uint64_t time = 0;
  for (ProtoFields fields(payload); fields.Next();) {
    using namespace tw::samples;
    const uint32_t field = fields.number();
    const auto read_ids = [&](auto& column, const auto& ids, auto table) {
      fields.ForEachNumber(
          [&](uint64_t row) { column.push_back(RowOf(ids, row, table)); });
    };
    if (field == kStacks) read_ids(samples.stacks, stacks_, "stack");
    if (field == kVmStates) read_ids(samples.vm_states, strings_, "string");
    if (field == kLabels) read_ids(samples.labels, label_sets_, "label set");
    if (field == kTicks) {
      fields.ForEachNumber([&](uint64_t n) { samples.ticks.push_back(n); });
    }
    if (field == kTimeDeltas) {
      fields.ForEachNumber([&](uint64_t delta) {
        time += protozero::decode_zigzag64(delta);
        samples.times_ns.push_back(TimeOf(time));
      });
    }
    if (field == kWeights) {
      if (weight_type == samples.weights.size()) {
        throw BadMessage("more columns of weights than weight types");
      }
      ReadWeights(fields.Bytes(), samples.weights[weight_type++]);
    }
  }

  const size_t rows = samples.size();
  if (samples.times_ns.size() != old_times) {
    CompleteColumn(samples.times_ns, old_times, old_times + rows - old_rows,
                   {});
  }
  CompleteColumn(samples.ticks, old_rows, rows, 1U);
  CompleteColumn(samples.vm_states, old_rows, rows, {});
  CompleteColumn(samples.labels, old_rows, rows, {});
  for (auto& column : samples.weights)
    CompleteColumn(column, old_rows, rows, {});
}

void TwPart::ReadMarkers(std::string_view payload) {
  Thread& thread = ThreadOf(payload);
  for (ProtoFields chunk(payload); chunk.Next();) {
    if (chunk.number() != tw::markers::kMarker) continue;
    Marker& marker = thread.markers.emplace_back();
    for (ProtoFields fields(chunk.Bytes()); fields.Next();) {
      using namespace tw::marker;
      const uint32_t field = fields.number();
      if (field == kName) marker.name = ReadString(fields);
      if (field == kDetail) marker.detail = ReadString(fields);
      if (field == kStart) marker.start_ns = TimeOf(fields.Number());
      if (field == kEnd) marker.end_ns = TimeOf(fields.Number());
    }
  }
}

StringId TwPart::ReadString(ProtoFields& fields) const {
  return RowOf(strings_, fields.Number(), "string");
}

// Each kind of chunk that belongs to a thread names it in the same field.
Thread& TwPart::ThreadOf(std::string_view payload) {
  uint64_t index = 0;
  for (ProtoFields fields(payload); fields.Next();) {
    if (fields.number() == tw::thread::kIndex) index = fields.Number();
  }
  const auto [slot, is_new] =
      threads_.try_emplace(index, profile_.threads.size());
  if (is_new) profile_.threads.emplace_back();
  return profile_.threads[slot->second];
}

}  // namespace tickwell
