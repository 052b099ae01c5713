#include "profiler/analysis/sampling_noise.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tickwell {
namespace {

// The default of Go, V8, jemalloc and Tickwell.
constexpr double kUsualHeapInterval = 512 << 10;

std::optional<size_t> ColumnCalled(const Profile& profile,
                                   std::string_view type) {
  const auto found =
      std::ranges::find(profile.weight_types, type, &WeightType::type);
  if (found == profile.weight_types.end()) return std::nullopt;
  return found - profile.weight_types.begin();
}

// The columns that describe the same blocks as the default one.
struct HeapColumns {
  std::optional<size_t> bytes;
  std::optional<size_t> objects;
  std::optional<size_t> allocated_bytes;  // Ticks count freed blocks too.
};

HeapColumns FindHeapColumns(const Profile& profile) {
  const auto& [type, unit] = profile.weight_types[profile.default_weight];
  const std::string prefix = type.substr(0, type.rfind('_') + 1);
  const std::optional<size_t> bytes =
      unit == "bytes" ? profile.default_weight
                      : ColumnCalled(profile, prefix + "space");
  if (!bytes || !MeasuresMemory(profile)) return {};
  return {bytes, ColumnCalled(profile, prefix + "objects"),
          ColumnCalled(profile, "alloc_space")};
}

// No row weighs less than a sample, so a light row shows a shorter interval.
double GuessHeapInterval(const Profile& profile, size_t bytes_column) {
  double interval = kUsualHeapInterval;
  for (const Thread& thread : profile.threads) {
    for (const double bytes : thread.samples.weights[bytes_column]) {
      if (bytes >= 1) interval = std::min(interval, bytes);
    }
  }
  return interval;
}

// A block of `size` bytes is sampled with some probability p, and then weighs
// size / p. The variance of a row is so its bytes times (size / p - size).
// Returns that over the square of the bytes. Without an `interval`, the ticks
// are counts; with one, they are set to estimates.
double RelativeHeapVariance(const HeapColumns& columns,
                            std::optional<double> interval, size_t row,
                            Samples& samples) {
  const auto at = [&](std::optional<size_t> column) {
    return column ? std::abs(samples.weights[*column][row]) : 0;
  };
  const double bytes = at(columns.bytes);
  if (bytes == 0) return 0;
  const double size = at(columns.objects) > 0 ? bytes / at(columns.objects) : 0;
  double sample_bytes = std::max(bytes, at(columns.allocated_bytes)) /
                        std::max(samples.ticks[row], 1U);
  if (interval) {
    sample_bytes = size > 0 ? size / -std::expm1(-size / *interval) : *interval;
    samples.ticks[row] =
        std::fmin(std::fmax(std::round(bytes / sample_bytes), 1),
                  std::numeric_limits<uint32_t>::max());
  }
  return std::max(0.0, sample_bytes - size) / bytes;
}

// Among many functions some differ by three deviations by chance. The bound
// grows so that fewer than about 1 in 50 comparisons of like with like mark
// any function at all.
double DeviationsAmong(double function_count) {
  const double count = std::max(function_count, 1.0);
  return std::max(3.0, std::sqrt(2 * std::log(20 * count)));
}

}  // namespace

bool MeasuresMemory(const Profile& profile) {
  const auto& [type, unit] = profile.weight_types[profile.default_weight];
  return unit == "bytes" || type.ends_with("objects");
}

bool HasSampleCounts(const Profile& profile) {
  const auto& [type, unit] = profile.weight_types[profile.default_weight];
  if (type == "samples" ||
      (unit == "nanoseconds" && profile.recording.period_ns > 0))
    return true;
  size_t rows = 0;
  double previous = 0;
  bool are_alike = true;  // Then each row is one sample.
  for (const Thread& thread : profile.threads) {
    for (size_t row = 0; row < thread.samples.size(); ++row) {
      const Cost cost = CostOfSample(profile, thread.samples, row);
      if (cost.empty()) continue;
      if (cost.samples > 1 || !thread.samples.times_ns.empty()) return true;
      are_alike &= rows++ == 0 || cost.weight == previous;
      previous = cost.weight;
    }
  }
  return rows == 0 || (rows > 1 && are_alike && !MeasuresMemory(profile));
}

std::optional<std::string> AddVariances(Profile& profile) {
  const bool has_counts = HasSampleCounts(profile);
  const HeapColumns heap = FindHeapColumns(profile);
  std::optional<double> interval;
  if (heap.bytes && !has_counts)
    interval = GuessHeapInterval(profile, *heap.bytes);

  for (Thread& thread : profile.threads) {
    Samples& samples = thread.samples;
    std::vector<double> weights = samples.weights[profile.default_weight];
    std::vector<double> variances(weights.size());
    for (size_t row = 0; row < weights.size(); ++row) {
      const double square = weights[row] * weights[row];
      if (heap.bytes) {
        variances[row] =
            square * RelativeHeapVariance(heap, interval, row, samples);
      } else if (has_counts) {
        variances[row] = square / std::max(samples.ticks[row], 1U);
      } else {
        samples.ticks[row] = 0;
      }
    }
    samples.weights = {std::move(weights), std::move(variances)};
  }
  profile.weight_types = {profile.weight_types[profile.default_weight],
                          {"variance", ""}};
  profile.default_weight = 0;

  if (has_counts) return std::nullopt;
  if (!interval) return "no sample counts, so the sampling noise is not known";
  return *interval == kUsualHeapInterval
             ? "no sample counts, so they are estimated at one for each 512 KiB"
             : "no sample counts, so they are estimated from the lightest row";
}

Sampled FromCounts(const Cost& cost) {
  if (cost.samples == 0 || cost.weight == 0) return {cost.weight};
  return {cost.weight,
          std::abs(cost.weight) / static_cast<double>(cost.samples)};
}

Sampled FromVariance(double weight, double variance) {
  if (weight == 0) return {};
  return {weight, variance / std::abs(weight)};
}

SamplingNoise::SamplingNoise(const Sampled& before, const Sampled& after)
    : before_period_(before.period.value_or(after.period.value_or(0))),
      after_period_(after.period.value_or(before_period_)) {}

double SamplingNoise::Bound(const Sampled& before, const Sampled& after,
                            double rivals) const {
  // If nothing changed, both sides estimate one weight W, each with variance
  // W * its period. Pooling the two estimates of W gives this sum.
  const double variance =
      std::abs(before.weight) * after.period.value_or(after_period_) +
      std::abs(after.weight) * before.period.value_or(before_period_);
  return DeviationsAmong(rivals) * std::sqrt(variance);
}

}  // namespace tickwell
