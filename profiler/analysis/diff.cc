#include "profiler/analysis/diff.h"

#include <algorithm>
#include <tuple>

namespace tickwell {
namespace {

// Treats each count of samples as a Poisson variable.
class NoiseModel {
 public:
  NoiseModel(const Cost& before, const Cost& after, size_t function_count)
      : before_period_(Period(before, Period(after, 0))),
        after_period_(Period(after, before_period_)),
        deviations_(Deviations(function_count)) {}

  Change Judge(const Cost& before, const Cost& after) const {
    // If nothing changed, both sides estimate one weight W, each with variance
    // W * its period. Pooling the two estimates of W gives this sum.
    const double variance =
        std::abs(before.weight) * Period(after, after_period_) +
        std::abs(after.weight) * Period(before, before_period_);
    return {before, after, deviations_ * std::sqrt(variance)};
  }

 private:
  // The mean weight of a sample.
  static double Period(const Cost& cost, double if_unknown) {
    if (cost.samples == 0 || cost.weight == 0) return if_unknown;
    return std::abs(cost.weight) / static_cast<double>(cost.samples);
  }

  // Among many functions some differ by three deviations by chance. The bound
  // grows so that fewer than about 1 in 50 comparisons of like with like mark
  // any function at all.
  static double Deviations(size_t function_count) {
    const double count = std::max<double>(function_count, 1);
    return std::max(3.0, std::sqrt(2 * std::log(20 * count)));
  }

  double before_period_;
  double after_period_;
  double deviations_;
};

auto Prominence(const FunctionChange& change) {
  const double self = std::abs(change.self.delta());
  const double total = std::abs(change.total.delta());
  return std::tuple(change.self.is_noise() ? 0 : self,
                    change.total.is_noise() ? 0 : total, self, total);
}

}  // namespace

Result<Comparison> Compare(const ViewOptions& options, bool normalize,
                           AlignedProfiles& aligned) {
  if (!options.threads.empty()) {
    const auto chosen = ChooseThreads(options.threads, aligned.profile);
    TW_RETURN_IF_ERROR(chosen);
    aligned.before_thread_count = std::count(
        chosen->begin(), chosen->begin() + aligned.before_thread_count, true);
  }
  Result<View> view = ApplyView(options, aligned.profile);
  TW_RETURN_IF_ERROR(view);
  if (normalize) NormalizeBefore(aligned);

  const Profile& profile = aligned.profile;
  const auto before = StackCosts(profile, aligned.before()).ByFunction();
  const auto after = StackCosts(profile, aligned.after()).ByFunction();
  Comparison comparison = {.view = std::move(*view)};
  comparison.view.breadcrumbs.front() = FirstBreadcrumb(aligned.after());
  for (uint32_t id = 0; id < before.size(); ++id) {
    if (before[id].total.empty() && after[id].total.empty()) continue;
    comparison.functions.push_back({FunctionId{id}});
  }

  const Cost whole_before = CostOfThreads(profile, aligned.before());
  const Cost whole_after = CostOfThreads(profile, aligned.after());
  const NoiseModel noise(whole_before, whole_after,
                         comparison.functions.size());
  comparison.whole = noise.Judge(whole_before, whole_after);
  for (FunctionChange& change : comparison.functions) {
    const uint32_t id = Index(change.function);
    change.self = noise.Judge(before[id].self, after[id].self);
    change.total = noise.Judge(before[id].total, after[id].total);
  }
  std::ranges::stable_sort(comparison.functions, std::greater(), Prominence);
  return comparison;
}

Regressions FindRegressions(const Comparison& comparison, double percent) {
  const double limit = comparison.whole.before.weight * percent / 100;
  const auto grew = [&](const Change& change) {
    return !change.is_noise() && change.delta() > limit;
  };
  Regressions regressions = {.is_whole = grew(comparison.whole)};
  for (const FunctionChange& change : comparison.functions) {
    if (grew(change.self)) {
      regressions.by_self.push_back(change);
    } else if (grew(change.total) && !change.total.before.empty()) {
      regressions.by_total_only.push_back(change);
    }
  }
  return regressions;
}

}  // namespace tickwell
