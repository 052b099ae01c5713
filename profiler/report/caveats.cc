#include "profiler/report/caveats.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "profiler/base/tables.h"
#include "profiler/model/naming.h"
#include "profiler/report/text.h"

namespace tickwell {
namespace {

constexpr double kMinorPercent = 2;
constexpr size_t kNamedLibraries = 4;
constexpr std::string_view kStrippedWords = ": stripped, so ";

// The others count threads, markers or events, whose cost is not known.
constexpr std::string_view kCountersOfSamples[] = {"ring_full",
                                                   "throttled",
                                                   "thread_busy",
                                                   "thread_unknown",
                                                   "truncated",
                                                   "unwind_failed",
                                                   "shadow_stack_full",
                                                   "walker_declined",
                                                   "safepoint_missed",
                                                   "unnamed_frames",
                                                   "inexact",
                                                   "over_limit",
                                                   "stray_stack_addresses"};

bool IsMinor(std::optional<double> percent) {
  return percent && *percent < kMinorPercent;
}

std::string AmountLost(const Counter& counter) {
  return fmt::format("{} {}",
                     counter.name.ends_with("_ns")
                         ? FormatNanoseconds(counter.value)
                         : std::to_string(counter.value),
                     counter.name);
}

std::string DescribeLoss(const Counter& counter) {
  return fmt::format("{}: {}", AmountLost(counter), counter.description);
}

// Such a counter divides up the one before it.
bool IsPartOfALoss(const Counter& counter) {
  return counter.description.starts_with("the part of that");
}

std::optional<double> PercentLost(const Counter& counter, double samples,
                                  double time_ns) {
  double whole = 0;
  if (counter.name.ends_with("_ns")) whole = time_ns;
  if (std::ranges::count(kCountersOfSamples, counter.name) > 0) whole = samples;
  if (whole <= 0) return std::nullopt;
  return Percent(counter.value, whole);
}

void AddLosses(const Recording& recording, double samples, double time_ns,
               std::vector<Caveat>& caveats) {
  std::optional<double> unsampled_percent;
  for (const Counter& counter : recording.counters) {
    if (!counter.is_loss || counter.value == 0) continue;
    std::optional<double> percent = PercentLost(counter, samples, time_ns);
    if (counter.name == "unsampled_cpu_ns") unsampled_percent = percent;
    const bool is_part = IsPartOfALoss(counter) && unsampled_percent;
    if (is_part && IsMinor(unsampled_percent)) continue;
    const std::string text =
        !IsMinor(percent) ? DescribeLoss(counter)
        : *percent < 0.05
            ? fmt::format("{} (under 0.1%)", AmountLost(counter))
            : fmt::format("{} ({:.1f}%)", AmountLost(counter), *percent);
    caveats.push_back({true, text, is_part ? unsampled_percent : percent});
  }
}

// The N of "N% of the ...".
std::optional<double> PercentIn(std::string_view warning) {
  const size_t sign = warning.find("% of the ");
  if (sign == std::string_view::npos) return std::nullopt;
  const size_t start = warning.rfind(' ', sign) + 1;
  // from_chars for a double would make every host load libm.
  double percent = 0;
  int length = 0;
  const std::string number(warning.substr(start, sign - start));
  const bool is_read =
      std::sscanf(number.c_str(), "%lf%n", &percent, &length) == 1 &&
      length == std::ssize(number);
  return is_read && percent >= 0 ? std::optional(percent) : std::nullopt;
}

double RankOf(const Caveat& caveat) {
  return caveat.percent.value_or(kMinorPercent);
}

std::string_view StrippedPath(const Caveat& caveat) {
  return std::string_view(caveat.text)
      .substr(0, caveat.text.find(kStrippedWords));
}

// Merged files each warn of the same library, with a percentage of their own.
void KeepLargestOfEachLibrary(std::vector<Caveat>& stripped) {
  std::ranges::stable_sort(stripped, std::greater(), RankOf);
  Set<std::string, "stripped libraries"> seen;
  std::erase_if(stripped, [&](const Caveat& caveat) {
    return !seen.insert(std::string(StrippedPath(caveat))).second;
  });
}

Caveat JoinStripped(const std::vector<Caveat>& stripped) {
  std::string libraries;
  double percent = 0;
  for (size_t i = 0; i < stripped.size(); ++i) {
    percent += RankOf(stripped[i]);
    if (i >= kNamedLibraries) continue;
    libraries +=
        fmt::format("{}{} ({}%)", i > 0 ? ", " : "",
                    BaseName(StrippedPath(stripped[i])), RankOf(stripped[i]));
  }
  if (stripped.size() > kNamedLibraries) {
    libraries += fmt::format(" and {} more", stripped.size() - kNamedLibraries);
  }
  return {false,
          fmt::format("{} are stripped, so those samples have no function's "
                      "name; install the debug packages and record again",
                      libraries),
          percent};
}

void AddWarnings(const Recording& recording, std::vector<Caveat>& caveats) {
  std::vector<Caveat> warnings;
  std::vector<Caveat> stripped;
  for (const std::string& text : recording.warnings) {
    const Caveat warning = {false, text, PercentIn(text)};
    const bool is_stripped =
        warning.percent && text.find(kStrippedWords) != std::string::npos;
    (is_stripped ? stripped : warnings).push_back(warning);
  }
  KeepLargestOfEachLibrary(stripped);
  if (!stripped.empty()) {
    warnings.push_back(stripped.size() == 1 ? stripped[0]
                                            : JoinStripped(stripped));
  }
  for (Caveat& warning : warnings) {
    if (IsMinor(warning.percent)) {
      warning.text = warning.text.substr(0, warning.text.rfind("; "));
    }
    caveats.push_back(std::move(warning));
  }
}

}  // namespace

std::vector<Caveat> AllCaveats(const Recording& recording) {
  std::vector<Caveat> caveats;
  for (const Counter& counter : recording.counters) {
    if (counter.is_loss && counter.value > 0)
      caveats.push_back({true, DescribeLoss(counter)});
  }
  for (const std::string& text : recording.warnings)
    caveats.push_back({false, text});
  return caveats;
}

std::vector<Caveat> RankCaveats(const Recording& recording, const Cost& whole,
                                const WeightType& type) {
  const double time_ns = std::max<double>(
      recording.cpu_time_ns, type.unit == "nanoseconds" ? whole.weight : 0);
  std::vector<Caveat> caveats;
  AddLosses(recording, whole.samples, time_ns, caveats);
  AddWarnings(recording, caveats);
  std::ranges::stable_sort(caveats, std::greater(), RankOf);
  return caveats;
}

}  // namespace tickwell
