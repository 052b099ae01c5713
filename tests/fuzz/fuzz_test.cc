// A short run of every target on seeded mutations of its seeds.

#include <gtest/gtest.h>

#include <random>

#include "tests/fuzz/targets.h"

namespace tickwell::fuzz {

void PrintTo(const Target& target, std::ostream* out) { *out << target.name; }

namespace {

constexpr int kMutantsPerTarget = 150;

void Mutate(std::mt19937& random, std::string& bytes) {
  constexpr std::string_view kEdges[] = {
      "-1", "0", "1e308", "4294967296", "null", "\n", "\xff\xff\xff\xff\x7f"};
  const size_t at = random() % (bytes.size() + 1);
  const size_t length = 1 + random() % 8;
  switch (random() % 6) {
    case 0:
      bytes.erase(at, length);
      break;
    case 1:
      bytes.insert(random() % (bytes.size() + 1), bytes.substr(at, 4 * length));
      break;
    case 2:
      bytes.replace(at, 1, kEdges[random() % std::size(kEdges)]);
      break;
    case 3:
      bytes.resize(at);
      break;
    default:
      bytes.replace(at, 1, 1, static_cast<char>(bytes[at] ^ 1 << (length - 1)));
  }
}

class FuzzTest : public ::testing::TestWithParam<Target> {};

TEST_P(FuzzTest, AcceptsItsSeedsAndSurvivesTheirMutants) {
  const Target& target = GetParam();
  const Seeds seeds = target.seeds();
  for (const std::string& seed : seeds) {
    EXPECT_TRUE(target.run(seed)) << seed.substr(0, 200);
  }
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < kMutantsPerTarget; ++round) {
    std::string mutant = seeds[round % seeds.size()];
    for (int edit = 0; edit <= round % 3; ++edit) Mutate(random, mutant);
    accepted += target.run(mutant);
  }
  // Or the mutants would reach only the parser's first check, or none.
  EXPECT_GT(accepted, 0);
  EXPECT_LT(accepted, kMutantsPerTarget);
}

INSTANTIATE_TEST_SUITE_P(Parsers, FuzzTest, ::testing::ValuesIn(AllTargets()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace tickwell::fuzz
