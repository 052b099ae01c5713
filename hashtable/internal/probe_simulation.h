// Counts the probes that classic tables would make with given hashes.

#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "tickwell/hashtable/internal/model_table.h"

namespace tickwell {

struct ProbeLengths {
  const char* scheme;  // One of TableModel::kSchemeNames.
  double load;
  // Mean slots, or groups, examined.
  double hit;
  double miss;
  double ideal_hit;
  double ideal_miss;
  // Probing took too long to finish, so `hit` and `miss` are lower bounds.
  bool cut_short;
  // Whether the figure is a fault in the table that the hash was judged for.
  bool hit_too_long = false;
  bool miss_too_long = false;
};

namespace table_internal {

// Fills a table, and gives up once a bad hash has made that too slow.
class ProbeSimulation {
 public:
  // The low `skipped_bits` of each hash are dropped.
  ProbeSimulation(TableModel model, int bits, size_t slots,
                  int skipped_bits = 0)
      : table_(model, bits, slots),
        skipped_bits_(skipped_bits),
        budget_(std::max<size_t>(16 * slots, size_t{1} << 22)) {}

  // Inserts hashes until there are `size`. Each hit retraces an insertion.
  double FillAndMeanHit(std::span<const uint64_t> hashes, size_t size) {
    while (table_.size() < size && work_ < budget_) {
      work_ += table_.Insert(hashes[table_.size()] >> skipped_bits_);
    }
    return static_cast<double>(work_) / static_cast<double>(table_.size());
  }

  double MeanMiss(std::span<const uint64_t> absent) {
    size_t work = 0;
    size_t done = 0;
    for (; done < absent.size() && work < budget_ / 4; ++done) {
      work += table_.ProbesToMiss(absent[done] >> skipped_bits_);
    }
    return static_cast<double>(work) / static_cast<double>(done);
  }

  ModelTable& table() { return table_; }

 private:
  ModelTable table_;
  int skipped_bits_;
  size_t budget_;
  size_t work_ = 0;
};

// Long runs of full slots are few, so a mean over few keys varies widely, and
// more so the longer it is.
inline bool ProbesTooLong(double measured, double ideal, size_t keys) {
  return measured >
         ideal * (1.5 + 16 * ideal / std::sqrt(static_cast<double>(keys)));
}

// `hashes` are in random order, and `ideal` are as many random numbers. The
// table is sized so that some keys are left over to miss with. Without a
// `model`, it tries the open-addressed schemes on the low bits, and judges
// none.
inline std::vector<ProbeLengths> SimulateProbes(
    std::span<const uint64_t> hashes, std::span<const uint64_t> ideal, int bits,
    std::optional<TableModel> model) {
  std::vector<ProbeLengths> results;
  if (hashes.size() < 32) return results;
  const size_t slots =
      std::min(std::bit_floor(hashes.size() * 16 / 15), size_t{1} << 20);
  const size_t misses = std::min<size_t>(hashes.size() - slots * 7 / 8, 20000);
  std::vector<TableModel> models = {
      {TableModel::kLinear}, {TableModel::kQuadratic}, {TableModel::kGroup}};
  if (model) models = {*model};
  for (const TableModel each : models) {
    // The first SwissTable spends the low bits on its tag.
    const bool skips_tag = !model && each.scheme == TableModel::kGroup;
    ProbeSimulation real(each, bits, slots, skips_tag ? kModelTagBits : 0);
    ProbeSimulation random(each, 64, slots);
    for (const size_t eighths : {4u, 6u, 7u}) {
      const size_t size = real.table().slots() * eighths / 8;
      ProbeLengths lengths = {TableModel::kSchemeNames[each.scheme],
                              static_cast<double>(eighths) / 8,
                              0,
                              0,
                              0,
                              0,
                              false};
      lengths.hit = real.FillAndMeanHit(hashes, size);
      lengths.miss = real.MeanMiss(hashes.last(misses));
      lengths.ideal_hit = random.FillAndMeanHit(ideal, size);
      lengths.ideal_miss = random.MeanMiss(ideal.last(misses));
      lengths.cut_short = real.table().size() < size;
      lengths.hit_too_long =
          model && ProbesTooLong(lengths.hit, lengths.ideal_hit, size);
      lengths.miss_too_long =
          model && ProbesTooLong(lengths.miss, lengths.ideal_miss, misses);
      results.push_back(lengths);
    }
  }
  return results;
}

}  // namespace table_internal
}  // namespace tickwell
