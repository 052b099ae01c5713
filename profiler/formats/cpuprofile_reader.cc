#include "profiler/formats/cpuprofile_reader.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "profiler/formats/reading.h"
#include "profiler/formats/v8_timeline.h"
#include "profiler/formats/v8_tree.h"

namespace tickwell {
namespace {

uint32_t HitCountOf(Json node) {
  return ToUint32(
      node.NumberOr("hitCount", node.NumberOr("selfSamplesCount", 0)));
}

class CpuprofileReader {
 public:
  explicit CpuprofileReader(Json root) : root_(root) {}

  Profile Read() && {
    profile_.weight_types = {{"time", "nanoseconds"}};
    profile_.threads.push_back({.name = "main"});
    const std::optional<Json> flat = root_.Find("nodes");
    flat ? tree_.AddFlat(*flat) : tree_.AddNested(root_["head"]);
    tree_.Finish();
    for (size_t row = 0; row < tree_.size(); ++row) {
      lines_.push_back(TicksByLine(row));
      hit_count_ += HitCountOf(tree_.node(row));
    }

    const double scale = !flat && CountsSeconds() ? 1e6 : 1;
    start_us_ = root_.NumberOr("startTime", 0) * scale;
    duration_us_ =
        std::max(0.0, root_.NumberOr("endTime", 0) * scale - start_us_);
    profile_.recording.start_monotonic_ns = ToTimeNs(start_us_ * 1000);
    profile_.recording.duration_ns = ToTimeNs(duration_us_ * 1000);

    if (const std::vector<V8Hit> hits = ListHits(); !hits.empty()) {
      AddTimeline(hits);
    } else if (hit_count_ > 0) {
      AddHitCounts();
    } else {
      AddSelfTimes();
    }
    return std::move(profile_);
  }

 private:
  using Ticks = std::pair<StackId, uint32_t>;

  // The nested form starts and ends in seconds, but some of its writers went on
  // to microseconds. Its timestamps are always in microseconds.
  bool CountsSeconds() const {
    const double end = root_.NumberOr("endTime", 0);
    if (const auto timestamps = root_.Find("timestamps")) {
      const std::vector<Json> times = timestamps->Elements();
      if (!times.empty()) return end * 1000 < times.back().Number();
    }
    const std::optional<Json> samples = root_.Find("samples");
    const double hits =
        std::max<double>(hit_count_, samples ? samples->Elements().size() : 0);
    // Nobody samples every 20 seconds, or within 20 microseconds.
    return hits == 0 || end - root_.NumberOr("startTime", 0) < 20 * hits;
  }

  // The last line comes first.
  std::vector<Ticks> TicksByLine(size_t row) {
    std::vector<Ticks> lines;
    for (const auto& names : {std::pair("positionTicks", "ticks"),
                              std::pair("lineTicks", "hitCount")}) {
      const std::optional<Json> entries = tree_.node(row).Find(names.first);
      if (!entries) continue;
      entries->ForEach([&](Json entry) {
        const uint32_t ticks = ToUint32(entry[names.second].Number());
        if (ticks == 0) return;
        lines.emplace_back(tree_.StackAt(row, ToUint32(entry["line"].Number())),
                           ticks);
      });
    }
    std::reverse(lines.begin(), lines.end());
    return lines;
  }

  // The file counts a node's ticks by line, but does not say which sample had
  // which. So they are handed out in order.
  Ticks TakeTicks(size_t row, uint32_t wanted) {
    std::vector<Ticks>& lines = lines_[row];
    if (lines.empty()) return {tree_.StackAt(row), wanted};
    auto& [stack, left] = lines.back();
    const Ticks taken = {stack, std::min(left, wanted)};
    left -= taken.second;
    if (left == 0) lines.pop_back();
    return taken;
  }

  std::vector<V8Hit> ListHits() const {
    std::vector<V8Hit> hits;
    const std::optional<Json> samples = root_.Find("samples");
    if (!samples) return hits;
    samples->ForEach([&](Json id) { hits.push_back({0, tree_.RowOf(id)}); });

    const std::optional<Json> deltas = root_.Find("timeDeltas");
    const std::optional<Json> given =
        deltas ? deltas : root_.Find("timestamps");
    std::vector<Json> values;
    if (given) values = given->Elements();
    // Some writers add the time at which the last sample ends.
    if (given && values.size() != hits.size() + 1)
      values = given->Elements(hits.size());

    double time_us = 0;
    for (size_t row = 0; row < hits.size(); ++row) {
      if (deltas) {
        time_us += values[row].Number();
      } else if (given) {
        time_us = values[row].Number() - start_us_;
      } else {
        time_us = row * Interval(hits.size());
      }
      hits[row].time_us = time_us;
    }
    SortByTime(hits);
    return hits;
  }

  double Interval(double hits) const {
    return duration_us_ > 0 ? duration_us_ / hits : kV8IntervalUs;
  }

  std::optional<double> LastDuration(const std::vector<V8Hit>& hits) const {
    const double first = hits.front().time_us;
    const double last = hits.back().time_us;
    if (duration_us_ > last) return duration_us_ - last;
    // Tickwell ends at the last sample, and puts its duration first.
    if (duration_us_ == last && first > 0) return first;
    return std::nullopt;
  }

  void AddTimeline(const std::vector<V8Hit>& hits) {
    const std::vector<double> durations = DurationsUs(hits, LastDuration(hits));
    double total_us = 0;
    for (size_t row = 0; row < hits.size(); ++row) {
      total_us += durations[row];
      profile_.threads[0].samples.Append(
          {.stack = TakeTicks(hits[row].node, 1).first,
           .time_ns = ToTimeNs(hits[row].time_us * 1000)},
          durations[row] * 1000);
    }
    profile_.recording.period_ns = ToTimeNs(total_us * 1000 / hits.size());
  }

  void AddHitCounts() {
    const double period_ns = Interval(hit_count_) * 1000;
    profile_.recording.period_ns = ToTimeNs(period_ns);
    for (size_t row = 0; row < tree_.size(); ++row) {
      for (uint32_t left = HitCountOf(tree_.node(row)); left > 0;) {
        const auto [stack, ticks] = TakeTicks(row, left);
        profile_.threads[0].samples.Append({.stack = stack, .ticks = ticks},
                                           ticks * period_ns);
        left -= ticks;
      }
    }
  }

  // The oldest writers give each node's milliseconds, and no samples.
  void AddSelfTimes() {
    for (size_t row = 0; row < tree_.size(); ++row) {
      const double self_us = tree_.node(row).NumberOr("selfTime", 0) * 1000;
      if (self_us <= 0) continue;
      profile_.threads[0].samples.Append(
          {.stack = tree_.StackAt(row),
           .ticks = std::max(1U, ToUint32(self_us / kV8IntervalUs))},
          self_us * 1000);
    }
  }

  const Json root_;
  Profile profile_;
  V8Tree tree_{profile_};
  std::vector<std::vector<Ticks>> lines_;  // What is left of each node's.
  double hit_count_ = 0;
  double start_us_ = 0;
  double duration_us_ = 0;
};

}  // namespace

Profile ReadCpuprofile(Json root) { return CpuprofileReader(root).Read(); }

}  // namespace tickwell
