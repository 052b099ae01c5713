// How much of a weight is the luck of sampling.
//
// Usually the counts of samples say it. A heap profile needs more: a block that
// is larger than the sampling interval is nearly certain to be seen, and most
// formats keep no counts at all. Such a profile gets a variance for each row.

#pragma once

#include <optional>
#include <string>

#include "profiler/analysis/costs.h"

namespace tickwell {

// Whether the default weight is bytes or objects.
bool MeasuresMemory(const Profile& profile);

// Whether each row's ticks say how many samples it stands for. A reader gives
// one tick to a row of which it does not know.
bool HasSampleCounts(const Profile& profile);

// Leaves the profile with its default weight and a kVarianceColumn. If it has
// no sample counts, its ticks become estimates, or 0 where there is none, and
// the result says so.
std::optional<std::string> AddVariances(Profile& profile);

// A weight, and the variance that each unit of it brings. If samples are
// counted, that is the mean weight of a sample.
struct Sampled {
  double weight = 0;
  std::optional<double> period;  // Unknown without samples.
};
Sampled FromCounts(const Cost& cost);
Sampled FromVariance(double weight, double variance);

// Treats each count of samples as a Poisson variable.
class SamplingNoise {
 public:
  // `before` and `after` are the whole profiles.
  SamplingNoise(const Sampled& before, const Sampled& after);

  // The largest difference that sampling alone would plausibly give to any of
  // `rivals` functions.
  double Bound(const Sampled& before, const Sampled& after,
               double rivals) const;

 private:
  double before_period_;
  double after_period_;
};

}  // namespace tickwell
