// Also built with the portable groups, and for AArch64.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <unordered_map>

#include "tickwell/hashtable/flat_map.h"

namespace tickwell {
namespace {

// Keeps `mask` of a good hash, to force collisions.
struct MaskedTraits : DefaultTraits<std::string> {
  uint64_t Hash(std::string_view key) const { return HashBytes(key) & mask; }
  uint64_t mask;
};

struct ModelEntry {
  int value;
  int inserted_at;
};
using Model = std::unordered_map<std::string, ModelEntry>;

template <typename Table>
void ExpectSameContents(const Table& table, const Model& model, bool ordered) {
  size_t visited = 0;
  int latest = -1;
  for (const auto& [key, value] : table) {
    ASSERT_TRUE(model.contains(key)) << key;
    ASSERT_EQ(value, model.at(key).value);
    ASSERT_TRUE(!ordered || model.at(key).inserted_at > latest);
    latest = model.at(key).inserted_at;
    ++visited;
  }
  ASSERT_EQ(visited, model.size());
}

template <typename Table>
void ChangeWhole(Table& table, Model& model, std::mt19937_64& random) {
  switch (random() % 8) {
    case 0:
      return table.rehash(random() % 500);
    case 1:
      return table.reserve(random() % 500);
    case 2:
      return table.set_salt(random());
    case 3:
      return table.set_load_factors(0.1f * (random() % 4),
                                    0.2f * (random() % 6));
    case 4:
      table = Table(table);
      return;
    case 5:
      ASSERT_EQ(
          erase_if(table, [](auto& entry) { return entry.second % 3 == 0; }),
          erase_if(model,
                   [](auto& entry) { return entry.second.value % 3 == 0; }));
      return;
    case 6:
      if (random() % 4 != 0) return;
      model.clear();
      return table.clear();
    default:
      const Table copy = table;
      ASSERT_TRUE(copy == table);
  }
}

template <typename Table>
void RunAgainstModel(bool ordered) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    std::mt19937_64 random(seed);
    const uint64_t masks[] = {~uint64_t{0}, ~uint64_t{0}, 0x1f, 0};
    Table table(MaskedTraits{.mask = masks[seed % 4]});
    if (seed % 5 != 0) table.set_salt(seed);
    Model model;
    const size_t keys = std::array{2, 10, 24, 96, 384}[seed % 5];
    for (int step = 0; step < 4000; ++step) {
      const size_t number = random() % keys;
      const std::string key =
          std::string(number % 40, 'k') + std::to_string(number);
      const auto where = [&] {
        return "seed " + std::to_string(seed) + ", step " +
               std::to_string(step);
      };
      const uint64_t choice = random() % 100;
      if (choice < 50) {
        const auto [position, is_new] = table.try_emplace(key, step);
        ASSERT_EQ(is_new, model.insert({key, {step, step}}).second) << where();
        ASSERT_EQ(position->second, model[key].value) << where();
      } else if (choice < 80) {
        ASSERT_EQ(table.erase(key), model.erase(key)) << where();
      } else if (choice < 99) {
        ASSERT_EQ(table.update(key, step), model.contains(key)) << where();
        if (model.contains(key)) model[key].value = step;
      } else {
        ASSERT_NO_FATAL_FAILURE(ChangeWhole(table, model, random)) << where();
        ASSERT_NO_FATAL_FAILURE(ExpectSameContents(table, model, ordered))
            << where();
      }
      ASSERT_EQ(table.size(), model.size()) << where();
      ASSERT_LE(table.size(), table.capacity()) << where();
    }
  }
}

TEST(TableModelTest, FlatMapAgreesWithUnorderedMap) {
  RunAgainstModel<FlatMap<std::string, int, MaskedTraits>>(false);
}

TEST(TableModelTest, OrderedMapAlsoKeepsInsertionOrder) {
  RunAgainstModel<OrderedMap<std::string, int, MaskedTraits>>(true);
}

TEST(TableModelTest, SmallMapAgreesWithUnorderedMap) {
  RunAgainstModel<SmallMap<std::string, int, MaskedTraits>>(false);
}

TEST(TableModelTest, TheMatcherAgreesWithALoop) {
  std::mt19937_64 random(1);
  const uint16_t edges[] = {0, 1, 0xff, 0x7fff, 0x8000, 0x8001, 0xff00, 0xffff};
  for (int round = 0; round < 5000; ++round) {
    uint16_t words[16];
    const uint32_t wanted[] = {edges[random() % 8], edges[random() % 8]};
    uint32_t matches = 0;
    uint32_t top_bits = 0;
    for (int i = 0; i < 16; ++i) {
      words[i] = edges[random() % 8];
      matches |= uint32_t{words[i] == wanted[i % 2]} << i;
      top_bits |= uint32_t{words[i] >= 0x8000} << i;
    }
    ASSERT_EQ(twi_match(words, wanted[1] << 16 | wanted[0]), matches);
    ASSERT_EQ(twi_top_bits(words), top_bits);
  }
}

TEST(TableModelTest, EveryByteAndTheLengthOfAStringCount) {
  std::unordered_map<uint64_t, int> hashes;
  for (size_t size = 0; size < 100; ++size) {
    const std::vector<char> zeros(size);  // Exact, so ASan sees any overrun.
    const std::string_view base(zeros.data(), size);
    ASSERT_EQ(++hashes[HashBytes(base)], 1);
    for (size_t i = 0; i < size; ++i) {
      std::string changed(base);
      ASSERT_TRUE(DefaultTraits<std::string>::IsMatch(base, changed));
      changed[i] = 1;
      ASSERT_FALSE(DefaultTraits<std::string>::IsMatch(base, changed));
      ASSERT_EQ(++hashes[HashBytes(changed)], 1) << size << " " << i;
    }
  }
}

}  // namespace
}  // namespace tickwell
