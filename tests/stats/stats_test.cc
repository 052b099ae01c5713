#include <dlfcn.h>
#include <gtest/gtest.h>
#include <rapidjson/document.h>
#include <sys/wait.h>

#include <atomic>
#include <mutex>
#include <thread>

#include "tests/support/process.h"
#include "tickwell/hashtable/flat_set.h"
#include "tickwell/stats/dump.h"

namespace tickwell {
namespace {

// Used by the table as it is, without mixing.
struct ChosenHash : DefaultTraits<uint64_t> {
  uint64_t Hash(uint64_t key, uint64_t /*salt*/) const { return hash(key); }
  uint64_t (*hash)(uint64_t) = [](uint64_t key) { return HashValues(key, 0); };
};

template <TableName kName = "test">
using CountedSet = FlatSet<uint64_t, Named<kName, ChosenHash>,
                           std::allocator<uint64_t>, TableMode::kStats>;

template <typename Table>
void Fill(Table& table, uint64_t count) {
  for (uint64_t key = 0; key < count; ++key) table.insert(key);
}

TableStats StatsWith(uint64_t (*hash)(uint64_t)) {
  CountedSet<> table(ChosenHash{.hash = hash});
  Fill(table, 1000);
  for (uint64_t key = 0; key < 1000; ++key) EXPECT_TRUE(table.contains(key));
  return table.stats();
}

const rapidjson::Value& Entry(const rapidjson::Document& dump, const char* name,
                              bool live) {
  for (const auto& table : dump["tables"].GetArray()) {
    if (table["name"].GetString() == std::string(name) &&
        table["live"].GetBool() == live)
      return table;
  }
  throw std::runtime_error(std::string("no table ") + name);
}

rapidjson::Document DumpAsJson() {
  rapidjson::Document dump;
  dump.Parse(DumpTableStats(StatsFormat::kJson).c_str());
  if (dump.HasParseError()) throw std::runtime_error("not JSON");
  return dump;
}

TEST(TableStatsTest, AConstantHashFillsDartsBuckets) {
  const TableStats stats = StatsWith([](uint64_t) { return uint64_t{5}; });
  // The nth key is behind n others and n / 15 full groups.
  EXPECT_EQ(stats.hits.by_collisions[0], 5u);
  EXPECT_EQ(stats.hits.by_collisions[1], 19u);
  EXPECT_EQ(stats.hits.by_collisions[2], 976u);
  EXPECT_EQ(stats.hits.wrong_comparisons, 999u * 500);
  EXPECT_EQ(stats.hits.by_length[1], 15u);
  EXPECT_EQ(stats.stuck_bits(), ~uint64_t{0});
  EXPECT_EQ(stats.growths, 9u);
  EXPECT_STREQ(Judge(stats).cause, "constant-hash");
}

TEST(TableStatsTest, TheVerdictNamesTheCause) {
  const auto cause = [](uint64_t (*hash)(uint64_t)) {
    return Judge(StatsWith(hash)).cause;
  };
  EXPECT_STREQ(cause(ChosenHash().hash), "healthy");
  EXPECT_STREQ(cause([](uint64_t key) { return key % 16 << 60; }),
               "few-hash-bits");
  EXPECT_STREQ(cause([](uint64_t key) { return HashValues(key / 8); }),
               "equal-hashes");
  EXPECT_STREQ(cause([](uint64_t key) { return HashValues(key) << 32; }),
               "clustering");
}

TEST(TableStatsTest, AGoodHashComesCloseToTheIdeal) {
  CountedSet<"good"> table;
  Fill(table, 53'000);
  for (uint64_t key = 0; key < 106'000; ++key) table.contains(key);
  const rapidjson::Document dump = DumpAsJson();
  const rapidjson::Value& good = Entry(dump, "good", true);
  EXPECT_EQ(good["hits"]["count"].GetInt(), 53'000);
  EXPECT_EQ(good["bytes"].GetUint64(), table.allocated_bytes());
  for (const char* kind : {"hits", "misses"}) {
    const double ideal = good[kind]["ideal_mean_probe_length"].GetDouble();
    EXPECT_GT(ideal, 1.05);
    EXPECT_NEAR(good[kind]["mean_probe_length"].GetDouble(), ideal, 0.04);
    EXPECT_NEAR(good[kind]["comparisons"].GetDouble(),
                good[kind]["ideal_comparisons"].GetDouble(), 0.01);
  }
  EXPECT_EQ(good["growth"][1]["size"].GetInt(), 15);
  EXPECT_EQ(good["growth"][1]["capacity"].GetInt(), 30);
}

TEST(TableStatsTest, DestroyedTablesAreSummedByName) {
  using Odd = CountedSet<"a \"name\"\n">;
  Odd kept;
  for (uint64_t size : {10, 20, 30}) {
    Odd table;
    Fill(table, size);
    kept = std::move(table);
  }
  const rapidjson::Document dump = DumpAsJson();
  EXPECT_EQ(Entry(dump, "a \"name\"\n", false)["tables"].GetInt(), 2);
  EXPECT_EQ(Entry(dump, "a \"name\"\n", false)["size"].GetInt(), 30);
  EXPECT_EQ(Entry(dump, "a \"name\"\n", true)["tables"].GetInt(), 1);
}

TEST(TableStatsTest, ASickTableIsNotSummedWithAHealthyOne) {
  using Unnamed = FlatSet<uint64_t, ChosenHash, std::allocator<uint64_t>,
                          TableMode::kStats>;
  const auto expect_both = [](const std::string& state) {
    const std::string dump = DumpTableStats();
    for (const char* verdict :
         {"every key has the same hash", "probes are close"}) {
      EXPECT_NE(dump.find("ChosenHash\" (1 " + state + "): " + verdict),
                std::string::npos)
          << dump;
    }
    EXPECT_NE(dump.find("table \"unnamed: "), std::string::npos);
    EXPECT_NE(dump.find("To name a table"), std::string::npos);
  };
  {
    Unnamed healthy;
    Unnamed sick(ChosenHash{.hash = [](uint64_t) { return uint64_t{1}; }});
    Fill(healthy, 20'000);
    Fill(sick, 50);
    expect_both("live");
  }
  expect_both("destroyed");
}

TEST(TableStatsTest, ATableOnRequestCountsOnceAsked) {
  FlatSet<uint64_t, ChosenHash, std::allocator<uint64_t>, TableMode::kOnRequest>
      table;
  Fill(table, 20);
  EXPECT_EQ(table.stats().tables, 0u);
  EnableTableStats();
  Fill(table, 100);
  EXPECT_EQ(table.stats().size, 100u);
  EXPECT_EQ(table.stats().insertions.count, 100u - 27);
}

TEST(TableStatsTest, ReportStatsPrintsOnEachGrowth) {
  struct Reporting : DefaultTraits<uint64_t> {
    static bool ReportStats() { return true; }
  };
  FlatSet<uint64_t, Reporting, std::allocator<uint64_t>, TableMode::kStats>
      table;
  ::testing::internal::CaptureStderr();
  Fill(table, 30);
  const std::string printed = ::testing::internal::GetCapturedStderr();
  EXPECT_NE(printed.find("size 15, capacity 30,"), std::string::npos)
      << printed;
  EXPECT_NE(printed.find("size 26, capacity 60,"), std::string::npos);
}

TEST(TableStatsTest, ThreadsMayReadWhileAnotherDumps) {
  CountedSet<> table;
  Fill(table, 1000);
  std::vector<std::thread> readers(3);
  for (std::thread& reader : readers) {
    reader = std::thread([&shared = std::as_const(table)] {
      CountedSet<> own;
      for (uint64_t key = 0; key < 20'000; ++key) {
        ASSERT_EQ(shared.contains(key % 2000), key % 2000 < 1000);
        own.insert(key);
      }
    });
  }
  for (int i = 0; i < 20; ++i)
    EXPECT_GE(Entry(DumpAsJson(), "test", true)["size"].GetInt(), 1000);
  for (std::thread& reader : readers) reader.join();
  EXPECT_GT(table.stats().hits.count, 0u);
}

// In a new process, so that these handlers are older than its first table.
[[noreturn]] void ForkAmongTables() {
  alarm(60);
  static std::mutex hosts_lock;
  static constexpr auto kUseTable = [] {
    CountedSet<"forked"> table;
    Fill(table, 1);
  };
  const auto unlock = [] { kUseTable(), hosts_lock.unlock(); };
  pthread_atfork([] { hosts_lock.lock(); }, unlock, unlock);
  std::thread([] {
    while (true) {
      kUseTable();
      const std::lock_guard lock(hosts_lock);
      kUseTable();
    }
  }).detach();
  for (int turn = 0; turn < 100; ++turn) {
    if (fork() == 0) _exit(0);
    int status = 0;
    if (wait(&status) < 0 || status != 0) _exit(1);
  }
  _exit(0);
}

TEST(TableStatsDeathTest, AForkIsSafeWhateverTheOrderOfItsHandlers) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(ForkAmongTables(), ::testing::ExitedWithCode(0), "");
}

TEST(TableStatsTest, OneDumpShowsHostAndLibrary) {
  CountedSet<"host"> table;
  Fill(table, 5);
  void* guest = dlopen("tests/stats/guest.so", RTLD_NOW | RTLD_LOCAL);
  ASSERT_NE(guest, nullptr) << dlerror();
  reinterpret_cast<void (*)()>(dlsym(guest, "FillGuestTable"))();
  const rapidjson::Document dump = DumpAsJson();
  EXPECT_EQ(Entry(dump, "host", true)["size"].GetInt(), 5);
  EXPECT_EQ(Entry(dump, "guest", true)["size"].GetInt(), 20);
}

TEST(TableStatsTest, TheEnvironmentAsksForOneDumpAtExit) {
  const auto printed = [](const std::string& request) {
    return testing::RunProgram({testing::AbsolutePath("tests/stats/stats_test"),
                                "--gtest_filter=*.OneDumpShowsHostAndLibrary"},
                               {.environment = {"TICKWELL_STATS=" + request,
                                                "XML_OUTPUT_FILE=/dev/null"}})
        .err;
  };
  rapidjson::Document dump;
  ASSERT_FALSE(dump.Parse(printed("json").c_str()).HasParseError());
  EXPECT_EQ(Entry(dump, "host", false)["size"].GetInt(), 5);
  EXPECT_EQ(Entry(dump, "guest", false)["size"].GetInt(), 20);
  EXPECT_TRUE(printed("1").starts_with("table \"guest\" (1 destroyed)"));
  EXPECT_TRUE(printed("growth").starts_with("table \"host\" (1 live)"));
  EXPECT_EQ(printed("0"), "");
}

}  // namespace
}  // namespace tickwell
