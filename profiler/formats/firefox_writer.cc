#include "profiler/formats/firefox_writer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "profiler/formats/firefox_thread_writer.h"
#include "profiler/formats/json_writer.h"
#include "profiler/formats/writing.h"
#include "profiler/model/naming.h"

namespace tickwell {
namespace {

constexpr int kProcessedVersion = 49;
constexpr int kGeckoVersion = 24;
// In the order of Category. The grey one is the viewer's default.
constexpr std::array<const char*, kCategoryCount> kColors = {
    "grey",        "yellow",   "green",    "blue",      "orange",
    "transparent", "brown",    "darkgray", "red",       "lightblue",
    "purple",      "darkgray", "magenta",  "lightblue", "lightgreen"};

// Hundreds of idle threads would otherwise fill the file.
constexpr double kMaxWaitSamples = 1e6;

double WaitStepNs(const Profile& profile) {
  double waited_ns = 0;
  for (const Thread& thread : profile.threads) {
    const std::span<const double> weights = DefaultWeights(profile, thread);
    for (size_t row = 0; row < weights.size(); ++row) {
      if (weights[row] > 0 && IsInterval(profile, thread, row))
        waited_ns += weights[row];
    }
  }
  return NearestWhole(
      std::max(firefox::IntervalMs(profile.recording) * firefox::kNsPerMs,
               waited_ns / kMaxWaitSamples));
}

// False for one that holds only the rows of other sample types.
bool IsShown(const Profile& profile, const Thread& thread) {
  return thread.samples.size() == 0 || !thread.markers.empty() ||
         std::ranges::any_of(DefaultWeights(profile, thread),
                             [](double weight) { return weight != 0; });
}

class FirefoxWriter {
 public:
  explicit FirefoxWriter(const Profile& profile) : profile_(profile) {
    for (auto& names : shared_.subcategories) names.Add(StringId::kEmpty);
    shared_.wait_step_ns = WaitStepNs(profile);
  }

  std::string Write() && {
    json_.Object([&] {
      json_.Array("threads", [&] {
        for (const Thread& thread : profile_.threads) {
          if (IsShown(profile_, thread)) WriteThread(thread);
        }
        // The viewer refuses a profile without threads.
        if (threads_by_tid_.empty()) WriteThread({});
      });
      json_.Array("libs", [&] {
        for (const auto& library : shared_.libraries.ids()) {
          json_.Object([&] { WriteLibrary(library.first, library.second); });
        }
      });
      json_.Object("meta", [&] { WriteMeta(); });
      json_.Array("pages", [] {});
      json_.Array("counters", [] {});
    });
    return std::move(json_).Finish();
  }

 private:
  void WriteThread(const Thread& thread) {
    // The viewer needs distinct ids; samply also adds a suffix.
    const uint32_t earlier = threads_by_tid_[thread.tid]++;
    json_.Object([&] {
      json_.Member("name", ThreadName(thread));
      json_.Member("tid", earlier == 0
                              ? std::to_string(thread.tid)
                              : fmt::format("{}.{}", thread.tid, earlier));
      json_.Member("pid", std::to_string(thread.pid));
      json_.Member("isMainThread", thread.tid == thread.pid && earlier == 0);
      json_.Member("processName", thread.process_name);
      json_.Member("processType", "default");
      json_.Member("processStartupTime", 0);
      json_.Member("processShutdownTime", nullptr);
      json_.Member("registerTime", 0);
      json_.Member("unregisterTime", nullptr);
      json_.Array("pausedRanges", [] {});
      firefox::WriteThreadTables(profile_, thread, shared_, json_);
    });
  }

  void WriteLibrary(StringId name, ModuleId module_id) {
    const Module& module = profile_.modules[module_id];
    json_.Member("name", profile_.strings[name]);
    json_.Member("debugName", profile_.strings[name]);
    json_.Member("path", profile_.strings[module.path]);
    json_.Member("debugPath", profile_.strings[module.path]);
    json_.Member("codeId", profile_.strings[module.build_id]);
    json_.Member("breakpadId", "");
    json_.Member("arch", nullptr);
  }

  void WriteMeta() {
    const Recording& recording = profile_.recording;
    json_.Member("preprocessedProfileVersion", kProcessedVersion);
    json_.Member("version", kGeckoVersion);
    json_.Member("product",
                 recording.title.empty() ? "tickwell" : recording.title);
    json_.Member("interval", firefox::IntervalMs(recording));
    json_.Member("startTime", recording.start_unix_ns / firefox::kNsPerMs);
    json_.Member("processType", 0);
    json_.Member("stackwalk", 1);
    json_.Member("symbolicated", true);
    json_.Member("symbolicationNotSupported", true);
    json_.Member("doesNotUseFrameImplementation", true);
    json_.Member("sourceCodeIsNotOnSearchfox", true);
    json_.Array("categories", [&] {
      for (size_t row = 0; row < kCategoryCount; ++row) {
        json_.Object([&] { WriteCategory(row); });
      }
    });
    json_.Array("markerSchema",
                [&] { json_.Object([&] { WriteTextSchema(); }); });
    json_.Array("extra", [&] { json_.Object([&] { WriteNotes(); }); });
  }

  void WriteCategory(size_t row) {
    json_.Member("name", CategoryName(static_cast<Category>(row)));
    json_.Member("color", kColors[row]);
    json_.Column(
        "subcategories", shared_.subcategories[row].ids(), [&](StringId id) {
          return id == StringId::kEmpty ? "Other" : profile_.strings[id];
        });
  }

  void WriteTextSchema() {
    json_.Member("name", "Text");
    json_.Member("chartLabel", "{marker.data.name}");
    json_.Member("tableLabel", "{marker.data.name}");
    json_.Array("display", [&] {
      json_.Value("marker-chart");
      json_.Value("marker-table");
    });
    json_.Array("data", [&] {
      json_.Object([&] {
        json_.Member("key", "name");
        json_.Member("label", "Details");
        json_.Member("format", "string");
        json_.Member("searchable", true);
      });
    });
  }

  // The viewer shows these in its panel of profile information.
  void WriteNotes() {
    const auto note = [&](const char* label, std::string_view text) {
      json_.Object([&] {
        json_.Member("label", label);
        json_.Member("format", "string");
        json_.Member("value", text);
      });
    };
    json_.Member("label", "Tickwell");
    json_.Array("entries", [&] {
      note("Weight", DefaultWeightType(profile_).type);
      for (const std::string& caveat : Caveats(profile_.recording)) {
        note("Warning", caveat);
      }
    });
  }

  const Profile& profile_;
  JsonWriter json_;
  firefox::SharedTables shared_;
  Map<uint64_t, uint32_t, "Firefox thread ids"> threads_by_tid_;
};

}  // namespace

Result<std::string> EncodeFirefox(const Profile& profile) {
  return FirefoxWriter(profile).Write();
}

}  // namespace tickwell
