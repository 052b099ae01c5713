#include "profiler/report/heading.h"

#include <fmt/format.h>

#include "profiler/report/caveats.h"
#include "profiler/report/text.h"

namespace tickwell {
namespace {

std::string FormatRate(int64_t period_ns) {
  const double hertz = 1e9 / static_cast<double>(period_ns);
  return hertz < 10 ? fmt::format("{:.2g} Hz", hertz)
                    : fmt::format("{:.0f} Hz", hertz);
}

std::string DescribeRate(const Recording& recording) {
  if (recording.period_ns <= 0) return "";
  std::string rate = FormatRate(recording.period_ns);
  if (recording.requested_period_ns <= 0) return rate;
  const std::string asked = FormatRate(recording.requested_period_ns);
  return asked == rate ? rate
                       : fmt::format("{} ({} was asked for)", rate, asked);
}

std::string DescribeAmount(const Cost& cost, const WeightType& weight_type) {
  const auto& [type, unit] = weight_type;
  const std::string weight = FormatWeight(cost.weight, unit);
  if (type == "samples") return fmt::format("{} samples", weight);
  const bool is_plain =
      unit == "nanoseconds" || unit == "bytes" || unit == "count";
  return fmt::format("{}{} ({}) in {} samples", weight,
                     is_plain ? "" : " " + unit, type, cost.samples);
}

// Every profile can be weighed by "samples", so that one is no news.
std::string DescribeOtherTypes(const Report& report) {
  const Profile& profile = *report.profile;
  std::vector<std::string> others;
  for (size_t column = 0; column < profile.weight_types.size(); ++column) {
    const auto& [type, unit] = profile.weight_types[column];
    if (column == profile.default_weight || type == "samples") continue;
    others.push_back(fmt::format(
        "{} ({})", type, FormatWeight(report.type_totals[column], unit)));
  }
  if (others.empty()) return "";
  return fmt::format("{}; choose one with --sample-type",
                     fmt::join(others, ", "));
}

}  // namespace

std::string ReportHeading(const Report& report) {
  const Recording& recording = report.profile->recording;
  const WeightType& type = report.weight_type;
  std::string text;
  const auto field = [&](std::string_view name, std::string_view value) {
    text += HeadingLine(name, value);
  };
  field("Profile:", recording.title);
  field("Engine:", recording.engine);
  field("Mode:", recording.mode);
  field("Rate:", DescribeRate(recording));
  if (recording.duration_ns > 0) {
    field("Duration:", FormatNanoseconds(recording.duration_ns));
  }

  std::string total = DescribeAmount(report.unfiltered, type);
  if (recording.cpu_time_ns > 0 && type.type == "cpu") {
    total +=
        fmt::format(", {:.1f}% of the {} of CPU time used",
                    Percent(report.unfiltered.weight, recording.cpu_time_ns),
                    FormatNanoseconds(recording.cpu_time_ns));
  } else if (recording.cpu_time_ns > 0) {
    field("CPU time:", FormatNanoseconds(recording.cpu_time_ns));
  }
  field("Total:", total);
  field("Also has:", DescribeOtherTypes(report));
  field("Filters:", DescribeFilters(recording));
  field("View:", DescribeView(report.view));
  if (report.total.samples != report.unfiltered.samples ||
      FormatWeight(report.total.weight, type.unit) !=
          FormatWeight(report.unfiltered.weight, type.unit)) {
    field("Shown:",
          fmt::format("{}, {:.1f}% of the total",
                      DescribeAmount(report.total, type),
                      Percent(report.total.weight, report.unfiltered.weight)));
  }

  for (const Caveat& caveat : RankCaveats(recording, report.unfiltered, type)) {
    field(caveat.is_loss ? "Lost:" : "Warning:", caveat.text);
  }
  for (const std::string& note : report.notes) field("Note:", note);
  return text;
}

}  // namespace tickwell
