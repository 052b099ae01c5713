#include "profiler/analysis/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "profiler/analysis/run_speeds.h"
#include "profiler/analysis/sampling_noise.h"
#include "profiler/analysis/stacks.h"
#include "profiler/analysis/variation.h"

namespace tickwell {
namespace {

// Makes the counts of threads right for when the view has chosen its threads.
Status CountChosenThreads(std::span<const std::string> names,
                          AlignedRuns& runs) {
  if (names.empty()) return {};
  const auto chosen = ChooseThreads(names, runs.profile);
  TW_RETURN_IF_ERROR(chosen);
  auto next = chosen->begin();
  runs.before_thread_count =
      std::count(next, next + runs.before_thread_count, true);
  for (size_t& count : runs.thread_counts) {
    const auto first = std::exchange(next, next + count);
    count = std::count(first, next, true);
  }
  return {};
}

// Else a file that was saved with a filter would pass for a faster program.
void WarnOfSavedFilters(AlignedRuns& runs) {
  const auto before = RecordedFilters(runs.before_recording);
  const auto after = RecordedFilters(runs.profile.recording);
  if (before == after) return;
  const auto spell = [](const std::vector<std::string>& filters) {
    return filters.empty() ? "none"
                           : fmt::format("{}", fmt::join(filters, " "));
  };
  runs.warnings.push_back(fmt::format(
      "the sides were saved with different filters: {} before, and {} after",
      spell(before), spell(after)));
}

// What one side has in a function or in all.
struct Measure {
  Cost cost;
  double variance = 0;  // Of sampling, if there is a column for it.
  double squares = 0;   // Of the runs' distances from their mean.
};

struct FunctionMeasures {
  Measure self;
  Measure total;
};

class Comparer {
 public:
  explicit Comparer(AlignedRuns& runs)
      : runs_(runs),
        profile_(runs.profile),
        variation_(runs.before_run_count, runs.after_run_count()) {
    for (size_t run = 0; run < runs.run_count(); ++run) {
      totals_.push_back(CostOfThreads(profile_, runs.ThreadsOf(run)).weight);
      if (SizeOfSide(run) > 1)
        ScaleWeights(1 / SizeOfSide(run), runs.ThreadsOf(run));
    }
  }

  void Normalize() {
    const double wanted =
        MeanOf(std::span(totals_).subspan(runs_.before_run_count));
    for (size_t run = 0; run < totals_.size() && wanted != 0; ++run) {
      if (totals_[run] == 0) continue;
      ScaleWeights(wanted / std::exchange(totals_[run], wanted),
                   runs_.ThreadsOf(run));
    }
  }

  void Fill(Comparison& comparison) {
    const Measure whole_before = MeasureWhole(Side::kBefore);
    const Measure whole_after = MeasureWhole(Side::kAfter);
    if (variation_.is_known() && !comparison.is_normalized &&
        !MeasuresMemory(profile_)) {
      comparison.speed_range = EqualizeSpeeds();
    }
    const auto before = MeasureFunctions(Side::kBefore);
    const auto after = MeasureFunctions(Side::kAfter);
    for (uint32_t id = 0; id < before.size(); ++id) {
      if (before[id].total.cost.empty() && after[id].total.cost.empty())
        continue;
      comparison.functions.push_back({FunctionId{id}});
    }

    const SamplingNoise sampling(AsSampled(whole_before),
                                 AsSampled(whole_after));
    const auto judge = [&](const Measure& earlier, const Measure& later) {
      double rivals = comparison.functions.size();
      if (variation_.is_known()) {
        // Several runs have a second bound, so this one can be closer: only ten
        // functions can each have a tenth of the weight.
        rivals = std::fmin(
            rivals,
            std::abs((whole_before.cost.weight + whole_after.cost.weight) /
                     (earlier.cost.weight + later.cost.weight)));
      }
      return Change{
          earlier.cost, later.cost,
          std::max(sampling.Bound(AsSampled(earlier), AsSampled(later), rivals),
                   variation_.Margin(earlier.squares + later.squares))};
    };
    comparison.whole = judge(whole_before, whole_after);
    for (FunctionChange& change : comparison.functions) {
      const uint32_t id = Index(change.function);
      change.self = judge(before[id].self, after[id].self);
      change.total = judge(before[id].total, after[id].total);
    }
  }

 private:
  enum class Side { kBefore, kAfter };

  Side SideOf(size_t run) const {
    return run < runs_.before_run_count ? Side::kBefore : Side::kAfter;
  }
  double SizeOfSide(size_t run) const {
    return SideOf(run) == Side::kBefore ? runs_.before_run_count
                                        : runs_.after_run_count();
  }
  std::span<const Thread> ThreadsOf(Side side) const {
    return side == Side::kBefore ? runs_.before() : runs_.after();
  }
  bool has_variances() const {
    return profile_.weight_types.size() > kVarianceColumn;
  }

  Sampled AsSampled(const Measure& measure) const {
    return has_variances() ? FromVariance(measure.cost.weight, measure.variance)
                           : FromCounts(measure.cost);
  }

  std::vector<SelfAndTotal> ByFunction(std::span<const Thread> threads) const {
    return StackCosts(profile_, threads).ByFunction();
  }

  Measure MeasureWhole(Side side) {
    const std::span<const double> totals = totals_;
    Measure whole = {
        .cost = CostOfThreads(profile_, ThreadsOf(side)),
        .squares = SquaredDeviations(
            side == Side::kBefore ? totals.first(runs_.before_run_count)
                                  : totals.subspan(runs_.before_run_count))};
    if (has_variances()) {
      profile_.default_weight = kVarianceColumn;
      whole.variance = CostOfThreads(profile_, ThreadsOf(side)).weight;
      profile_.default_weight = 0;
    }
    return whole;
  }

  std::vector<FunctionMeasures> MeasureFunctions(Side side) {
    std::vector<FunctionMeasures> measures(profile_.functions.size());
    const auto visit = [&](std::span<const Thread> threads, auto note) {
      const std::vector<SelfAndTotal> costs = ByFunction(threads);
      for (size_t id = 0; id < costs.size(); ++id) {
        note(costs[id].self, measures[id].self);
        note(costs[id].total, measures[id].total);
      }
    };
    visit(ThreadsOf(side),
          [](const Cost& cost, Measure& measure) { measure.cost = cost; });
    for (size_t run = 0; run < runs_.run_count(); ++run) {
      if (SideOf(run) != side || SizeOfSide(run) == 1) continue;
      visit(runs_.ThreadsOf(run), [&](const Cost& cost, Measure& measure) {
        measure.squares +=
            std::pow(cost.weight * SizeOfSide(run) - measure.cost.weight, 2);
      });
    }
    if (has_variances()) {
      profile_.default_weight = kVarianceColumn;
      visit(ThreadsOf(side), [](const Cost& cost, Measure& measure) {
        measure.variance = cost.weight;
      });
      profile_.default_weight = 0;
    }
    return measures;
  }

  std::vector<uint32_t> HeavyFunctions() const {
    std::vector<uint32_t> heavy(profile_.functions.size());
    std::iota(heavy.begin(), heavy.end(), 0);
    for (const Side side : {Side::kBefore, Side::kAfter}) {
      const std::vector<SelfAndTotal> costs = ByFunction(ThreadsOf(side));
      const double least =
          kLeastGaugeShare *
          std::abs(CostOfThreads(profile_, ThreadsOf(side)).weight);
      std::erase_if(
          heavy, [&](uint32_t id) { return costs[id].self.weight <= least; });
    }
    return heavy;
  }

  RunCosts CostsOf(std::span<const uint32_t> functions) {
    RunCosts table = {runs_.before_run_count, totals_};
    table.functions.resize(functions.size());
    for (size_t run = 0; run < runs_.run_count(); ++run) {
      const std::vector<SelfAndTotal> costs = ByFunction(runs_.ThreadsOf(run));
      for (size_t i = 0; i < functions.size(); ++i) {
        const Cost& self = costs[functions[i]].self;
        table.functions[i].push_back(
            {self.weight * SizeOfSide(run), self.samples});
      }
    }
    return table;
  }

  std::optional<double> EqualizeSpeeds() {
    const std::vector<uint32_t> heavy = HeavyFunctions();
    const RunCosts costs = CostsOf(heavy);
    const std::vector<double> slowness = SlownessOfRuns(costs);
    if (slowness.empty()) return std::nullopt;
    std::vector<double> sensitivities(profile_.functions.size(), 1);
    for (size_t i = 0; i < heavy.size(); ++i) {
      sensitivities[heavy[i]] =
          SensitivityOf(costs.functions[i], slowness, runs_.before_run_count);
    }
    for (size_t run = 0; run < slowness.size(); ++run)
      UndoSlowness(run, slowness[run], sensitivities);
    return std::ranges::max(slowness) / std::ranges::min(slowness);
  }

  void UndoSlowness(size_t run, double slowness,
                    std::span<const double> sensitivities) {
    std::vector<double> factors;
    factors.reserve(sensitivities.size());
    for (const double sensitivity : sensitivities)
      factors.push_back(std::pow(slowness, -sensitivity));
    for (Thread& thread : runs_.ThreadsOf(run)) {
      for (size_t row = 0; row < thread.samples.size(); ++row) {
        const StackId stack = thread.samples.stacks[row];
        ScaleWeight(stack == StackId::kEmpty
                        ? 1 / slowness
                        : factors[Index(FunctionOf(profile_, stack))],
                    thread.samples, row);
      }
    }
  }

  AlignedRuns& runs_;
  Profile& profile_;
  const RunVariation variation_;
  std::vector<double> totals_;  // By run, before it became a part of a mean.
};

auto Prominence(const FunctionChange& change) {
  const double self = std::abs(change.self.delta());
  const double total = std::abs(change.total.delta());
  return std::tuple(change.self.is_noise() ? 0 : self,
                    change.total.is_noise() ? 0 : total, self, total);
}

}  // namespace

Result<Comparison> Compare(const ViewOptions& options, bool normalize,
                           AlignedRuns& runs) {
  Comparison comparison = {
      .is_normalized = normalize,
      .unfiltered_before = CostOfThreads(runs.profile, runs.before()),
      .unfiltered_after = CostOfThreads(runs.profile, runs.after())};
  WarnOfSavedFilters(runs);
  TW_RETURN_IF_ERROR(CountChosenThreads(options.threads, runs));
  Result<View> view = ApplyView(options, runs.profile);
  TW_RETURN_IF_ERROR(view);
  comparison.view = std::move(*view);
  comparison.view.breadcrumbs.front() = FirstBreadcrumb(runs.after());

  Comparer comparer(runs);
  if (normalize) comparer.Normalize();
  comparer.Fill(comparison);
  std::ranges::stable_sort(comparison.functions, std::greater(), Prominence);
  return comparison;
}

}  // namespace tickwell
