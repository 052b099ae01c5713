#include "profiler/analysis/variation.h"

#include <cmath>
#include <numbers>
#include <numeric>

namespace tickwell {
namespace {

// The probability that |t| < sqrt(degrees) * tan(angle). For whole degrees of
// freedom it is a finite series in the angle's cosine.
double StudentProbability(double angle, size_t degrees) {
  const double cosine = std::cos(angle);
  const bool is_odd = degrees % 2 == 1;
  double term = is_odd ? cosine : 1;
  double sum = 0;
  for (size_t power = degrees % 2; power + 2 <= degrees; power += 2) {
    sum += term;
    term *= cosine * cosine * static_cast<double>(power + 1) /
            static_cast<double>(power + 2);
  }
  sum *= std::sin(angle);
  return is_odd ? (angle + sum) * 2 / std::numbers::pi : sum;
}

}  // namespace

double StudentQuantile(double confidence, size_t degrees_of_freedom) {
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int step = 0; step < 50; ++step) {
    const double middle = (low + high) / 2;
    (StudentProbability(middle, degrees_of_freedom) < confidence ? low : high) =
        middle;
  }
  return std::sqrt(degrees_of_freedom) * std::tan(low);
}

double MeanOf(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) /
         static_cast<double>(values.size());
}

double SquaredDeviations(std::span<const double> values) {
  const double mean = MeanOf(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return squares;
}

RunVariation::RunVariation(size_t before_runs, size_t after_runs)
    : degrees_of_freedom_(before_runs + after_runs - 2),
      inverse_counts_(1.0 / before_runs + 1.0 / after_runs),
      quantile_(is_known() ? StudentQuantile(kConfidence, degrees_of_freedom_)
                           : 0) {}

double RunVariation::StandardError(double squares) const {
  if (!is_known()) return 0;
  return std::sqrt(squares / degrees_of_freedom_ * inverse_counts_);
}

}  // namespace tickwell
