#include "profiler/report/diff_report.h"

#include <algorithm>

#include "profiler/report/caveats.h"
#include "profiler/report/json_parts.h"
#include "profiler/report/text.h"

namespace tickwell {
namespace {

constexpr size_t kNamedRegressions = 10;

std::span<const FunctionChange> TopChanges(const Comparison& comparison,
                                           size_t top) {
  return std::span(comparison.functions)
      .first(std::min(comparison.functions.size(), top));
}

// Everything that makes either side, or their comparison, less than exact.
std::vector<std::string> DiffWarnings(const AlignedProfiles& aligned,
                                      const Comparison& comparison) {
  std::vector<std::string> warnings = aligned.warnings;
  const auto add = [&](std::string_view side, const Recording& recording,
                       const Cost& whole) {
    if (whole.empty()) {
      warnings.push_back(fmt::format("{}: no samples to compare", side));
    }
    for (const Counter& counter : recording.counters) {
      if (!counter.is_loss || counter.value == 0) continue;
      warnings.push_back(
          fmt::format("{}: lost {}", side, DescribeLoss(counter)));
    }
    for (const std::string& warning : recording.warnings) {
      warnings.push_back(fmt::format("{}: {}", side, warning));
    }
  };
  add("before", aligned.before_recording, comparison.whole.before);
  add("after", aligned.profile.recording, comparison.whole.after);
  return warnings;
}

// As a percentage of the earlier profile's total.
double Growth(const Change& change, const Comparison& comparison) {
  return Percent(change.delta(), comparison.whole.before.weight);
}

std::string SignedWeight(double weight, std::string_view unit) {
  return (weight > 0 ? "+" : "") + FormatWeight(weight, unit);
}

std::string ChangeCells(const Change& change, const Comparison& comparison,
                        std::string_view unit) {
  const bool is_marked = change.is_noise() && change.delta() != 0;
  return fmt::format("{:>10} {:>10} {:>10} {:>+7.1f}% {:<5}",
                     FormatWeight(change.before.weight, unit),
                     FormatWeight(change.after.weight, unit),
                     SignedWeight(change.delta(), unit),
                     Growth(change, comparison), is_marked ? "noise" : "");
}

void WriteChange(const char* key, const Change& change,
                 const Comparison& comparison, JsonWriter& json) {
  json.Object(key, [&] {
    json.Member("before", change.before.weight);
    json.Member("after", change.after.weight);
    json.Member("change", change.delta());
    json.Member("change_percent", Growth(change, comparison));
    json.Member("before_samples", change.before.samples);
    json.Member("after_samples", change.after.samples);
    json.Member("noise", change.noise);
    json.Member("is_noise", change.is_noise());
  });
}

}  // namespace

std::string DiffText(const AlignedProfiles& aligned,
                     const Comparison& comparison, std::optional<size_t> top) {
  const WeightType type = DefaultWeightType(aligned.profile);
  const Change& whole = comparison.whole;
  const auto side = [&](const Cost& cost) {
    return fmt::format("{} ({}) in {} samples",
                       FormatWeight(cost.weight, type.unit),
                       Printable(type.type), cost.samples);
  };
  std::string text = fmt::format(
      "Before:   {}\nAfter:    {}\nChange:   {} ({:+.1f}%){}\n",
      side(whole.before), side(whole.after),
      SignedWeight(whole.delta(), type.unit), Growth(whole, comparison),
      whole.is_noise() ? ", inside sampling noise" : "");
  if (const std::string view = DescribeView(comparison.view); !view.empty()) {
    text += fmt::format("View:     {}\n", Printable(view));
  }
  for (const std::string& warning : DiffWarnings(aligned, comparison)) {
    text += fmt::format("Warning:  {}\n", Printable(warning));
  }

  const std::string headings =
      fmt::format("{:>10} {:>10} {:>10} {:>8} {:5}", "before", "after",
                  "change", "of all", "");
  text += fmt::format("\n{0:>10}{1:>48}\n{2} {2}  function\n", "self", "total",
                      headings);
  const auto shown = TopChanges(comparison, top.value_or(kDefaultTop));
  for (const FunctionChange& change : shown) {
    text += fmt::format("{} {}  {}\n",
                        ChangeCells(change.self, comparison, type.unit),
                        ChangeCells(change.total, comparison, type.unit),
                        FunctionLabel(aligned.profile, change.function));
  }
  return text + DescribeLeftOut(comparison.functions.size() - shown.size());
}

std::string DiffJson(const AlignedProfiles& aligned,
                     const Comparison& comparison, std::optional<size_t> top) {
  const WeightType type = DefaultWeightType(aligned.profile);
  const auto shown =
      TopChanges(comparison, top.value_or(comparison.functions.size()));
  JsonWriter json;
  json.Object([&] {
    json.Member("weight_type", type.type);
    json.Member("unit", type.unit);
    WriteChange("total", comparison.whole, comparison, json);
    WriteTexts("warnings", DiffWarnings(aligned, comparison), json);
    WriteTexts("breadcrumbs", comparison.view.breadcrumbs, json);
    json.Member("function_count", comparison.functions.size());
    json.Array("functions", [&] {
      for (const FunctionChange& change : shown) {
        json.Object([&] {
          WriteFunctionMembers(aligned.profile, change.function, json);
          WriteChange("self", change.self, comparison, json);
          WriteChange("total", change.total, comparison, json);
        });
      }
    });
  });
  return std::move(json).Finish();
}

std::optional<std::string> DescribeRegressions(const Profile& profile,
                                               const Comparison& comparison,
                                               double percent) {
  const Regressions regressions = FindRegressions(comparison, percent);
  if (regressions.empty()) return std::nullopt;
  std::string line =
      fmt::format("grew by more than {}% of the earlier total:", percent);
  size_t count = 0;
  const auto add = [&](std::string_view name, const Change& change,
                       std::string_view what) {
    if (++count > kNamedRegressions) return;
    line += fmt::format("{} {} ({:+.1f}%{})", count > 1 ? "," : "", name,
                        Growth(change, comparison), what);
  };
  for (const FunctionChange& change : regressions.by_self) {
    add(profile.DisplayName(change.function), change.self, " self");
  }
  for (const FunctionChange& change : regressions.by_total_only) {
    add(profile.DisplayName(change.function), change.total, " total");
  }
  if (regressions.is_whole) add("the whole profile", comparison.whole, "");
  if (count > kNamedRegressions) {
    line += fmt::format(" and {} more", count - kNamedRegressions);
  }
  return line;
}

}  // namespace tickwell
