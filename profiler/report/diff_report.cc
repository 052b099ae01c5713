#include "profiler/report/diff_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "profiler/analysis/regressions.h"
#include "profiler/report/caveats.h"
#include "profiler/report/function_labels.h"
#include "profiler/report/json_parts.h"
#include "profiler/report/text.h"

namespace tickwell {
namespace {

constexpr size_t kNamedRegressions = 10;
// Below this many runs in all, the noise is over four standard errors.
constexpr size_t kEnoughRuns = 8;

bool HasSeveralRuns(const AlignedRuns& runs) { return runs.run_count() > 2; }

std::span<const FunctionChange> TopChanges(
    std::span<const FunctionChange> changes, size_t top) {
  return changes.first(std::min(changes.size(), top));
}

FunctionLabels LabelsOfChanges(const Profile& profile,
                               std::span<const FunctionChange> changes,
                               const DiffOptions& options) {
  std::vector<FunctionId> shortened;
  for (const FunctionChange& change : changes) {
    if (!options.has_full_names) shortened.push_back(change.function);
  }
  return {profile, shortened};
}

// Everything that makes either side, or their comparison, less than exact.
std::vector<std::string> DiffWarnings(const AlignedRuns& runs,
                                      const Comparison& comparison,
                                      bool is_whole) {
  std::vector<std::string> warnings = runs.warnings;
  if (HasSeveralRuns(runs) && runs.run_count() < kEnoughRuns) {
    warnings.emplace_back(
        "so few runs give wide intervals; record five or more a side");
  }
  const auto add = [&](std::string_view side, const Recording& recording,
                       const Cost& shown, const Cost& unfiltered) {
    if (shown.empty()) {
      warnings.push_back(fmt::format("{}: no samples to compare", side));
    }
    for (const Caveat& caveat :
         is_whole ? AllCaveats(recording)
                  : RankCaveats(recording, unfiltered,
                                DefaultWeightType(runs.profile))) {
      warnings.push_back(fmt::format(
          "{}: {}{}", side, caveat.is_loss ? "lost " : "", caveat.text));
    }
  };
  add("before", runs.before_recording, comparison.whole.before,
      comparison.unfiltered_before);
  add("after", runs.profile.recording, comparison.whole.after,
      comparison.unfiltered_after);
  return warnings;
}

// As a percentage of the earlier side's total.
double OfAll(double weight, const Comparison& comparison) {
  return Percent(weight, comparison.whole.before.weight);
}

// "+10.2%", or of several runs "+10.2% ±3.1%".
std::string Growth(const Change& change, const AlignedRuns& runs,
                   const Comparison& comparison) {
  std::string growth =
      fmt::format("{:+.1f}%", OfAll(change.delta(), comparison));
  if (growth == "-0.0%") growth.erase(0, 1);
  if (!HasSeveralRuns(runs)) return growth;
  return fmt::format("{} ±{:.1f}%", growth, OfAll(change.noise, comparison));
}

std::string SignedWeight(double weight, std::string_view unit) {
  return (weight > 0 ? "+" : "") + FormatWeight(weight, unit);
}

std::string DescribeSide(const Cost& cost, size_t run_count,
                         const WeightType& type) {
  std::string text =
      fmt::format("{} ({})", FormatWeight(cost.weight, type.unit), type.type);
  if (run_count > 1) text += fmt::format(", the mean of {} runs,", run_count);
  if (cost.samples == 0 && cost.weight != 0)
    return text + " without sample counts";
  return fmt::format("{} in {} samples", text, cost.samples);
}

std::string DiffHeading(const AlignedRuns& runs, const Comparison& comparison) {
  const WeightType type = DefaultWeightType(runs.profile);
  const Change& whole = comparison.whole;
  const char* noise = HasSeveralRuns(runs) ? ", inside the noise between runs"
                                           : ", inside sampling noise";
  std::string text = HeadingLine(
      "Before:", DescribeSide(whole.before, runs.before_run_count, type));
  text += HeadingLine("After:",
                      DescribeSide(whole.after, runs.after_run_count(), type));
  text += HeadingLine(
      "Change:",
      fmt::format("{} ({}){}", SignedWeight(whole.delta(), type.unit),
                  Growth(whole, runs, comparison),
                  whole.is_noise() && !comparison.is_normalized ? noise : ""));
  text += HeadingLine("Filters:", DescribeFilters(runs.profile.recording));
  text += HeadingLine("View:", DescribeView(comparison.view));
  for (const std::string& warning : DiffWarnings(runs, comparison, false)) {
    text += HeadingLine("Warning:", warning);
  }
  if (comparison.is_normalized) {
    text += HeadingLine(
        "Note:",
        "All runs are scaled to one total, so only shares are compared.");
  }
  if (comparison.speed_range) {
    text += HeadingLine(
        "Note:",
        fmt::format(
            "The runs differ in speed by up to {:.0f}%, so the table compares "
            "them at equal speed. "
            "A slowdown of all functions alike shows only under Change.",
            100 * (*comparison.speed_range - 1)));
  }
  return text;
}

void WriteChange(const char* key, const Change& change,
                 const Comparison& comparison, JsonWriter& json) {
  json.Object(key, [&] {
    json.Member("before", change.before.weight);
    json.Member("after", change.after.weight);
    json.Member("change", change.delta());
    json.Member("change_percent", OfAll(change.delta(), comparison));
    json.Member("before_samples", change.before.samples);
    json.Member("after_samples", change.after.samples);
    json.Member("noise", change.noise);
    json.Member("is_noise", change.is_noise());
    json.Member("low_percent",
                OfAll(change.delta() - change.noise, comparison));
    json.Member("high_percent",
                OfAll(change.delta() + change.noise, comparison));
  });
}

}  // namespace

std::string DiffText(const AlignedRuns& runs, const Comparison& comparison,
                     const DiffOptions& options) {
  const std::string unit = DefaultWeightType(runs.profile).unit;
  const size_t growth_width = HasSeveralRuns(runs) ? 15 : 8;
  const auto row = [&](std::string_view before, std::string_view after,
                       std::string_view change, std::string_view growth,
                       std::string_view mark) {
    return fmt::format("{:>10} {:>10} {:>10} {:>{}} {:<5}", before, after,
                       change, growth, growth_width, mark);
  };
  const auto cells = [&](const Change& change) {
    return row(FormatWeight(change.before.weight, unit),
               FormatWeight(change.after.weight, unit),
               SignedWeight(change.delta(), unit),
               Growth(change, runs, comparison),
               change.is_noise() && change.delta() != 0 ? "noise" : "");
  };
  const std::string headings = row("before", "after", "change", "of all", "");
  std::string text = DiffHeading(runs, comparison);
  text += fmt::format("\n{0:>10}{1:>{2}}\n{3} {3}  function\n", "self", "total",
                      headings.size() + 1, headings);
  const auto shown =
      TopChanges(comparison.functions, options.top.value_or(kDefaultTop));
  const FunctionLabels labels = LabelsOfChanges(runs.profile, shown, options);
  for (const FunctionChange& change : shown) {
    text += fmt::format("{} {}  {}\n", cells(change.self), cells(change.total),
                        labels.Label(change.function));
  }
  return text + DescribeLeftOut(comparison.functions.size() - shown.size());
}

std::string DiffJson(const AlignedRuns& runs, const Comparison& comparison,
                     const DiffOptions& options) {
  const WeightType type = DefaultWeightType(runs.profile);
  const auto shown = TopChanges(
      comparison.functions, options.top.value_or(comparison.functions.size()));
  JsonWriter json;
  json.Object([&] {
    json.Member("weight_type", type.type);
    json.Member("unit", type.unit);
    json.Member("before_runs", runs.before_run_count);
    json.Member("after_runs", runs.after_run_count());
    json.Member("is_at_equal_speed", comparison.speed_range.has_value());
    WriteChange("total", comparison.whole, comparison, json);
    WriteTexts("warnings", DiffWarnings(runs, comparison, true), json);
    WriteTexts("breadcrumbs", comparison.view.breadcrumbs, json);
    json.Member("function_count", comparison.functions.size());
    json.Array("functions", [&] {
      for (const FunctionChange& change : shown) {
        json.Object([&] {
          WriteFunctionMembers(runs.profile, change.function, json);
          WriteChange("self", change.self, comparison, json);
          WriteChange("total", change.total, comparison, json);
        });
      }
    });
  });
  return std::move(json).Finish();
}

std::optional<std::string> DescribeRegressions(const AlignedRuns& runs,
                                               const Comparison& comparison,
                                               const DiffOptions& options,
                                               double percent) {
  const Regressions regressions = FindRegressions(runs, comparison, percent);
  if (regressions.empty()) return std::nullopt;
  std::vector<FunctionChange> blamed = regressions.by_self;
  blamed.insert(blamed.end(), regressions.by_total_only.begin(),
                regressions.by_total_only.end());
  const auto named = TopChanges(blamed, kNamedRegressions);
  const FunctionLabels labels = LabelsOfChanges(runs.profile, named, options);
  std::vector<std::string> parts;
  for (const FunctionChange& change : named) {
    const bool is_self = parts.size() < regressions.by_self.size();
    parts.push_back(fmt::format(
        "{} ({} {})", labels.DisplayName(change.function),
        Growth(is_self ? change.self : change.total, runs, comparison),
        is_self ? "self" : "total"));
  }
  if (blamed.size() > named.size()) {
    parts.back() += fmt::format(" and {} more", blamed.size() - named.size());
  }
  if (regressions.is_whole) {
    parts.push_back(fmt::format("the whole profile ({})",
                                Growth(comparison.whole, runs, comparison)));
  }
  return fmt::format("grew by more than {}% of the earlier total: {}", percent,
                     fmt::join(parts, ", "));
}

}  // namespace tickwell
