#include "profiler/model/tw_writer.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "profiler/model/protobuf.h"
#include "profiler/model/tw_format.h"

namespace tickwell {
namespace {

using protozero::pbf_writer;

// Keeps a chunk's length far inside its 32 bits.
constexpr size_t kRowsPerChunk = size_t{1} << 20;

template <typename Fill>
void AppendChunk(tw::ChunkType type, std::string& out, Fill fill) {
  const size_t start = out.size();
  out.resize(start + sizeof(tw::ChunkHeader));
  {
    pbf_writer message(out);
    fill(message);
  }
  const auto payload =
      std::string_view(out).substr(start + sizeof(tw::ChunkHeader));
  tw::ChunkHeader header = {type, static_cast<uint32_t>(payload.size()),
                            tw::Checksum(payload)};
  header.header_checksum = tw::Checksum(header);
  std::memcpy(&out[start], &header, sizeof(header));
}

// protozero drops a message without fields, which would shift every later row.
// So each row's first field is written even if it is zero.
void WriteRow(const Resource& row, pbf_writer& message) {
  message.add_uint32(tw::resource::kName, Index(row.name));
  AddNumber(message, tw::resource::kIsLibrary, row.is_library);
}

void WriteRow(const Module& row, pbf_writer& message) {
  message.add_uint32(tw::binary::kPath, Index(row.path));
  AddNumber(message, tw::binary::kBuildId, row.build_id);
  AddNumber(message, tw::binary::kNeedsSymbols, row.needs_symbols);
}

void WriteRow(const Function& row, pbf_writer& message) {
  message.add_uint32(tw::function::kName, Index(row.name));
  AddNumber(message, tw::function::kKind, row.kind);
  AddNumber(message, tw::function::kResource, row.resource);
  AddNumber(message, tw::function::kFile, row.file);
  AddNumber(message, tw::function::kLine, row.line);
  AddNumber(message, tw::function::kColumn, row.column);
  AddNumber(message, tw::function::kOrdinal, row.ordinal);
}

void WriteRow(const Frame& row, pbf_writer& message) {
  message.add_uint32(tw::frame::kFunction, Index(row.function));
  AddNumber(message, tw::frame::kLine, row.line);
  AddNumber(message, tw::frame::kCategory, row.category);
  AddNumber(message, tw::frame::kSubcategory, row.subcategory);
  AddNumber(message, tw::frame::kIsInlined, row.is_inlined);
  AddNumber(message, tw::frame::kIsRuntimeInternal, row.is_runtime_internal);
  AddNumber(message, tw::frame::kModule, row.module);
  AddNumber(message, tw::frame::kAddress, row.address);
  AddNumber(message, tw::frame::kColumn, uint32_t{row.column});
}

void WriteRow(const LabelSet& row, pbf_writer& message) {
  protozero::packed_field_uint32 pairs(message, tw::label_set::kPairs);
  for (const Label& label : row) {
    pairs.add_element(Index(label.key));
    pairs.add_element(Index(label.value));
  }
}

template <typename Table>
void WriteNewRows(const Table& table, uint32_t field, uint32_t& written,
                  pbf_writer& tables) {
  for (; written < table.size(); ++written) {
    pbf_writer message(tables, field);
    WriteRow(table.begin()[written], message);
  }
}

void WriteNewStacks(const StackTable& stacks, uint32_t& written,
                    pbf_writer& tables) {
  protozero::packed_field_uint32 pairs(tables, tw::tables::kStacks);
  for (; written < stacks.size(); ++written) {
    pairs.add_element(written - Index(stacks.parent(StackId{written})));
    pairs.add_element(Index(stacks.frame(StackId{written})));
  }
}

// A column is left out if every row has the usual value.
template <typename T>
void WriteColumn(std::span<const T> column, T usual, uint32_t field,
                 pbf_writer& message) {
  const auto is_usual = [usual](T value) { return value == usual; };
  if (std::all_of(column.begin(), column.end(), is_usual)) return;
  protozero::packed_field_uint32 packed(message, field);
  for (const T value : column) packed.add_element(static_cast<uint32_t>(value));
}

void WriteWeights(std::span<const double> column, pbf_writer& samples) {
  const auto is_whole = [](double weight) {
    return weight >= 0 && weight < 0x1p53 &&
           weight == static_cast<double>(static_cast<int64_t>(weight));
  };
  pbf_writer message(samples, tw::samples::kWeights);
  if (!std::all_of(column.begin(), column.end(), is_whole)) {
    message.add_packed_double(tw::weights::kReal, column.begin(), column.end());
    return;
  }
  protozero::packed_field_uint64 packed(message, tw::weights::kWhole);
  for (const double weight : column) {
    packed.add_element(static_cast<uint64_t>(weight));
  }
}

void WriteSamples(const Samples& samples, size_t begin, size_t count,
                  pbf_writer& message) {
  const auto rows_of = [&](const auto& column) {
    return std::span(column).subspan(begin, count);
  };
  {
    protozero::packed_field_uint32 stacks(message, tw::samples::kStacks);
    for (const StackId stack : rows_of(samples.stacks)) {
      stacks.add_element(Index(stack));
    }
  }
  if (!samples.times_ns.empty()) {
    protozero::packed_field_sint64 deltas(message, tw::samples::kTimeDeltas);
    int64_t previous = 0;
    for (const int64_t time : rows_of(samples.times_ns)) {
      deltas.add_element(time - previous);
      previous = time;
    }
  }
  WriteColumn(rows_of(samples.ticks), 1U, tw::samples::kTicks, message);
  WriteColumn(rows_of(samples.vm_states), StringId::kEmpty,
              tw::samples::kVmStates, message);
  WriteColumn(rows_of(samples.labels), LabelSetId::kNone, tw::samples::kLabels,
              message);
  for (const std::vector<double>& column : samples.weights) {
    WriteWeights(rows_of(column), message);
  }
}

}  // namespace

void TwWriter::AppendHeader(std::string& out) {
  written_ = {};
  out += tw::kMagic;
  out.append(reinterpret_cast<const char*>(&tw::kVersion),
             sizeof(tw::kVersion));
}

void TwWriter::AppendNewRows(const Profile& profile, std::string& out) {
  using namespace tw::tables;
  const size_t start = out.size();
  AppendChunk(tw::ChunkType::kTables, out, [&](pbf_writer& tables) {
    for (; written_.strings < profile.strings.size(); ++written_.strings) {
      AddBytes(tables, kString, profile.strings[StringId{written_.strings}]);
    }
    WriteNewRows(profile.resources, kResource, written_.resources, tables);
    WriteNewRows(profile.modules, kModule, written_.modules, tables);
    WriteNewRows(profile.functions, kFunction, written_.functions, tables);
    WriteNewRows(profile.frames, kFrame, written_.frames, tables);
    WriteNewRows(profile.label_sets, kLabelSet, written_.label_sets, tables);
    WriteNewStacks(profile.stacks, written_.stacks, tables);
    while (written_.weight_types < profile.weight_types.size()) {
      const WeightType& row = profile.weight_types[written_.weight_types++];
      pbf_writer message(tables, kWeightType);
      AddBytes(message, tw::weight_type::kType, row.type);
      AddBytes(message, tw::weight_type::kUnit, row.unit);
    }
    if (written_.default_weight != profile.default_weight) {
      written_.default_weight = profile.default_weight;
      tables.add_uint64(kDefaultWeight, profile.default_weight);
    }
  });
  if (out.size() == start + sizeof(tw::ChunkHeader)) out.resize(start);
}

void TwWriter::AppendThread(uint32_t index, const Thread& thread,
                            std::string& out) {
  AppendChunk(tw::ChunkType::kThread, out, [&](pbf_writer& message) {
    AddNumber(message, tw::thread::kIndex, index);
    AddBytes(message, tw::thread::kName, thread.name);
    AddNumber(message, tw::thread::kTid, thread.tid);
    AddNumber(message, tw::thread::kPid, thread.pid);
    AddBytes(message, tw::thread::kProcessName, thread.process_name);
  });
}

void TwWriter::AppendSamples(uint32_t thread_index, const Samples& samples,
                             size_t begin, size_t end, std::string& out) {
  for (; begin < end; begin += kRowsPerChunk) {
    AppendChunk(tw::ChunkType::kSamples, out, [&](pbf_writer& message) {
      AddNumber(message, tw::samples::kThread, thread_index);
      WriteSamples(samples, begin, std::min(end - begin, kRowsPerChunk),
                   message);
    });
  }
}

void TwWriter::AppendMarkers(uint32_t thread_index,
                             std::span<const Marker> markers,
                             std::string& out) {
  if (markers.empty()) return;
  AppendChunk(tw::ChunkType::kMarkers, out, [&](pbf_writer& chunk) {
    AddNumber(chunk, tw::markers::kThread, thread_index);
    for (const Marker& marker : markers) {
      pbf_writer message(chunk, tw::markers::kMarker);
      message.add_uint32(tw::marker::kName, Index(marker.name));
      AddNumber(message, tw::marker::kDetail, marker.detail);
      AddNumber(message, tw::marker::kStart, marker.start_ns);
      if (marker.end_ns) message.add_int64(tw::marker::kEnd, *marker.end_ns);
    }
  });
}

void TwWriter::AppendRecording(const Recording& recording, std::string& out) {
  using namespace tw::recording;
  AppendChunk(tw::ChunkType::kRecording, out, [&](pbf_writer& chunk) {
    AddBytes(chunk, kTitle, recording.title);
    AddBytes(chunk, kEngine, recording.engine);
    AddBytes(chunk, kMode, recording.mode);
    AddBytes(chunk, kDirectory, recording.directory);
    AddNumber(chunk, kPeriod, recording.period_ns);
    AddNumber(chunk, kRequestedPeriod, recording.requested_period_ns);
    AddNumber(chunk, kStartUnix, recording.start_unix_ns);
    AddNumber(chunk, kStartMonotonic, recording.start_monotonic_ns);
    AddNumber(chunk, kDuration, recording.duration_ns);
    AddNumber(chunk, kCpuTime, recording.cpu_time_ns);
    for (const Counter& counter : recording.counters) {
      pbf_writer message(chunk, kCounter);
      AddBytes(message, tw::counter::kName, counter.name);
      AddBytes(message, tw::counter::kDescription, counter.description);
      AddNumber(message, tw::counter::kValue, counter.value);
      AddNumber(message, tw::counter::kIsLoss, counter.is_loss);
    }
    for (const std::string& warning : recording.warnings) {
      AddBytes(chunk, kWarning, warning);
    }
    for (const Deoptimization& row : recording.deoptimizations) {
      using namespace tw::deoptimization;
      pbf_writer message(chunk, kDeoptimization);
      AddBytes(message, kFunction, row.function);
      AddBytes(message, kFile, row.file);
      AddNumber(message, kLine, row.line);
      AddNumber(message, kColumn, row.column);
      AddBytes(message, kReason, row.reason);
      AddNumber(message, kCount, row.count);
    }
  });
}

void TwWriter::AppendUpdate(const ProfileUpdate& update, std::string& out) {
  out += update.new_rows;
  for (const auto& [index, has_names, thread] : update.threads) {
    if (has_names) AppendThread(index, thread, out);
    AppendSamples(index, thread.samples, 0, thread.samples.size(), out);
    AppendMarkers(index, thread.markers, out);
  }
  AppendRecording(update.recording, out);
}

void TwWriter::AppendEnd(std::string& out) {
  AppendChunk(tw::ChunkType::kEnd, out, [](pbf_writer&) {});
}

std::string EncodeTw(const Profile& profile) {
  std::string out;
  TwWriter writer;
  writer.AppendHeader(out);
  TwWriter::AppendRecording(profile.recording, out);
  writer.AppendNewRows(profile, out);
  for (uint32_t index = 0; index < profile.threads.size(); ++index) {
    const Thread& thread = profile.threads[index];
    TwWriter::AppendThread(index, thread, out);
    TwWriter::AppendSamples(index, thread.samples, 0, thread.samples.size(),
                            out);
    TwWriter::AppendMarkers(index, thread.markers, out);
  }
  TwWriter::AppendEnd(out);
  return out;
}

}  // namespace tickwell
