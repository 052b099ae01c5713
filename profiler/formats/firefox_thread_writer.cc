#include "profiler/formats/firefox_thread_writer.h"

#include <algorithm>

#include "profiler/formats/writing.h"

namespace tickwell::firefox {
namespace {

constexpr int kLibraryResource = 1;
constexpr int kUrlResource = 5;

std::optional<uint32_t> UnlessZero(uint32_t number) {
  return number == 0 ? std::nullopt : std::optional(number);
}

// Each table is written after those that refer to it, which number its rows.
class FirefoxThreadWriter {
 public:
  FirefoxThreadWriter(const Profile& profile, const Thread& thread,
                      SharedTables& shared, JsonWriter& json)
      : profile_(profile), thread_(thread), shared_(shared), json_(json) {}

  void Write() {
    json_.Object("samples", [&] { WriteSamples(); });
    json_.Object("markers", [&] { WriteMarkers(); });
    json_.Object("stackTable", [&] { WriteStacks(); });
    json_.Object("frameTable", [&] { WriteFrames(); });
    json_.Object("funcTable", [&] { WriteFunctions(); });
    json_.Object("resourceTable", [&] { WriteResources(); });
    json_.Object("nativeSymbols", [&] {
      json_.Member("length", 0);
      for (const char* key : {"libIndex", "address", "name", "functionSize"}) {
        json_.Array(key, [] {});
      }
    });
    json_.Column("stringArray", strings_.ids(),
                 [&](StringId id) { return profile_.strings[id]; });
  }

 private:
  template <typename Rows, typename T>
  void Constant(const char* key, const Rows& rows, T value) {
    json_.Column(key, rows, [&](const auto&) { return value; });
  }

  // A stack's parent must have a lower number.
  std::optional<uint32_t> StackNumber(StackId leaf) {
    if (leaf == StackId::kEmpty) return std::nullopt;
    for (StackId stack = leaf; stack != StackId::kEmpty && !stacks_.Has(stack);
         stack = profile_.stacks.parent(stack)) {
      path_.push_back(stack);
    }
    for (; !path_.empty(); path_.pop_back()) stacks_.Add(path_.back());
    return stacks_.Add(leaf);
  }

  struct Row {
    double time_ns;
    double weight;
    StackId stack;
  };

  std::vector<Row> ListRows() const {
    const Samples& samples = thread_.samples;
    const std::span<const double> weights = DefaultWeights(profile_, thread_);
    std::vector<Row> rows;
    double elapsed_ns = 0;
    for (const size_t row : WeighedRows(profile_, thread_)) {
      Row rest = {samples.times_ns.empty() ? elapsed_ns : samples.times_ns[row],
                  weights[row], samples.stacks[row]};
      elapsed_ns +=
          samples.ticks[row] * IntervalMs(profile_.recording) * kNsPerMs;
      const double step_ns = shared_.wait_step_ns;
      const bool is_interval = IsInterval(profile_, thread_, row);
      for (; is_interval && rest.weight > step_ns; rest.weight -= step_ns) {
        rows.push_back({rest.time_ns, step_ns, rest.stack});
        rest.time_ns += step_ns;
      }
      rows.push_back(rest);
    }
    std::stable_sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) {
      return a.time_ns < b.time_ns;
    });
    return rows;
  }

  void WriteSamples() {
    const std::string unit = DefaultWeightType(profile_).unit;
    const bool is_time = unit == "nanoseconds";
    const std::vector<Row> rows = ListRows();
    json_.Member("length", rows.size());
    json_.Member("weightType", is_time           ? "tracing-ms"
                               : unit == "bytes" ? "bytes"
                                                 : "samples");
    json_.Column("stack", rows,
                 [&](const Row& row) { return StackNumber(row.stack); });
    json_.Column("weight", rows, [&](const Row& row) {
      return is_time ? row.weight / kNsPerMs : row.weight;
    });
    json_.Column("time", rows,
                 [](const Row& row) { return row.time_ns / kNsPerMs; });
  }

  void WriteMarkers() {
    const std::vector<Marker>& rows = thread_.markers;
    json_.Member("length", rows.size());
    json_.Column("name", rows,
                 [&](const Marker& m) { return strings_.Add(m.name); });
    json_.Column("startTime", rows,
                 [](const Marker& m) { return m.start_ns / kNsPerMs; });
    json_.Column("endTime", rows, [](const Marker& m) {
      return m.end_ns ? std::optional(*m.end_ns / kNsPerMs) : std::nullopt;
    });
    json_.Column("phase", rows,
                 [](const Marker& m) { return m.end_ns ? 1 : 0; });
    Constant("category", rows, 0);
    json_.Array("data", [&] {
      for (const Marker& marker : rows) {
        json_.Object([&] {
          json_.Member("type", "Text");
          json_.Member("name", profile_.strings[marker.detail]);
        });
      }
    });
  }

  template <typename Ids, typename FrameOf>
  void WriteCategories(const Ids& ids, FrameOf frame_of) {
    json_.Column("category", ids, [&](auto id) {
      return static_cast<int>(frame_of(id).category);
    });
    json_.Column("subcategory", ids, [&](auto id) {
      const Frame& frame = frame_of(id);
      return shared_.subcategories[static_cast<size_t>(frame.category)].Add(
          frame.subcategory);
    });
  }

  void WriteStacks() {
    const StackTable& table = profile_.stacks;
    const std::vector<StackId>& ids = stacks_.ids();
    json_.Member("length", ids.size());
    json_.Column("prefix", ids,
                 [&](StackId id) { return StackNumber(table.parent(id)); });
    json_.Column("frame", ids,
                 [&](StackId id) { return frames_.Add(table.frame(id)); });
    WriteCategories(
        ids, [&](StackId id) { return profile_.frames[table.frame(id)]; });
  }

  void WriteFrames() {
    const std::vector<FrameId>& ids = frames_.ids();
    const auto row = [&](FrameId id) { return profile_.frames[id]; };
    json_.Member("length", ids.size());
    json_.Column("func", ids,
                 [&](FrameId id) { return functions_.Add(row(id).function); });
    json_.Column("line", ids,
                 [&](FrameId id) { return UnlessZero(row(id).line); });
    json_.Column("column", ids,
                 [&](FrameId id) { return UnlessZero(row(id).column); });
    json_.Column("inlineDepth", ids,
                 [&](FrameId id) { return row(id).is_inlined ? 1 : 0; });
    json_.Column("address", ids, [&](FrameId id) {
      const Frame frame = row(id);
      const bool fits =
          frame.module != ModuleId::kNone && frame.address <= INT32_MAX;
      return fits ? static_cast<int>(frame.address) : -1;
    });
    WriteCategories(ids, row);
    for (const char* key :
         {"nativeSymbol", "innerWindowID", "implementation"}) {
      Constant(key, ids, nullptr);
    }
    for (const FrameId id : ids) {
      const Frame frame = row(id);
      if (frame.module == ModuleId::kNone) continue;
      modules_.try_emplace(profile_.functions[frame.function].resource,
                           frame.module);
    }
  }

  void WriteFunctions() {
    std::vector<Function> rows;
    for (const FunctionId id : functions_.ids())
      rows.push_back(profile_.functions[id]);
    json_.Member("length", rows.size());
    json_.Column("name", rows,
                 [&](const Function& f) { return strings_.Add(f.name); });
    json_.Column("isJS", rows, [](const Function& f) {
      return f.kind == FunctionKind::kScript;
    });
    json_.Column("relevantForJS", rows, [](const Function& f) {
      return f.kind == FunctionKind::kBuiltin;
    });
    json_.Column("resource", rows, [&](const Function& f) -> int64_t {
      if (f.resource == ResourceId::kNone) return -1;
      return resources_.Add(f.resource);
    });
    json_.Column("fileName", rows, [&](const Function& f) {
      return f.file == StringId::kEmpty ? std::nullopt
                                        : std::optional(strings_.Add(f.file));
    });
    json_.Column("lineNumber", rows,
                 [](const Function& f) { return UnlessZero(f.line); });
    json_.Column("columnNumber", rows,
                 [](const Function& f) { return UnlessZero(f.column); });
  }

  void WriteResources() {
    const std::vector<ResourceId>& ids = resources_.ids();
    const auto row = [&](ResourceId id) { return profile_.resources[id]; };
    json_.Member("length", ids.size());
    json_.Column("name", ids,
                 [&](ResourceId id) { return strings_.Add(row(id).name); });
    json_.Column("type", ids, [&](ResourceId id) {
      return row(id).is_library ? kLibraryResource : kUrlResource;
    });
    json_.Column("lib", ids, [&](ResourceId id) -> std::optional<uint32_t> {
      if (!row(id).is_library) return std::nullopt;
      return shared_.libraries.Add({row(id).name, modules_[id]});
    });
    Constant("host", ids, nullptr);
  }

  const Profile& profile_;
  const Thread& thread_;
  SharedTables& shared_;
  JsonWriter& json_;
  Numbering<StackId> stacks_;
  Numbering<FrameId> frames_;
  Numbering<FunctionId> functions_;
  Numbering<ResourceId> resources_;
  Numbering<StringId> strings_;
  Map<ResourceId, ModuleId, "Firefox libraries"> modules_;
  std::vector<StackId> path_;
};

}  // namespace

void WriteThreadTables(const Profile& profile, const Thread& thread,
                       SharedTables& shared, JsonWriter& json) {
  FirefoxThreadWriter(profile, thread, shared, json).Write();
}

}  // namespace tickwell::firefox
