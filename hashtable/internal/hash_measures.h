// The measures behind quality.h: collisions, evenness and avalanche.

#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tickwell/hashtable/flat_map.h"
#include "tickwell/hashtable/internal/model_table.h"

namespace tickwell {

struct Avalanche {
  // How far from half of the time an output bit flips with an input bit, over
  // all such pairs of bits: 0 is ideal, and 1 is always or never.
  double mean_bias = 0;
  double worst_bias = 0;
  double noise = 0;  // The mean bias of an ideal hash in a sample of this size.
};

namespace table_internal {

// Whether a count is more than chance explains. Such counts are close to
// Poisson, and the constant covers the long tail of small ones.
inline bool BeyondChance(double count, double expected) {
  return count > expected + 6 * std::sqrt(expected) + (expected < 1e-4 ? 0 : 3);
}

struct Collisions {
  size_t keys = 0;  // Whose hash an earlier key had.
  double pairs = 0;
};

inline Collisions CountCollisions(std::span<const uint64_t> hashes) {
  FlatMap<uint64_t, uint32_t, DefaultTraits<uint64_t>,
          std::allocator<std::pair<const uint64_t, uint32_t>>,
          TableMode::kPlain>
      seen(hashes.size());
  double pairs = 0;
  for (const uint64_t hash : hashes) pairs += seen[hash]++;
  return {hashes.size() - seen.size(), pairs};
}

inline double ExpectedCollisions(size_t count, int bits) {
  const auto keys = static_cast<double>(count);
  const double values = std::ldexp(1, bits);
  // The exact form cancels to nothing when collisions are rare.
  if (keys < values * 1e-5) return keys * std::max(keys - 1, 0.0) / 2 / values;
  return keys + values * std::expm1(keys * std::log1p(-1 / values));
}

struct Evenness {
  double ratio = 1;  // Pairs of keys that share a bucket, over chance.
  bool uneven = false;
};

// With about a bucket for each key, but no more than 2^`most_bits`.
inline Evenness MeasureEvenness(std::span<const uint64_t> hashes, int bits,
                                TableModel::Index index, int most_bits = 64) {
  if (hashes.size() < 2) return {};
  const Indexer bucket_of(
      index, bits,
      std::min({static_cast<int>(std::bit_width(hashes.size() - 1)), bits,
                most_bits}));
  std::vector<uint32_t> buckets(bucket_of.buckets());
  double pairs = 0;
  for (const uint64_t hash : hashes) pairs += buckets[bucket_of(hash)]++;
  const auto keys = static_cast<double>(hashes.size());
  const double chance =
      keys * (keys - 1) / 2 / static_cast<double>(buckets.size());
  return {pairs / chance, BeyondChance(pairs, 1.25 * chance)};
}

// Gathers, for each input bit, how often each output bit flipped with it.
class AvalancheCounter {
 public:
  static constexpr size_t kMaxInputBits = 256;

  void Add(size_t input_bit, uint64_t flipped) {
    Row& row = rows_[input_bit];
    ++row.trials;
    for (; flipped != 0; flipped &= flipped - 1) {
      ++row.flips[std::countr_zero(flipped)];
    }
  }

  Avalanche Result(int output_bits) const {
    Avalanche result;
    double cells = 0;
    for (const Row& row : rows_) {
      // A bit that few keys are long enough to have would only add noise.
      if (row.trials == 0 || row.trials < rows_[0].trials / 2) continue;
      for (int bit = 0; bit < output_bits; ++bit) {
        const double bias = std::abs(2.0 * row.flips[bit] / row.trials - 1);
        result.mean_bias += bias;
        result.worst_bias = std::max(result.worst_bias, bias);
        result.noise += std::sqrt(2 / 3.141592653589793 / row.trials);
        ++cells;
      }
    }
    result.mean_bias /= std::max(cells, 1.0);
    result.noise /= std::max(cells, 1.0);
    return result;
  }

 private:
  struct Row {
    uint32_t trials = 0;
    uint32_t flips[64] = {};
  };
  std::vector<Row> rows_ = std::vector<Row>(kMaxInputBits);
};

}  // namespace table_internal
}  // namespace tickwell
