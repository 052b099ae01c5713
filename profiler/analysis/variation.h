// How far two means may differ by chance, judged by how much the runs of each
// side differ among themselves. Both sides are taken to vary alike.

#pragma once

#include <cstddef>
#include <span>

namespace tickwell {

// The share of intervals that hold the true change.
inline constexpr double kConfidence = 0.99;

// The t for which Student's distribution has `confidence` between -t and t.
double StudentQuantile(double confidence, size_t degrees_of_freedom);

double MeanOf(std::span<const double> values);

class RunVariation {
 public:
  RunVariation(size_t before_runs, size_t after_runs);

  // With one run a side it is not, and all that follows is 0.
  bool is_known() const { return degrees_of_freedom_ > 0; }

  // Of the difference of the means. `squares` sums each run's squared distance
  // from the mean of its side.
  double StandardError(double squares) const;
  // Half of the interval around that difference.
  double Margin(double squares) const {
    return quantile_ * StandardError(squares);
  }

 private:
  size_t degrees_of_freedom_;
  double inverse_counts_;
  double quantile_;
};

// The `squares` of one side.
double SquaredDeviations(std::span<const double> values);

}  // namespace tickwell
