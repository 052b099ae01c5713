// Counts the probes that classic tables would make with given hashes.

#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tickwell {

struct ProbeLengths {
  const char* scheme;  // "linear", "quadratic" or "group".
  double load;
  // Mean slots, or groups, examined.
  double hit;
  double miss;
  double ideal_hit;
  double ideal_miss;
  // Probing took too long to finish, so `hit` and `miss` are lower bounds.
  bool cut_short;
};

namespace table_internal {

struct ProbeScheme {
  const char* name;
  uint8_t bucket_slots;
  unsigned skipped_bits;  // A SwissTable spends the low 7 on its tag.
  size_t acceleration;    // How much longer each step is than the last.
};
inline constexpr ProbeScheme kProbeSchemes[] = {
    {"linear", 1, 0, 0}, {"quadratic", 1, 0, 1}, {"group", 16, 7, 1}};

class ProbeSimulation {
 public:
  ProbeSimulation(const ProbeScheme& scheme, size_t slots)
      : scheme_(scheme),
        filled_(slots / scheme.bucket_slots),
        budget_(std::max<size_t>(16 * slots, size_t{1} << 22)) {}

  // Returns the number of buckets examined.
  size_t Probe(uint64_t hash, bool inserting) {
    const size_t mask = filled_.size() - 1;
    size_t bucket = hash >> scheme_.skipped_bits & mask;
    size_t length = 1;
    for (size_t step = 1; filled_[bucket] == scheme_.bucket_slots; ++length) {
      bucket = (bucket + step) & mask;
      step += scheme_.acceleration;
    }
    filled_[bucket] += inserting;
    return length;
  }

  // Inserts hashes until there are `size`. Each hit retraces an insertion.
  double FillAndMeanHit(std::span<const uint64_t> hashes, size_t size) {
    for (; size_ < size && work_ < budget_; ++size_) {
      work_ += Probe(hashes[size_], true);
    }
    return static_cast<double>(work_) / static_cast<double>(size_);
  }

  double MeanMiss(std::span<const uint64_t> absent) {
    size_t work = 0;
    size_t done = 0;
    for (; done < absent.size() && work < budget_ / 4; ++done) {
      work += Probe(absent[done], false);
    }
    return static_cast<double>(work) / static_cast<double>(done);
  }

  size_t size() const { return size_; }

 private:
  ProbeScheme scheme_;
  std::vector<uint8_t> filled_;
  size_t budget_;
  size_t size_ = 0;
  size_t work_ = 0;
};

// `hashes` are in random order, and `ideal` are as many random numbers. The
// table is sized so that some keys are left over to miss with.
inline std::vector<ProbeLengths> SimulateProbes(
    std::span<const uint64_t> hashes, std::span<const uint64_t> ideal) {
  std::vector<ProbeLengths> results;
  if (hashes.size() < 32) return results;
  const size_t slots =
      std::min(std::bit_floor(hashes.size() * 16 / 15), size_t{1} << 20);
  const size_t misses = std::min<size_t>(hashes.size() - slots * 7 / 8, 20000);
  for (const ProbeScheme& scheme : kProbeSchemes) {
    ProbeSimulation real(scheme, slots);
    ProbeSimulation random(scheme, slots);
    for (const size_t eighths : {4, 6, 7}) {
      const size_t size = slots * eighths / 8;
      ProbeLengths lengths = {
          scheme.name, static_cast<double>(eighths) / 8, 0, 0, 0, 0, false};
      lengths.hit = real.FillAndMeanHit(hashes, size);
      lengths.miss = real.MeanMiss(hashes.last(misses));
      lengths.ideal_hit = random.FillAndMeanHit(ideal, size);
      lengths.ideal_miss = random.MeanMiss(ideal.last(misses));
      lengths.cut_short = real.size() < size;
      results.push_back(lengths);
    }
  }
  return results;
}

}  // namespace table_internal
}  // namespace tickwell
