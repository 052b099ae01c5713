// Judges a hash function on your own keys, as `tickwell hash` does.
//
//   const HashQuality quality = AnalyzeHash(keys, MyHash());
//   EXPECT_TRUE(quality.passed()) << quality.Verdict();
//
// Everything but the two timings depends only on the keys and the hash.

#pragma once

#include <time.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "tickwell/hashtable/flat_set.h"
#include "tickwell/hashtable/internal/hash_measures.h"
#include "tickwell/hashtable/internal/probe_simulation.h"

namespace tickwell {

struct HashQuality {
  bool passed() const {
    return !too_many_collisions && !uneven_low_bits && !uneven_high_bits &&
           !uneven_modulo && !has_long_probes();
  }
  bool has_long_probes() const {
    return std::any_of(probes.begin(), probes.end(),
                       [](const ProbeLengths& lengths) {
                         return lengths.hit_too_long || lengths.miss_too_long;
                       });
  }
  std::string Verdict() const;

  size_t keys = 0;  // Distinct ones.
  size_t duplicates = 0;
  int bits = 64;

  size_t collisions = 0;  // Distinct keys less distinct hashes.
  double expected_collisions = 0;
  // Pairs of keys that share a bucket, as a multiple of chance.
  double low_bits = 1;
  double high_bits = 1;
  bool too_many_collisions = false;
  bool uneven_low_bits = false;
  bool uneven_high_bits = false;

  Avalanche avalanche;               // Zero if KeyBits cannot change a key.
  std::vector<ProbeLengths> probes;  // Empty for fewer than 32 keys.
  double hash_ns = 0;
  double lookup_ns = 0;  // Of a hit in `table`, or else in a FlatSet.

  // If there is one, only what this table uses of the hash is flagged.
  std::optional<TableModel> table;
  double modulo = 1;  // As low_bits; measured only for TableModel::kModulo.
  bool uneven_modulo = false;
};

// How the avalanche test changes a key. Specialise it for a type of your own.
template <typename Key>
struct KeyBits {
  static size_t Count(const Key&) { return 0; }
  // `buffer` may hold what the result refers to.
  static Key Flip(const Key& key, size_t /*bit*/, std::string& /*buffer*/) {
    return key;
  }
};

template <typename Key>
requires std::is_integral_v<Key>
struct KeyBits<Key> {
  static size_t Count(Key) { return 8 * sizeof(Key); }
  static Key Flip(Key key, size_t bit, std::string&) {
    return static_cast<Key>(static_cast<table_internal::Unsigned128>(key) ^
                            table_internal::Unsigned128{1} << bit);
  }
};

template <typename Key>
requires std::is_same_v<Key, std::string> ||
    std::is_same_v<Key, std::string_view>
struct KeyBits<Key> {
  static size_t Count(const Key& key) { return 8 * key.size(); }
  static Key Flip(const Key& key, size_t bit, std::string& buffer) {
    buffer = key;
    buffer[bit / 8] = static_cast<char>(buffer[bit / 8] ^ 1 << bit % 8);
    return buffer;
  }
};

namespace table_internal {

// Keeps the analysis out of the program's own table statistics.
template <typename Key, typename Traits>
using UncountedSet =
    FlatSet<Key, Traits, std::allocator<Key>, TableMode::kPlain>;

// The least CPU time of a few rounds, for each call of `work` on a key.
template <typename Key, typename Work>
double NanosecondsPerKey(const std::vector<Key>& keys, Work work) {
  const auto now = [] {
    timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
  };
  int64_t least = INT64_MAX;
  size_t passes = 1;
  for (int round = 0; round < 4; ++round) {
    const int64_t start = now();
    for (size_t pass = 0; pass < passes; ++pass) {
      for (const Key& key : keys)
        asm volatile("" : : "r"(work(key)) : "memory");
    }
    const int64_t each = (now() - start) / static_cast<int64_t>(passes) + 1;
    least = std::min(least, each);
    if (each > 50'000'000) break;
    passes = static_cast<size_t>(500'000 / each + 1);
  }
  return static_cast<double>(least) / static_cast<double>(keys.size());
}

template <typename Key, typename Hasher>
Avalanche MeasureAvalanche(std::span<const Key> keys, const Hasher& hash,
                           int bits) {
  AvalancheCounter counter;
  std::string buffer;
  size_t bytes_left = size_t{16} << 20;  // Bounds the work on very long keys.
  for (const Key& key : keys.first(std::min<size_t>(keys.size(), 2000))) {
    const uint64_t original = hash(key);
    const size_t count = KeyBits<Key>::Count(key);
    for (size_t bit = 0; bit < std::min(count, counter.kMaxInputBits); ++bit) {
      counter.Add(bit, original ^ hash(KeyBits<Key>::Flip(key, bit, buffer)));
    }
    if (count > bytes_left) break;
    bytes_left -= count;
  }
  return counter.Result(bits);
}

inline void JudgeEvenness(std::span<const uint64_t> hashes,
                          HashQuality& quality) {
  const std::optional<TableModel>& table = quality.table;
  const auto judge = [&](TableModel::Index end, double& ratio, bool& uneven) {
    const bool is_index = !table || table->index == end;
    const bool is_tag =
        table && table->scheme == TableModel::kGroup &&
        end == (table->index == TableModel::kHigh ? TableModel::kLow
                                                  : TableModel::kHigh);
    const Evenness evenness =
        MeasureEvenness(hashes, quality.bits, end, is_tag ? kModelTagBits : 64);
    ratio = evenness.ratio;
    // A tag that matches twice as often as it should still seldom does.
    uneven = evenness.uneven && (is_index || (is_tag && ratio > 4));
  };
  judge(TableModel::kLow, quality.low_bits, quality.uneven_low_bits);
  judge(TableModel::kHigh, quality.high_bits, quality.uneven_high_bits);
  if (table && table->index == TableModel::kModulo) {
    judge(TableModel::kModulo, quality.modulo, quality.uneven_modulo);
  }
}

}  // namespace table_internal

// Distinct keys in a fixed random order, ready for any number of hashes.
// `Traits` tell which keys are equal, and must have a sound hash of their own.
template <typename Key, typename Traits = DefaultTraits<Key>>
class KeySample {
 public:
  explicit KeySample(const std::vector<Key>& keys) {
    table_internal::UncountedSet<Key, Traits> seen(keys.size());
    for (const Key& key : keys) {
      if (!seen.insert(key).second) continue;
      keys_.push_back(key);
      random_.push_back(HashValues(keys_.size(), 0));
      const size_t other = HashValues(0, keys_.size()) % keys_.size();
      if (other + 1 < keys_.size()) std::swap(keys_.back(), keys_[other]);
    }
    duplicates_ = keys.size() - keys_.size();
  }

  const std::vector<Key>& keys() const { return keys_; }

  // `bits` is the hash's width, from 1 to 64; the default is its result type's.
  template <typename Hasher>
  HashQuality Analyze(const Hasher& hasher, int bits = 0,
                      std::optional<TableModel> table = {}) const {
    namespace in = table_internal;
    if (bits <= 0) bits = 8 * sizeof(hasher(keys_[0]));
    bits = std::min(bits, 64);
    const auto hash = [&hasher, mask = ~uint64_t{0} >> (64 - bits)](
                          const Key& key) -> uint64_t {
      return static_cast<uint64_t>(hasher(key)) & mask;
    };
    HashQuality quality;
    quality.keys = keys_.size();
    quality.duplicates = duplicates_;
    quality.bits = bits;
    quality.table = table;
    if (keys_.empty()) return quality;

    std::vector<uint64_t> hashes;
    hashes.reserve(keys_.size());
    for (const Key& key : keys_) hashes.push_back(hash(key));
    const in::Collisions collisions = in::CountCollisions(hashes);
    quality.collisions = collisions.keys;
    quality.expected_collisions = in::ExpectedCollisions(keys_.size(), bits);
    quality.too_many_collisions = in::BeyondChance(
        static_cast<double>(collisions.keys), quality.expected_collisions);
    in::JudgeEvenness(hashes, quality);
    quality.avalanche = in::MeasureAvalanche<Key>(keys_, hash, bits);
    quality.probes = in::SimulateProbes(hashes, random_, bits, table);
    // Few enough to stay in the cache, whose misses would drown the hash.
    quality.hash_ns = in::NanosecondsPerKey(First(1000), hash);
    quality.lookup_ns = table ? TimeModel(hash, hashes, *table, bits)
                              : TimeFlatSet(hash, collisions.pairs);
    return quality;
  }

 private:
  template <typename Function>
  struct TraitsWith {
    uint64_t Hash(const Key& key) const { return (*hash)(key); }
    bool IsMatch(const Key& query, const Key& key) const {
      return traits.IsMatch(query, key);
    }
    const Function* hash;
    Traits traits;
  };

  static constexpr size_t kMostTimedKeys = 100'000;

  std::vector<Key> First(size_t count) const {
    return {keys_.begin(), keys_.begin() + static_cast<ptrdiff_t>(
                                               std::min(count, keys_.size()))};
  }

  template <typename Function>
  double TimeFlatSet(const Function& hash, double colliding_pairs) const {
    // Each colliding pair costs a comparison, so a bad hash gets fewer keys.
    const double share = std::sqrt(std::min(1.0, 2e6 / (colliding_pairs + 1)));
    const auto affordable =
        static_cast<size_t>(share * static_cast<double>(keys_.size()));
    const std::vector<Key> some =
        First(std::clamp<size_t>(affordable, 1, kMostTimedKeys));
    table_internal::UncountedSet<Key, TraitsWith<Function>> table(
        TraitsWith<Function>{&hash, {}});
    table.insert(some.begin(), some.end());
    return table_internal::NanosecondsPerKey(
        some, [&table](const Key& key) { return table.contains(key); });
  }

  // At a load of 3/8 to 3/4, or with the keys that a bad hash leaves time for.
  template <typename Function>
  double TimeModel(const Function& hash, std::span<const uint64_t> hashes,
                   TableModel model, int bits) const {
    const size_t wanted = std::min(keys_.size(), kMostTimedKeys);
    table_internal::ProbeSimulation filling(model, bits,
                                            std::bit_ceil(wanted * 4 / 3 + 32));
    filling.FillAndMeanHit(hashes, wanted);
    table_internal::ModelTable& table = filling.table();
    const Traits traits = {};
    return table_internal::NanosecondsPerKey(
        First(table.size()), [&](const Key& key) {
          return table.Contains(hash(key), [&](uint32_t stored) {
            return traits.IsMatch(key, keys_[stored]);
          });
        });
  }

  std::vector<Key> keys_;
  std::vector<uint64_t> random_;  // What an ideal hash might give.
  size_t duplicates_ = 0;
};

template <typename Key, typename Hasher>
HashQuality AnalyzeHash(const std::vector<Key>& keys, const Hasher& hasher,
                        int bits = 0, std::optional<TableModel> table = {}) {
  return KeySample<Key>(keys).Analyze(hasher, bits, table);
}

inline std::string HashQuality::Verdict() const {
  if (passed()) {
    return keys < 32 ? "no fault shows, but the keys are few"
           : table   ? "as good as random on these keys, in this table"
                     : "as good as random on these keys";
  }
  if (collisions + 1 == keys) return "every key has the same hash";
  std::string verdict;
  const auto add = [&verdict](const std::string& problem) {
    verdict += (verdict.empty() ? "" : "; ") + problem;
  };
  if (too_many_collisions) {
    add(std::to_string(collisions) +
        " keys repeat another's hash, so part of the key is ignored or "
        "cancels");
  }
  if (!table) {
    if (uneven_low_bits)
      add("uneven low bits crowd a table that masks the hash");
    if (uneven_high_bits)
      add("uneven high bits crowd a table that shifts it or takes tags there");
    return verdict;
  }
  const auto harm = [this](TableModel::Index end) {
    return std::string(table->index == end ? "crowd the buckets"
                                           : "make the tags match too often");
  };
  if (uneven_low_bits) add("uneven low bits " + harm(TableModel::kLow));
  if (uneven_high_bits) add("uneven high bits " + harm(TableModel::kHigh));
  if (uneven_modulo) add("uneven remainders crowd the buckets");
  if (has_long_probes()) add("probes are far longer than an ideal hash's");
  return verdict;
}

}  // namespace tickwell
