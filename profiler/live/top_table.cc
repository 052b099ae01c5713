#include "profiler/live/top_table.h"

#include <algorithm>
#include <array>
#include <map>

#include "profiler/analysis/costs.h"
#include "profiler/analysis/filters.h"
#include "profiler/model/merge.h"
#include "profiler/model/naming.h"
#include "profiler/model/sum_samples.h"
#include "profiler/report/text.h"

namespace tickwell {
namespace {

constexpr size_t kMostWarningLines = 3;

// By label, with a figure for each TopOrder.
using TopRows = std::map<std::string, std::array<double, 4>>;

// Fills the column `self` and the one after it. Returns the profile's weight.
double AddColumns(Profile profile, const TopView& view, TopOrder self,
                  TopRows& rows) {
  std::erase_if(profile.threads, [&](const Thread& thread) {
    return view.thread && *view.thread != TopThread{thread.pid, thread.tid};
  });
  FoldInterpreterFrames(profile);
  const StackCosts stacks(profile);
  const std::vector<SelfAndTotal> costs = stacks.ByFunction();
  for (uint32_t id = 0; id < costs.size(); ++id) {
    if (costs[id].total.empty()) continue;
    auto& row = rows[FunctionLabel(profile, FunctionId{id})];
    row[Index(self)] += costs[id].self.weight;
    row[Index(self) + 1] += costs[id].total.weight;
  }
  return stacks.total(StackId::kEmpty).weight;
}

std::string DescribeThreads(const Profile& profile, const TopView& view) {
  if (!view.thread) return "all threads";
  const auto found = std::ranges::find(
      profile.threads, *view.thread, [](const Thread& thread) {
        return TopThread{thread.pid, thread.tid};
      });
  return fmt::format(
      "thread {} \"{}\"", view.thread->tid,
      found != profile.threads.end() ? Printable(ThreadName(*found)) : "");
}

}  // namespace

void TopTable::Add(Profile interval) {
  SumSamples(interval);
  ProfileMerger merger;
  if ((is_empty() || merger.Add(std::move(so_far_))) && merger.Add(interval)) {
    so_far_ = std::move(merger).Finish();
    SumSamples(so_far_);
    // Those that give a figure differ from one interval to the next.
    std::vector<std::string>& warnings = so_far_.recording.warnings;
    warnings.resize(std::min<size_t>(warnings.size(), 50));
  }
  latest_ = std::move(interval);
}

TopTable::Text TopTable::Render(const TopView& view) const {
  if (is_empty()) return {.heading = {"Waiting for the first samples."}};
  TopRows by_label;
  const double latest_ns = AddColumns(latest_, view, TopOrder::kSelf, by_label);
  AddColumns(so_far_, view, TopOrder::kSelfSoFar, by_label);
  const Recording& recording = latest_.recording;
  const auto share = [&](double ns) {
    return Percent(ns, recording.duration_ns);
  };

  Text text = {
      .heading = {
          Printable(recording.title),
          fmt::format("{} time of {}: {:.0f}% in the last {}; {} so far",
                      recording.mode == "cpu" ? "CPU" : "Wall",
                      DescribeThreads(so_far_, view), share(latest_ns),
                      FormatNanoseconds(recording.duration_ns),
                      FormatNanoseconds(so_far_.recording.duration_ns))}};
  std::vector<std::string> caveats = recording.warnings;
  for (const Counter& counter : recording.counters) {
    // Small losses are left to the profile that is saved.
    if (counter.is_loss && !counter.name.ends_with("_ns") &&
        counter.value * recording.period_ns > latest_ns / 50) {
      caveats.push_back(
          fmt::format("{} {}", counter.value, counter.description));
    }
  }
  caveats.resize(std::min(caveats.size(), kMostWarningLines));
  for (const std::string& caveat : caveats)
    text.heading.push_back("Warning: " + Printable(caveat));

  const auto title = [&](TopOrder order, const std::string& name) {
    return order == view.order ? "*" + name : name;
  };
  text.columns = fmt::format("{:>7} {:>7} {:>12} {:>13}  function",
                             title(TopOrder::kSelf, "self"),
                             title(TopOrder::kTotal, "total"),
                             title(TopOrder::kSelfSoFar, "self so far"),
                             title(TopOrder::kTotalSoFar, "total so far"));
  std::vector<std::pair<std::string, std::array<double, 4>>> rows(
      by_label.begin(), by_label.end());
  std::ranges::stable_sort(rows, std::greater(), [&](const auto& row) {
    return std::pair(row.second[Index(view.order)], row.second);
  });
  rows.resize(std::min(rows.size(), view.most_rows));
  for (const auto& [label, ns] : rows) {
    text.rows.push_back(fmt::format(
        "{:>6.1f}% {:>6.1f}% {:>12} {:>13}  {}", share(ns[0]), share(ns[1]),
        FormatNanoseconds(ns[2]), FormatNanoseconds(ns[3]), label));
  }
  return text;
}

std::vector<TopThread> TopTable::Threads() const {
  std::vector<std::pair<double, TopThread>> weighed;
  for (const Thread& thread : latest_.threads)
    weighed.push_back({-CostOfThreads(latest_, {&thread, 1}).weight,
                       {thread.pid, thread.tid}});
  std::ranges::stable_sort(weighed, {},
                           [](const auto& row) { return row.first; });
  std::vector<TopThread> threads;
  threads.reserve(weighed.size());
  for (const auto& [weight, thread] : weighed) threads.push_back(thread);
  return threads;
}

}  // namespace tickwell
