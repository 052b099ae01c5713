#include "bench/tables/rounds.h"

#include <cmath>
#include <random>

namespace tickwell::bench {
namespace {

constexpr size_t kQueries = 100'000;

std::vector<uint64_t> MakeIntegers(size_t count) {
  std::vector<uint64_t> keys(count);
  std::generate(keys.begin(), keys.end(), std::mt19937_64(1));
  return keys;
}

// The addresses of objects of 16 to 128 bytes in a heap, in random order.
std::vector<const void*> MakePointers(size_t count) {
  std::mt19937_64 random(2);
  std::vector<const void*> keys(count);
  uintptr_t address = 0x7f12'3400'0000;
  for (const void*& key : keys) {
    key = reinterpret_cast<const void*>(address += 16 * (1 + random() % 8));
  }
  std::shuffle(keys.begin(), keys.end(), random);
  return keys;
}

// Of 8 to 15 letters. The last six spell a number that no other key has.
std::vector<std::string> MakeStrings(size_t count) {
  std::mt19937_64 random(3);
  std::vector<std::string> keys(count);
  for (size_t i = 0; i < count; ++i) {
    uint64_t letters = random();
    for (size_t left = 2 + random() % 8; left > 0; --left, letters /= 26) {
      keys[i] += static_cast<char>('a' + letters % 26);
    }
    letters = i * 200'000'033 % 308'915'776;  // A prime; 26 to the sixth.
    for (int left = 6; left > 0; --left, letters /= 26) {
      keys[i] += static_cast<char>('a' + letters % 26);
    }
  }
  return keys;
}

std::vector<CodeEntry> MakeEntries(size_t count) {
  std::mt19937_64 random(4);
  const std::vector<const void*> names = MakePointers(count);
  std::vector<CodeEntry> keys;
  keys.reserve(count);
  for (const void* name : names) {
    keys.push_back(
        {.name_prefix = "",
         .name = static_cast<const char*>(name),
         .resource_name = static_cast<const char*>(names[random() % 1000]),
         .line = static_cast<uint32_t>(random() % 2000)});
  }
  return keys;
}

template <typename Key>
void RunKeyType(std::vector<Key> (*make)(size_t),
                Timing (*Contestant::*measure)(const Workload<Key>&),
                KeyType type, const std::vector<size_t>& sizes,
                const std::vector<Entrant*>& entrants) {
  const std::vector<Key> keys = make(sizes.back() + kMaxChurn + kQueries);
  std::mt19937_64 random(5);
  for (const size_t size : sizes) {
    Workload<Key> work = {size, keys, {}, std::span(keys).last(kQueries)};
    for (size_t i = 0; i < kQueries; ++i) {
      work.present.push_back(keys[random() % size]);
    }
    const int rounds = size < 50'000 ? 5 : size < 500'000 ? 3 : 1;
    for (int round = 0; round < rounds; ++round) {
      for (Entrant* entrant : entrants) {
        const Timing timing = (entrant->contestant.*measure)(work);
        if (round == 0) entrant->timings[type].push_back(timing);
        Timing& best = entrant->timings[type].back();
        for (int i = 0; i < kOperations; ++i) {
          best.ns[i] = std::min(best.ns[i], timing.ns[i]);
        }
      }
    }
  }
}

}  // namespace

std::vector<size_t> SizesBetween(size_t least, size_t most) {
  std::vector<size_t> sizes;
  for (int i = 0; i < 16; ++i) {
    const auto size =
        static_cast<size_t>(std::lround(std::pow(10, 2 + i / 3.0)));
    if (size >= least && size <= most) sizes.push_back(size);
  }
  return sizes;
}

void RunRounds(KeyType keys, const std::vector<size_t>& sizes,
               const std::vector<Entrant*>& entrants) {
  if (keys == kIntegers) {
    RunKeyType(MakeIntegers, &Contestant::integers, keys, sizes, entrants);
  } else if (keys == kPointers) {
    RunKeyType(MakePointers, &Contestant::pointers, keys, sizes, entrants);
  } else if (keys == kStrings) {
    RunKeyType(MakeStrings, &Contestant::strings, keys, sizes, entrants);
  } else {
    RunKeyType(MakeEntries, &Contestant::entries, keys, sizes, entrants);
  }
}

double MeasureBatchSpeedup(size_t size) {
  const std::vector<uint64_t> keys = MakeIntegers(size);
  return BatchSpeedup({size, keys, {}, {}});
}

}  // namespace tickwell::bench
