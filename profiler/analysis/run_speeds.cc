#include "profiler/analysis/run_speeds.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "profiler/analysis/variation.h"

namespace tickwell {
namespace {

// A function that is this many standard errors from the machine has changed.
constexpr double kChangedErrors = 3;
// With less beside it, a function would only be measured against itself.
constexpr double kMostGaugeShare = 0.8;
// With fewer runs, a fitted sensitivity would explain their noise away.
constexpr size_t kLeastRunsForSensitivity = 6;
// How far from 1 a sensitivity is expected to be, before any run is seen.
constexpr double kSensitivitySpread = 0.5;

// An estimate of the logarithm of a ratio, later to earlier.
struct LogRatio {
  double value = 0;
  double error = 0;

  double SquaredErrorsFrom(double other) const {
    return std::pow((value - other) / error, 2);
  }
  bool AgreesWith(double other) const {
    return SquaredErrorsFrom(other) < kChangedErrors * kChangedErrors;
  }
};

class SpeedFinder {
 public:
  explicit SpeedFinder(const RunCosts& runs)
      : runs_(runs),
        variation_(runs.before_run_count,
                   runs.totals.size() - runs.before_run_count) {}

  std::vector<double> Find() const {
    if (!variation_.is_known() || std::ranges::min(runs_.totals) <= 0)
      return {};
    std::vector<LogRatio> ratios;
    for (const std::vector<Cost>& function : runs_.functions) {
      if (MeanOf(SharesOf(function)) > kMostGaugeShare) return {};
      ratios.push_back(RatioOf(function));
    }
    const double machine = LikeliestMachineRatio(ratios);
    std::vector<double> gauge(runs_.totals.size());
    for (size_t function = 0; function < ratios.size(); ++function) {
      if (!ratios[function].AgreesWith(machine)) continue;
      for (size_t run = 0; run < gauge.size(); ++run) {
        gauge[run] += runs_.functions[function][run].weight;
      }
    }
    const double before = MeanOf(Before(gauge));
    const double margin = variation_.Margin(SquaredDeviations(Before(gauge)) +
                                            SquaredDeviations(After(gauge)));
    if (std::ranges::min(gauge) <= 0 ||
        std::abs(MeanOf(After(gauge)) - before) > margin)
      return {};
    for (double& time : gauge) time /= before;
    return gauge;
  }

 private:
  using Values = std::span<const double>;

  Values Before(Values values) const {
    return values.first(runs_.before_run_count);
  }
  Values After(Values values) const {
    return values.subspan(runs_.before_run_count);
  }

  double RelativeError(Values values) const {
    const auto squares = [](Values side) {
      return SquaredDeviations(side) / std::pow(MeanOf(side), 2);
    };
    return variation_.StandardError(squares(Before(values)) +
                                    squares(After(values)));
  }

  std::vector<double> SharesOf(const std::vector<Cost>& function) const {
    std::vector<double> shares(function.size());
    for (size_t run = 0; run < shares.size(); ++run) {
      shares[run] = function[run].weight / runs_.totals[run];
    }
    return shares;
  }

  // The error leaves out what the function has in common with the whole run.
  LogRatio RatioOf(const std::vector<Cost>& function) const {
    std::vector<double> weights;
    double samples[2] = {1, 1};
    for (const Cost& cost : function) {
      samples[weights.size() < runs_.before_run_count ? 0 : 1] += cost.samples;
      weights.push_back(cost.weight);
    }
    return {std::log(MeanOf(After(weights)) / MeanOf(Before(weights))),
            std::max(RelativeError(SharesOf(function)),
                     std::sqrt(1 / samples[0] + 1 / samples[1]))};
  }

  // "A grew" looks like "all else shrank on a slower machine". The choice goes
  // to the ratio that most functions share, and that the totals allow: a
  // neighbour only ever slows a run, so each side's fastest is the least hurt.
  double LikeliestMachineRatio(const std::vector<LogRatio>& functions) const {
    const auto slowing = [](Values side) {
      return std::log(MeanOf(side) / std::ranges::min(side));
    };
    const LogRatio expected = {
        slowing(After(runs_.totals)) - slowing(Before(runs_.totals)),
        RelativeError(runs_.totals)};
    if (expected.error == 0) return 0;
    const auto surprise = [&](double machine) {
      double sum = expected.SquaredErrorsFrom(machine);
      for (const LogRatio& function : functions) {
        sum += std::min(function.SquaredErrorsFrom(machine),
                        kChangedErrors * kChangedErrors);
      }
      return sum;
    };
    double best = expected.value;
    for (const LogRatio& function : functions) {
      if (surprise(function.value) < surprise(best)) best = function.value;
    }
    return best;
  }

  const RunCosts& runs_;
  const RunVariation variation_;
};

// The logarithm of each run's value, less the mean logarithm of its side.
std::vector<double> LogDeviations(std::vector<double> values,
                                  size_t before_run_count) {
  for (double& value : values) value = std::log(value);
  const std::span all(values);
  for (const std::span side :
       {all.first(before_run_count), all.subspan(before_run_count)}) {
    const double mean = MeanOf(side);
    for (double& value : side) value -= mean;
  }
  return values;
}

double Dot(std::span<const double> left, std::span<const double> right) {
  return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
}

}  // namespace

std::vector<double> SlownessOfRuns(const RunCosts& runs) {
  return SpeedFinder(runs).Find();
}

double SensitivityOf(std::span<const Cost> by_run,
                     std::span<const double> slowness,
                     size_t before_run_count) {
  std::vector<double> weights;
  double samples = 1;
  for (const Cost& cost : by_run) {
    weights.push_back(cost.weight);
    samples += cost.samples;
  }
  const size_t runs = by_run.size();
  if (runs < kLeastRunsForSensitivity || std::ranges::min(weights) <= 0)
    return 1;
  const std::vector<double> machine =
      LogDeviations({slowness.begin(), slowness.end()}, before_run_count);
  const std::vector<double> own = LogDeviations(weights, before_run_count);
  const double squares = Dot(machine, machine);
  if (squares == 0) return 1;

  // A least-squares slope, drawn toward 1 as far as it is uncertain. The two
  // means and the slope each use up a run.
  const double slope = Dot(machine, own) / squares;
  const double scatter = std::max(
      (Dot(own, own) - slope * slope * squares) / (runs - 3), runs / samples);
  const double evidence = squares * kSensitivitySpread * kSensitivitySpread;
  return std::lerp(1.0, slope, evidence / (evidence + scatter));
}

}  // namespace tickwell
