// A runtime's own tables, and the table in C, in the library's dump.

#include <gtest/gtest.h>
#include <rapidjson/document.h>

#include <random>

#include "tickwell/hashtable/hash.h"

#undef TICKWELL_STATS
#define TICKWELL_STATS 1
#include "tickwell/stats.h"

#define TW_TABLE_NAME some_keys
#define TW_TABLE_ENTRY int
#define TW_TABLE_KEY int
#define TW_TABLE_KEY_OF(entry) *(entry)
#define TW_TABLE_HASH(key) ((key) < 0 ? 0 : (key)*2654435761u)
#include "tickwell/table.h"

namespace tickwell {
namespace {

using HashOfKey = uint64_t (*)(uint64_t);

// Keeps only how many keys each bucket holds, and doubles at `max_load`.
class OwnTable {
 public:
  OwnTable(const char* name, int scheme, double max_load)
      : stats_(tw_stats_open(name, scheme)),
        scheme_(scheme),
        max_load_(max_load) {
    tw_stats_resize(stats_, 0, buckets_.size());
  }
  ~OwnTable() { tw_stats_close(stats_); }

  void Insert(uint64_t hash) {
    if (hashes_.size() >= max_load_ * buckets_.size()) {
      buckets_.assign(2 * buckets_.size(), 0);
      for (const uint64_t old : hashes_) Place(old);
      tw_stats_resize(stats_, hashes_.size(), buckets_.size());
    }
    hashes_.push_back(hash);
    tw_stats_insert(stats_, hash, Place(hash));
  }

  tw_stats* stats() const { return stats_; }

 private:
  size_t Place(uint64_t at) {
    if (scheme_ == TW_STATS_CHAINED) return buckets_[at % buckets_.size()]++;
    size_t passed = 0;
    for (; buckets_[at % buckets_.size()] != 0;
         at += scheme_ == TW_STATS_LINEAR ? 1 : passed)
      ++passed;
    buckets_[at % buckets_.size()] = 1;
    return passed;
  }

  tw_stats* stats_;
  int scheme_;
  double max_load_;
  std::vector<uint64_t> hashes_;
  std::vector<size_t> buckets_ = std::vector<size_t>(32);
};

// The live tables of that name.
rapidjson::Document Dumped(const std::string& name) {
  rapidjson::Document dump;
  tw_stats_dump(
      TW_STATS_JSON,
      [](void* user, const char* text, size_t) {
        static_cast<rapidjson::Document*>(user)->Parse(text);
      },
      &dump);
  for (const auto& table : dump["tables"].GetArray()) {
    if (table["name"].GetString() != name || !table["live"].GetBool()) continue;
    rapidjson::Document found;
    found.CopyFrom(table, found.GetAllocator());
    return found;
  }
  throw std::runtime_error("no table " + name);
}

std::string CauseWith(int scheme, HashOfKey hash, double max_load = 0.75) {
  OwnTable table("own", scheme, max_load);
  for (uint64_t key = 0; key < 3000; ++key) table.Insert(hash(key));
  return Dumped("own")["verdict"]["cause"].GetString();
}

constexpr int kSchemes[] = {TW_STATS_CHAINED, TW_STATS_LINEAR,
                            TW_STATS_QUADRATIC};

TEST(OwnTableTest, AGoodHashMeetsTheIdealOfEachScheme) {
  for (const int scheme : kSchemes) {
    OwnTable table("own", scheme, scheme == TW_STATS_CHAINED ? 3 : 0.75);
    for (uint64_t key = 0; key < 40'000; ++key)
      table.Insert(HashValues(key, 0));
    tw_stats_lookup(table.stats(), 1, 6);
    const rapidjson::Document own = Dumped("own");
    const double ideal = own["misses"]["ideal_mean_probe_length"].GetDouble();
    EXPECT_GT(ideal, 2);
    EXPECT_NEAR(own["misses"]["mean_probe_length"].GetDouble() / ideal, 1, 0.08)
        << scheme;
    EXPECT_EQ(own["size"].GetInt(), 40'000);
    EXPECT_EQ(own["hits"]["mean_probe_length"].GetDouble(), 7);
    EXPECT_EQ(own["growth"][0]["capacity"].GetInt(), 64);
  }
}

TEST(OwnTableTest, ChanceAloneMakesNoTableSick) {
  for (uint64_t seed = 0; seed < 150; ++seed) {
    std::mt19937_64 random(seed);
    OwnTable table("own", kSchemes[seed % 3], seed % 2 == 0 ? 0.5 : 0.8);
    for (uint64_t left = 32 + random() % 500; left > 0; --left)
      table.Insert(random());
    ASSERT_TRUE(Dumped("own")["verdict"]["healthy"].GetBool()) << seed;
  }
}

TEST(OwnTableTest, TheVerdictNamesTheCause) {
  for (const int scheme : kSchemes) {
    SCOPED_TRACE(scheme);
    EXPECT_EQ(CauseWith(scheme, [](uint64_t) { return uint64_t{9}; }),
              "constant-hash");
    EXPECT_EQ(
        CauseWith(scheme, [](uint64_t key) { return HashValues(key) & 255; }),
        "few-hash-bits");
    EXPECT_EQ(
        CauseWith(scheme, [](uint64_t key) { return HashValues(key / 16); }),
        "equal-hashes");
    EXPECT_EQ(
        CauseWith(scheme, [](uint64_t key) { return HashValues(key) << 6; }),
        "stuck-low-bits");
    EXPECT_EQ(CauseWith(scheme,
                        [](uint64_t key) {
                          return key << 20 | (key % 2 == 0 ? 0xfffff : 0);
                        }),
              "clustering");
  }
  EXPECT_EQ(CauseWith(
                TW_STATS_CHAINED,
                [](uint64_t key) { return HashValues(key, 0); }, 20),
            "overloaded");
}

TEST(OwnTableTest, RefusesBadArgumentsAndIgnoresANullHandle) {
  EXPECT_EQ(tw_stats_open(nullptr, TW_STATS_LINEAR), nullptr);
  EXPECT_EQ(tw_stats_open("own", 4), nullptr);
  EXPECT_NE(std::string(tw_last_error()).find("scheme"), std::string::npos);
  tw_stats_lookup(nullptr, 1, 0);
  tw_stats_insert(nullptr, 0, 0);
  tw_stats_resize(nullptr, 0, 0);
  tw_stats_close(nullptr);
}

TEST(OwnTableTest, TheTableInCCountsUnderItsName) {
  some_keys table;
  some_keys_init(&table);
  const auto add = [&table](int key) {
    bool added = false;
    *some_keys_insert(&table, key, &added) = key;
  };
  for (int key = 0; key < 100; ++key) add(key);
  some_keys_erase(&table, 5);
  const rapidjson::Document healthy = Dumped("some_keys");
  EXPECT_STREQ(healthy["verdict"]["cause"].GetString(), "healthy");
  EXPECT_EQ(healthy["size"].GetInt(), 99);
  EXPECT_EQ(healthy["capacity"].GetInt(), 120);
  EXPECT_EQ(healthy["growths"].GetInt(), 5);
  EXPECT_EQ(healthy["hits"]["count"].GetInt(), 1);
  for (int key = 1; key < 100; ++key) add(-key);
  EXPECT_STREQ(Dumped("some_keys")["verdict"]["cause"].GetString(),
               "equal-hashes");
  some_keys_destroy(&table);
}

}  // namespace
}  // namespace tickwell
