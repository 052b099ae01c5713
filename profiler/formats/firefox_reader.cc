#include "profiler/formats/firefox_reader.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "profiler/formats/firefox_shared.h"
#include "profiler/formats/reading.h"

namespace tickwell {
namespace {

constexpr double kMillisecond = 1e6;

int64_t MillisecondsToTime(double ms) { return ToTimeNs(ms * kMillisecond); }

// A table's columns, all of one length. A column or a cell may be absent.
class Columns {
 public:
  // `key` names a column that every row has.
  Columns(Json table, std::string_view key)
      : table_(table), rows_(table[key].Elements().size()) {}

  size_t rows() const { return rows_; }
  std::vector<Json> Required(std::string_view key) const {
    return table_[key].Elements(rows_);
  }
  // Gives a function from a row to its cell.
  auto Optional(std::string_view key) const {
    std::vector<Json> cells;
    if (table_.Find(key)) cells = Required(key);
    return [cells = std::move(cells)](size_t row) -> std::optional<Json> {
      if (cells.empty() || cells[row].is_null()) return std::nullopt;
      return cells[row];
    };
  }

 private:
  Json table_;
  size_t rows_;
};

uint32_t CellOrZero(std::optional<Json> cell) {
  return cell ? ToUint32(cell->Number()) : 0;
}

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
    root_["threads"].ForEach([&](Json thread) { AddThread(thread); });
    if (profile_.weight_types.size() == 1 && !shared_.weight_name().empty()) {
      profile_.weight_types[0].type = shared_.weight_name();
    }
    return std::move(profile_);
  }

 private:
  struct Origin {
    ResourceId resource = ResourceId::kNone;
    FirefoxShared::Library library;
  };
  struct FunctionRow {
    FunctionId id;
    FirefoxShared::Library library;
    bool is_runtime_internal = false;
  };

  size_t ColumnOf(Json samples) {
    const std::string_view name = samples.StringOrEmpty("weightType");
    WeightType type = {"samples", "count"};
    if (name == "tracing-ms") type = {"time", "nanoseconds"};
    if (name == "bytes") type = {"space", "bytes"};
    return FindOrAddWeightType(type, profile_);
  }

  void AddThread(Json json) {
    strings_.clear();
    json["stringArray"].ForEach([&](Json text) {
      strings_.push_back(profile_.strings.Intern(text.String()));
    });
    ReadResources(json["resourceTable"]);
    ReadFunctions(json["funcTable"]);
    ReadFrames(json["frameTable"]);
    ReadStacks(json["stackTable"]);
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

  StringId StringAt(std::optional<Json> number) const {
    return number ? RowAt(strings_, *number, "string") : StringId::kEmpty;
  }

  void ReadResources(Json json) {
    const Columns table(json, "name");
    const auto names = table.Optional("name");
    const auto libraries = table.Optional("lib");
    resources_.clear();
    for (size_t row = 0; row < table.rows(); ++row) {
      const std::optional<Json> library = libraries(row);
      const bool is_library = library && library->Integer() != -1;
      resources_.push_back(
          {profile_.resources.Intern({StringAt(names(row)), is_library}),
           is_library ? shared_.LibraryAt(*library)
                      : FirefoxShared::Library{}});
    }
  }

  void ReadFunctions(Json json) {
    const Columns table(json, "name");
    const auto names = table.Optional("name");
    const auto is_script = table.Optional("isJS");
    const auto is_builtin = table.Optional("relevantForJS");
    const auto resources = table.Optional("resource");
    const auto files = table.Optional("fileName");
    const auto lines = table.Optional("lineNumber");
    const auto columns = table.Optional("columnNumber");
    functions_.clear();
    for (size_t row = 0; row < table.rows(); ++row) {
      Origin origin;
      if (resources(row) && resources(row)->Integer() != -1) {
        origin = RowAt(resources_, *resources(row), "resource");
      }
      Function function = {.name = StringAt(names(row)),
                           .resource = origin.resource,
                           .file = StringAt(files(row)),
                           .line = CellOrZero(lines(row)),
                           .column = CellOrZero(columns(row))};
      if (is_script(row) && is_script(row)->Bool()) {
        function.kind = FunctionKind::kScript;
      } else if (is_builtin(row) && is_builtin(row)->Bool()) {
        function.kind = FunctionKind::kBuiltin;
      }
      functions_.push_back(InternFunction(function, origin.library));
    }
  }

  // samply leaves a script's place in its name, and calls native code "0x1234".
  FunctionRow InternFunction(Function function,
                             FirefoxShared::Library library) {
    const std::string_view name = profile_.strings[function.name];
    const auto address = name.starts_with("0x")
                             ? ParseNumber<uint64_t>(name.substr(2), 16)
                             : std::nullopt;
    if (function.kind == FunctionKind::kScript &&
        function.file == StringId::kEmpty) {
      const CodeName code = ParseCodeName(fmt::format("JS:{}", name));
      if (code.line != 0) return {FrameOfCode(code, profile_).function, {}};
    } else if (address) {
      library = shared_.WithSymbolsWanted(library);
      function.name = profile_.strings.Intern(NameByAddress(
          profile_.strings[profile_.resources[function.resource].name],
          library.base + *address));
    }
    // samply shows compiled JavaScript twice: as a script function, and below
    // it as code under V8's own name.
    const bool is_twin =
        function.kind == FunctionKind::kNative && ParseCodeName(name).line != 0;
    return {profile_.functions.Intern(function), library, is_twin};
  }

  void ReadFrames(Json json) {
    const Columns table(json, "func");
    const std::vector<Json> functions = table.Required("func");
    const auto lines = table.Optional("line");
    const auto columns = table.Optional("column");
    const auto depths = table.Optional("inlineDepth");
    const auto addresses = table.Optional("address");
    const auto categories = table.Optional("category");
    const auto subcategories = table.Optional("subcategory");
    frames_.clear();
    for (size_t row = 0; row < table.rows(); ++row) {
      const auto [function, library, is_internal] =
          RowAt(functions_, functions[row], "function");
      Frame frame = {.function = function,
                     .line = CellOrZero(lines(row)),
                     .column = FrameColumn(CellOrZero(columns(row))),
                     .is_inlined = CellOrZero(depths(row)) > 0,
                     .is_runtime_internal = is_internal};
      if (addresses(row) && addresses(row)->Number() >= 0) {
        frame.module = library.module;
        frame.address = library.base + CellOrZero(addresses(row));
      }
      if (categories(row)) {
        shared_.SetCategory(*categories(row), subcategories(row), frame);
      }
      frames_.push_back(profile_.frames.Intern(frame));
    }
  }

  void ReadStacks(Json json) {
    const Columns table(json, "frame");
    const std::vector<Json> frames = table.Required("frame");
    const std::vector<Json> prefixes = table.Required("prefix");
    stacks_.clear();
    for (size_t row = 0; row < table.rows(); ++row) {
      StackId parent = StackId::kEmpty;
      if (!prefixes[row].is_null()) {
        const size_t prefix = prefixes[row].Row(table.rows(), "stack");
        if (prefix >= row) {
          prefixes[row].Reject(fmt::format(
              "stack {} is not an earlier one, which allows a cycle", prefix));
        }
        parent = stacks_[prefix];
      }
      stacks_.push_back(
          profile_.stacks.Intern(parent, RowAt(frames_, frames[row], "frame")));
    }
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
          .stack = stacks(row) ? RowAt(stacks_, *stacks(row), "stack")
                               : StackId::kEmpty,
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
          .name = StringAt(names(row)),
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
        if (detail->is_number()) marker.detail = StringAt(detail);
      }
      markers.push_back(marker);
    }
    return markers;
  }

  const Json root_;
  Profile profile_;
  FirefoxShared shared_;

  // The tables of the thread that is being read.
  std::vector<StringId> strings_;
  std::vector<Origin> resources_;
  std::vector<FunctionRow> functions_;
  std::vector<FrameId> frames_;
  std::vector<StackId> stacks_;
};

}  // namespace

Profile ReadFirefox(Json root) { return FirefoxReader(root).Read(); }

}  // namespace tickwell
