#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidjson/document.h>

#include <numeric>

#include "profiler/model/tw_writer.h"
#include "tests/support/process.h"
#include "tickwell/hashtable/quality.h"

namespace tickwell {
namespace {

using Arguments = std::vector<std::string>;

testing::Outcome RunHash(const std::string& keys, Arguments arguments) {
  arguments.insert(arguments.begin(), {"hash", "-"});
  return testing::RunTickwell(arguments, {.input = keys});
}

rapidjson::Document Ranked(const std::string& keys, Arguments arguments) {
  arguments.push_back("--json");
  const testing::Outcome outcome = RunHash(keys, arguments);
  rapidjson::Document ranking;
  if (ranking.Parse(outcome.out.c_str()).HasParseError()) {
    throw std::runtime_error(outcome.err);
  }
  return ranking;
}

const rapidjson::Value& Of(const rapidjson::Document& ranking,
                           const char* name) {
  for (const auto& hash : ranking["hashes"].GetArray()) {
    if (hash["name"].GetString() == std::string(name)) return hash;
  }
  throw std::runtime_error(std::string("no hash ") + name);
}

template <typename Line>
std::string Lines(int count, Line line) {
  std::string text;
  for (int i = 0; i < count; ++i) text += line(i) + "\n";
  return text;
}

TEST(HashCommandTest, FlagsIdentityOnAlignedPointers) {
  const auto ranking = Ranked(
      Lines(
          5000,
          [](int i) { return fmt::format("{:#x}", 0x7f0000001000 + 64 * i); }),
      {"--keys", "int", "--hash", "identity,XXH3,tickwell"});
  EXPECT_STREQ(ranking["hashes"][2]["name"].GetString(), "identity");
  EXPECT_STREQ(Of(ranking, "identity")["problems"][0].GetString(), "low-bits");
  EXPECT_EQ(Of(ranking, "identity")["collisions"].GetInt(), 0);
  EXPECT_EQ(Of(ranking, "identity")["avalanche"]["mean_bias"].GetDouble(), 1.0);
  EXPECT_TRUE(Of(ranking, "xxh3")["passed"].GetBool());
  EXPECT_TRUE(Of(ranking, "tickwell")["passed"].GetBool());
}

TEST(HashCommandTest, FlagsXorOnlyWhereNameAndResourceCancel) {
  const Arguments arguments = {"--keys", "code-entry", "--hash",
                               "v8-xor,xxh3,tickwell"};
  const std::string ordinary = Lines(5000, [](int i) {
    return fmt::format("f{} (m{}.lua:{})", i, i / 50, i % 50 * 7);
  });
  EXPECT_TRUE(Of(Ranked(ordinary, arguments), "v8-xor")["passed"].GetBool());

  const auto ranking = Ranked(
      ordinary +
          Lines(100,
                [](int i) { return fmt::format("m{0}.lua\tm{0}.lua\t0", i); }),
      arguments);
  EXPECT_STREQ(Of(ranking, "v8-xor")["problems"][0].GetString(), "collisions");
  EXPECT_EQ(Of(ranking, "v8-xor")["collisions"].GetInt(), 99);
  EXPECT_TRUE(Of(ranking, "xxh3")["passed"].GetBool());
  EXPECT_TRUE(Of(ranking, "tickwell")["passed"].GetBool());
}

TEST(HashCommandTest, ReadsTheFunctionsOfAProfile) {
  Profile profile;
  profile.weight_types = {{"cpu", "nanoseconds"}};
  for (int i = 0; i < 40; ++i) {
    const std::string file = fmt::format("m{}.lua", i);
    profile.InternScriptFunction(file, file, 0);
  }
  const auto ranking = Ranked(EncodeTw(profile), {});
  EXPECT_STREQ(ranking["key_type"].GetString(), "code-entry");
  EXPECT_EQ(ranking["keys"].GetInt(), 40);
  EXPECT_STREQ(Of(ranking, "v8-xor")["verdict"].GetString(),
               "every key has the same hash");
}

TEST(HashCommandTest, DuplicatesAreNotCollisionsHoweverTheFileWasSaved) {
  const auto ranking = Ranked(
      "\xef\xbb\xbf"
      "Aa\r\n\r\nBB\rAa\n \nBB",
      {});
  EXPECT_EQ(ranking["keys"].GetInt(), 2);
  EXPECT_EQ(ranking["duplicates"].GetInt(), 2);
  EXPECT_EQ(Of(ranking, "xxh3")["collisions"].GetInt(), 0);
  EXPECT_EQ(Of(ranking, "java")["collisions"].GetInt(), 1);  // Both are 2112.
  EXPECT_EQ(
      Ranked("255\n 0XFF \n+255\n-1\n", {"--keys", "int"})["keys"].GetInt(), 2);
}

TEST(HashCommandTest, JudgesAPlugin) {
  const testing::Outcome outcome =
      RunHash(Lines(3000, [](int i) { return fmt::format("key{:04}", i); }),
              {"--hash", "xxh3", "--plugin",
               "tests/profiler/hashlab/plugin.so:length_only"});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_TRUE(
      outcome.out.ends_with("length_only: every key has the same hash.\n"))
      << outcome.out;
}

TEST(HashCommandTest, FlagsOnlyWhatTheChosenTableUses) {
  const std::string pointers = Lines(
      5000, [](int i) { return std::to_string(0x7f0000001000 + 64 * i); });
  const std::string counts =
      Lines(5000, [](int i) { return std::to_string(i); });
  const auto problems = [](const std::string& keys, const char* table,
                           const char* index) {
    const auto ranking = Ranked(keys, {"--keys", "int", "--hash", "identity",
                                       "--table", table, "--index", index});
    std::string words;
    for (const auto& problem : Of(ranking, "identity")["problems"].GetArray()) {
      words += std::string(problem.GetString()) + " ";
    }
    return words;
  };
  EXPECT_EQ(problems(pointers, "chained", "low"), "low-bits probes ");
  EXPECT_EQ(problems(pointers, "chained", "modulo"), "");
  EXPECT_EQ(problems(counts, "chained", "low"), "");
  EXPECT_EQ(problems(counts, "quadratic", "high"), "high-bits probes ");
  EXPECT_EQ(problems(counts, "group", "low"), "high-bits ");  // Its tags.
}

TEST(HashCommandTest, JudgesANarrowHashAtItsWidth) {
  const std::string keys =
      Lines(20'000, [](int i) { return fmt::format("key{}", i); });
  Arguments arguments = {"--hash", "good_28_bits", "--plugin",
                         "tests/profiler/hashlab/plugin.so:good_28_bits"};
  EXPECT_NE(RunHash(keys, arguments).err.find("add --bits 28"),
            std::string::npos);
  arguments.insert(arguments.end(), {"--bits", "28"});
  EXPECT_TRUE(Ranked(keys, arguments)["hashes"][0]["passed"].GetBool());
  arguments.insert(arguments.end(), {"--table", "Linear", "--index", "high"});
  EXPECT_TRUE(Ranked(keys, arguments)["hashes"][0]["passed"].GetBool());
}

TEST(HashCommandTest, BadInputNamesPlaceAndCause) {
  const struct {
    std::string keys;
    Arguments arguments;
    std::string message;
  } cases[] = {
      {"", {}, "standard input: no keys"},
      {"1\n\n3x\x1b\n",
       {"--keys", "int"},
       ":3: expected a 64-bit whole number such as 42 or 0x2a, found "
       "\"3x\\x1b\""},
      {"18446744073709551616", {"--keys", "int"}, ":1: expected a 64-bit"},
      {"f\ta.lua\tten", {"--keys", "code-entry"}, ":1: expected a line number"},
      {std::string("a\0\n\0", 4), {}, ":1: found a zero byte"},
      {"a", {"--hash", "md5"}, "unknown hash \"md5\""},
      {"a", {"--hash", "v8-xor"}, "needs --keys code-entry"},
      {"a", {"--plugin", "x.so"}, "expected LIB.so:SYMBOL"},
      {"a", {"--plugin", "./absent.so:f"}, "absent.so: cannot open"},
      {"a",
       {"--plugin", "tests/profiler/hashlab/plugin.so:f"},
       "plugin.so: no symbol \"f\""},
  };
  for (const auto& bad : cases) {
    const testing::Outcome outcome = RunHash(bad.keys, bad.arguments);
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_NE(outcome.err.find(bad.message), std::string::npos) << outcome.err;
  }
}

TEST(AnalyzeHashTest, EveryTablePassesARandomHashAndFlagsAConstantOne) {
  for (int seed = 0; seed < 24; ++seed) {
    const TableModel table = {TableModel::Scheme(seed % 4),
                              TableModel::Index(seed % 3)};
    std::vector<int> keys(300 + 40 * seed);
    std::iota(keys.begin(), keys.end(), 0);
    const HashQuality good = AnalyzeHash(
        keys, [seed](int key) { return HashValues(seed, key); }, 0, table);
    EXPECT_TRUE(good.passed()) << seed << ": " << good.Verdict();
    EXPECT_TRUE(AnalyzeHash(
                    keys, [](int) { return 7; }, 0, table)
                    .has_long_probes())
        << seed;
  }
}

TEST(AnalyzeHashTest, AGoodHashMeetsTheTextbookFigures) {
  std::vector<std::string> keys(70'000);
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = "k" + std::to_string(i);
  const HashQuality quality = AnalyzeHash(
      keys, [](const std::string& key) { return HashBytes(key); }, 24);
  EXPECT_TRUE(quality.passed()) << quality.Verdict();
  EXPECT_NEAR(quality.expected_collisions, 146, 1);
  EXPECT_NEAR(quality.collisions, 146, 50);
  EXPECT_LT(quality.avalanche.mean_bias, 1.5 * quality.avalanche.noise);
  // Knuth's, for linear probing at half load.
  EXPECT_NEAR(quality.probes[0].hit, 1.5, 0.05);
  EXPECT_NEAR(quality.probes[0].miss, 2.5, 0.2);
  EXPECT_NEAR(quality.probes[0].ideal_hit, 1.5, 0.05);
}

}  // namespace
}  // namespace tickwell
