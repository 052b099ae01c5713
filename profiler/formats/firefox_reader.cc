#include "profiler/formats/firefox_reader.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "profiler/formats/firefox_shared.h"
#include "profiler/formats/firefox_tables.h"
#include "profiler/formats/reading.h"

namespace tickwell {
namespace {

constexpr double kMillisecond = 1e6;

int64_t MillisecondsToTime(double ms) { return ToTimeNs(ms * kMillisecond); }

// A number, or a string such as "123" or "123.1".
uint64_t ProcessOrThreadId(std::optional<Json> id) {
  if (!id) return 0;
  if (!id->is_string()) return id->Integer();
  const std::string_view text = id->String();
  return ParseNumber<uint64_t>(text.substr(0, text.find('.'))).value_or(0);
}

class FirefoxReader {
 public:
  explicit FirefoxReader(Json root) : root_(root), shared_(root, profile_) {}

  Profile Read() && {
    // Each unit gets a column, so all must be known before the first row.
    root_["threads"].ForEach([&](Json thread) { ColumnOf(thread["samples"]); });
    if (profile_.weight_types.empty()) {
      profile_.weight_types = {{"samples", "count"}};
    }
    if (const auto shared = root_.Find("shared")) tables_.Read(*shared);
    root_["threads"].ForEach([&](Json thread) { AddThread(thread); });
    if (profile_.weight_types.size() == 1 && !shared_.weight_name().empty()) {
      profile_.weight_types[0].type = shared_.weight_name();
    }
    if (has_allocations_) {
      profile_.recording.warnings.emplace_back(
          "the file also has allocations, which tickwell does not read from "
          "this format");
    }
    return std::move(profile_);
  }

 private:
  size_t ColumnOf(Json samples) {
    const std::string_view name = samples.StringOrEmpty("weightType");
    WeightType type = {"samples", "count"};
    if (name == "tracing-ms") type = {"time", "nanoseconds"};
    if (name == "bytes") type = {"space", "bytes"};
    return FindOrAddWeightType(type, profile_);
  }

  void AddThread(Json json) {
    tables_.Read(json);
    has_allocations_ |=
        json.Find("jsAllocations") || json.Find("nativeAllocations");
    Thread thread = {
        .name = std::string(json.StringOrEmpty("name")),
        .tid = ProcessOrThreadId(json.Find("tid")),
        .pid = ProcessOrThreadId(json.Find("pid")),
        .process_name = std::string(json.StringOrEmpty("processName")),
        .samples = ReadSamples(json["samples"])};
    if (const auto markers = json.Find("markers")) {
      thread.markers = ReadMarkers(*markers);
    }
    profile_.threads.push_back(std::move(thread));
  }

  Samples ReadSamples(Json json) {
    const Columns table(json, "stack");
    const auto stacks = table.Optional("stack");
    const auto weights = table.Optional("weight");
    const bool has_deltas = json.Find("timeDeltas").has_value();
    const std::vector<Json> times =
        table.Required(has_deltas ? "timeDeltas" : "time");
    const size_t column = ColumnOf(json);
    const std::string& unit = profile_.weight_types[column].unit;
    const double scale = unit == "nanoseconds" ? kMillisecond : 1;
    Recording& recording = profile_.recording;
    // The weight of one tick; 0 if there is no such thing.
    const double tick = unit == "count"   ? 1
                        : unit == "bytes" ? 0
                                          : recording.period_ns;

    Samples samples;
    std::vector<double> row_weights(profile_.weight_types.size());
    double time_ms = 0;
    for (size_t row = 0; row < table.rows(); ++row) {
      time_ms = times[row].Number() + (has_deltas ? time_ms : 0);
      const double weight = (weights(row) ? weights(row)->Number() : 1) * scale;
      row_weights[column] = weight;
      const Sample sample = {
          .stack = tables_.StackAt(stacks(row)),
          .time_ns = MillisecondsToTime(time_ms),
          .ticks = std::max<uint32_t>(weight != 0,
                                      tick > 0 ? ToUint32(weight / tick) : 1)};
      samples.Append(sample, row_weights);
      recording.duration_ns = std::max(recording.duration_ns, *sample.time_ns);
    }
    return samples;
  }

  std::vector<Marker> ReadMarkers(Json json) {
    enum Phase : uint32_t { kInstant, kInterval, kStart, kEnd };
    const Columns table(json, "name");
    const auto names = table.Optional("name");
    const auto phases = table.Optional("phase");
    const auto starts = table.Optional("startTime");
    const auto ends = table.Optional("endTime");
    const auto data = table.Optional("data");
    const auto time = [](std::optional<Json> cell) {
      return cell ? MillisecondsToTime(cell->Number()) : 0;
    };
    std::vector<Marker> markers;
    Map<StringId, std::vector<size_t>, "Firefox open markers"> open;
    for (size_t row = 0; row < table.rows(); ++row) {
      const uint32_t phase = CellOrZero(phases(row));
      Marker marker = {
          .name = tables_.StringAt(names(row)),
          .start_ns = time(phase == kEnd ? ends(row) : starts(row))};
      std::vector<size_t>& started = open[marker.name];
      if (phase == kEnd && !started.empty()) {
        markers[started.back()].end_ns = time(ends(row));
        started.pop_back();
        continue;
      }
      if (phase == kStart) started.push_back(markers.size());
      if (phase == kInterval) marker.end_ns = time(ends(row));
      if (const auto detail =
              data(row) ? data(row)->Find("name") : std::nullopt) {
        if (detail->is_string())
          marker.detail = profile_.strings.Intern(detail->String());
        if (detail->is_number()) marker.detail = tables_.StringAt(detail);
      }
      markers.push_back(marker);
    }
    return markers;
  }

  const Json root_;
  Profile profile_;
  FirefoxShared shared_;

  FirefoxTables tables_{shared_, profile_};
  bool has_allocations_ = false;
};

}  // namespace

Profile ReadFirefox(Json root) { return FirefoxReader(root).Read(); }

}  // namespace tickwell
