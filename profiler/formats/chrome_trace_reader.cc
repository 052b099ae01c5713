#include "profiler/formats/chrome_trace_reader.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "profiler/formats/reading.h"
#include "profiler/formats/v8_timeline.h"
#include "profiler/formats/v8_tree.h"

namespace tickwell {
namespace {

// Other tools' traces have names where Chrome's have numbers.
uint64_t TraceId(Json event, std::string_view key) {
  const std::optional<Json> id = event.Find(key);
  return id && id->is_number() ? ToUint32(id->Number()) : 0;
}

// A "Profile" event and its chunks, or one "CpuProfile" event.
struct TracedProfile {
  uint64_t pid = 0;
  uint64_t tid = 0;
  std::optional<double> start_us;
  std::vector<Json> chunks;
};

class ChromeTraceReader {
 public:
  Profile Read(Json events) && {
    events.ForEach([&](Json event) { AddEvent(event); });
    std::erase_if(traced_, [](const TracedProfile& traced) {
      return traced.chunks.empty();
    });
    if (traced_.empty()) {
      events.Reject(
          "this Chrome trace holds no CPU profile of V8, and tickwell does not "
          "read its other events");
    }
    start_us_ = kMaxWeight;
    for (TracedProfile& traced : traced_) {
      std::stable_sort(traced.chunks.begin(), traced.chunks.end(),
                       [](Json a, Json b) {
                         return a.NumberOr("ts", 0) < b.NumberOr("ts", 0);
                       });
      traced.start_us =
          traced.start_us.value_or(traced.chunks[0].NumberOr("ts", 0));
      start_us_ = std::min(start_us_, *traced.start_us);
    }
    profile_.weight_types = {{"time", "nanoseconds"}};
    profile_.recording.start_monotonic_ns = ToTimeNs(start_us_ * 1000);
    for (const TracedProfile& traced : traced_) AddThread(ReadThread(traced));
    DescribeRecording();
    return std::move(profile_);
  }

 private:
  using ThreadKey = std::pair<uint64_t, uint64_t>;

  void AddEvent(Json event) {
    const std::string_view name = event.StringOrEmpty("name");
    const std::string_view phase = event.StringOrEmpty("ph");
    const ThreadKey thread = {TraceId(event, "pid"), TraceId(event, "tid")};
    if (phase == "M" && name == "thread_name") {
      thread_names_[thread] = event["args"].StringOrEmpty("name");
    } else if (phase == "M" && name == "process_name") {
      process_names_[thread.first] = event["args"].StringOrEmpty("name");
    } else if (phase == "P" && name == "Profile") {
      // Its chunks come from the sampler's thread.
      TracedProfile& traced = ProfileOf(event, thread);
      traced.tid = thread.second;
      traced.start_us =
          event["args"]["data"].NumberOr("startTime", event.NumberOr("ts", 0));
    } else if (phase == "P" && name == "ProfileChunk") {
      ProfileOf(event, thread).chunks.push_back(event);
    } else if (name == "CpuProfile") {
      const Json whole = event["args"]["data"]["cpuProfile"];
      traced_.push_back({thread.first,
                         thread.second,
                         whole.NumberOr("startTime", 0),
                         {event}});
    }
  }

  TracedProfile& ProfileOf(Json event, ThreadKey thread) {
    const std::optional<Json> scoped = event.Find("id2");
    const Json id = scoped ? (*scoped)["local"] : event["id"];
    const auto [slot, is_new] = rows_.try_emplace(
        {thread.first, id.is_string() ? std::string(id.String())
                                      : std::to_string(id.Integer())},
        traced_.size());
    if (is_new) traced_.push_back({thread.first, thread.second});
    return traced_[slot->second];
  }

  static void AddHits(Json data, const V8Tree& tree, double& time_us,
                      std::vector<V8Hit>& hits) {
    const std::optional<Json> part = data.Find("cpuProfile");
    if (!part || !part->Find("samples")) return;
    const std::vector<Json> nodes = (*part)["samples"].Elements();
    const std::vector<Json> deltas =
        (part->Find("timeDeltas") ? *part : data)["timeDeltas"].Elements(
            nodes.size());
    std::vector<Json> lines;
    if (data.Find("lines")) lines = data["lines"].Elements(nodes.size());
    for (size_t row = 0; row < nodes.size(); ++row) {
      time_us += deltas[row].Number();
      hits.push_back({time_us, tree.RowOf(nodes[row]),
                      lines.empty() ? 0 : ToUint32(lines[row].Number())});
    }
  }

  Thread ReadThread(const TracedProfile& traced) {
    V8Tree tree(profile_);
    for (const Json chunk : traced.chunks) {
      const std::optional<Json> part = chunk["args"]["data"].Find("cpuProfile");
      if (part && part->Find("nodes")) tree.AddFlat((*part)["nodes"]);
    }
    tree.Finish();
    std::vector<V8Hit> hits;
    double time_us = *traced.start_us - start_us_;
    for (const Json chunk : traced.chunks) {
      AddHits(chunk["args"]["data"], tree, time_us, hits);
    }
    SortByTime(hits);

    Thread thread = {
        .name = std::string(Shortened(thread_names_[{traced.pid, traced.tid}])),
        .tid = traced.tid,
        .pid = traced.pid,
        .process_name = std::string(Shortened(process_names_[traced.pid]))};
    const std::vector<double> durations = DurationsUs(hits, std::nullopt);
    for (size_t row = 0; row < hits.size(); ++row) {
      thread.samples.Append(
          {.stack = tree.StackAt(hits[row].node, hits[row].line),
           .time_ns = ToTimeNs(hits[row].time_us * 1000)},
          durations[row] * 1000);
    }
    return thread;
  }

  // Two profilers may watch one thread at once, which would count it twice.
  void AddThread(Thread thread) {
    const std::vector<int64_t>& times = thread.samples.times_ns;
    if (times.empty()) return;
    const auto [slot, is_new] =
        last_of_thread_.try_emplace({thread.pid, thread.tid});
    if (!is_new) {
      Thread& other = profile_.threads[slot->second];
      const std::vector<int64_t>& other_times = other.samples.times_ns;
      if (times.front() < other_times.back() &&
          other_times.front() < times.back()) {
        has_overlap_ = true;
        if (times.back() - times.front() >
            other_times.back() - other_times.front()) {
          other = std::move(thread);
        }
        return;
      }
    }
    slot->second = profile_.threads.size();
    profile_.threads.push_back(std::move(thread));
  }

  void DescribeRecording() {
    Recording& recording = profile_.recording;
    double total_ns = 0;
    double rows = 0;
    for (const Thread& thread : profile_.threads) {
      recording.duration_ns =
          std::max(recording.duration_ns, thread.samples.times_ns.back());
      for (const double weight : thread.samples.weights[0]) total_ns += weight;
      rows += thread.samples.size();
    }
    if (rows > 0) recording.period_ns = ToTimeNs(total_ns / rows);
    if (has_overlap_) {
      recording.warnings.emplace_back(
          "the trace has profiles of one thread that overlap in time; only the "
          "longest is read");
    }
  }

  Profile profile_;
  double start_us_ = 0;
  bool has_overlap_ = false;
  std::vector<TracedProfile> traced_;
  std::map<std::pair<uint64_t, std::string>, size_t> rows_;  // By pid and id.
  std::map<ThreadKey, size_t> last_of_thread_;
  std::map<ThreadKey, std::string_view> thread_names_;
  std::map<uint64_t, std::string_view> process_names_;
};

}  // namespace

Profile ReadChromeTrace(Json events) {
  return ChromeTraceReader().Read(events);
}

}  // namespace tickwell
