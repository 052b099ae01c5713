#include "profiler/formats/perf_events.h"

#include <fmt/format.h>

#include <map>
#include <string>
#include <tuple>

#include "profiler/formats/reading.h"

namespace tickwell {
namespace {

// "cycles" for "cpu_core/cycles/P"; empty if the event does not name a kind of
// core.
std::string EventOfCore(std::string_view event) {
  const size_t slash = event.find('/');
  if (slash == std::string_view::npos ||
      !(event.starts_with("cpu_") || event.starts_with("armv") ||
        event.starts_with("apple_"))) {
    return "";
  }
  event.remove_prefix(slash + 1);
  return std::string(event.substr(0, event.find_first_of("/:,")));
}

}  // namespace

PerfEvents::PerfEvents(Profile& profile) : profile_(profile) {
  profile_.weight_types = {{"samples", "count"}};
}

size_t PerfEvents::Add(const PerfHeader& header) {
  if (header.event.empty() && !header.period) return 0;
  WeightType type = {
      std::string(header.event.empty() ? "events" : header.event), "count"};
  const std::string_view base =
      header.event.substr(0, header.event.find_first_of(":/"));
  if (header.period && (base == "cpu-clock" || base == "task-clock")) {
    if (first_clock_.empty()) {
      first_clock_ = header.event;
      profile_.recording.period_ns = ToTimeNs(*header.period);
    }
    // The first clock is "cpu", as in other formats. Another would count twice.
    if (header.event == first_clock_) type.type = "cpu";
    type.unit = "nanoseconds";
  }
  const size_t column = FindOrAddWeightType(type, profile_);
  counts_.resize(profile_.weight_types.size());
  ++counts_[column];
  return column;
}

void PerfEvents::SumKindsOfCore() {
  std::vector<WeightType>& types = profile_.weight_types;
  std::map<std::string, std::vector<size_t>> columns_by_event;
  for (size_t column = 1; column < types.size(); ++column) {
    columns_by_event[EventOfCore(types[column].type)].push_back(column);
  }
  for (const auto& [event, columns] : columns_by_event) {
    if (event.empty() || columns.size() < 2 || types.size() == kMaxWeightTypes)
      continue;
    const size_t sum = FindOrAddWeightType({event, "count"}, profile_);
    counts_.resize(types.size());
    for (const size_t column : columns) counts_[sum] += counts_[column];
    for (Thread& thread : profile_.threads) {
      Samples& samples = thread.samples;
      samples.weights.resize(types.size(), std::vector<double>(samples.size()));
      for (const size_t column : columns) {
        for (size_t row = 0; row < samples.size(); ++row)
          samples.weights[sum][row] += samples.weights[column][row];
      }
    }
  }
}

void PerfEvents::Finish() {
  SumKindsOfCore();
  const std::vector<WeightType>& types = profile_.weight_types;
  // Time is what a profile is expected to show.
  const auto rank = [&](size_t column) {
    const std::string& type = types[column].type;
    return std::tuple(type == "cpu",
                      type.starts_with("cycles") ||
                          type.starts_with("cpu-cycles") ||
                          EventOfCore(type) == "cycles",
                      counts_[column]);
  };
  std::vector<std::string> listed;
  for (size_t column = 1; column < types.size(); ++column) {
    if (column == 1 || rank(column) > rank(profile_.default_weight))
      profile_.default_weight = column;
    listed.push_back(
        fmt::format("{} ({})", Shortened(types[column].type), counts_[column]));
  }
  if (listed.size() < 2) return;
  profile_.recording.warnings.push_back(
      fmt::format("the samples are of several perf events, and --sample-type "
                  "chooses one: {}",
                  fmt::join(listed, ", ")));
}

}  // namespace tickwell
