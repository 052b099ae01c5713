// Sets Tickwell's table beside its peers. docs/performance/tables.md has the
// method.

#include <fmt/core.h>

#include <cmath>
#include <cstdio>
#include <limits>
#include <string>

#include "bench/tables/rounds.h"

namespace tickwell::bench {
namespace {

constexpr char kUsage[] =
    "usage: bench [--min-size=N] [--max-size=N] [--by-size] [--main-peers]\n"
    "             [--keys=integer|pointer|string|CodeEntry]...\n";

struct Settings {
  size_t min_size = 0;
  size_t max_size = std::numeric_limits<size_t>::max();
  std::vector<KeyType> keys;
  bool main_peers = false;  // Only Boost and Abseil.
  bool by_size = false;
};

bool ApplyFlag(const std::string& flag, Settings& settings) {
  for (const KeyType type : {kIntegers, kPointers, kStrings, kEntries}) {
    if (flag != fmt::format("--keys={}", kKeyNames[type])) continue;
    settings.keys.push_back(type);
    return true;
  }
  if (flag == "--main-peers") return settings.main_peers = true;
  if (flag == "--by-size") return settings.by_size = true;
  return std::sscanf(flag.c_str(), "--min-size=%zu", &settings.min_size) == 1 ||
         std::sscanf(flag.c_str(), "--max-size=%zu", &settings.max_size) == 1;
}

// Ours, Boost, Abseil, and then the other peers.
using Field = std::vector<Entrant>;
enum { kOurs, kBoost, kAbseil };

const std::vector<KeyType> kOverall = {kIntegers, kPointers, kStrings};
const std::vector<Operation> kAllOperations = {kHit, kMiss, kInsert, kChurn,
                                               kIterate};

// The geometric mean of `figure` over key types and sizes; NaN if none was run.
template <typename Figure>
double Mean(const Entrant& entrant, const std::vector<KeyType>& keys,
            Figure figure) {
  double logs = 0;
  double count = 0;
  for (const KeyType type : keys) {
    for (const Timing& timing : entrant.timings[type]) {
      logs += std::log(figure(timing));
      ++count;
    }
  }
  return std::exp(logs / count);
}

double MeanNs(const Entrant& entrant, const std::vector<KeyType>& keys,
              const std::vector<Operation>& operations = kAllOperations) {
  return Mean(entrant, keys, [&](const Timing& timing) {
    double product = 1;
    for (const Operation operation : operations)
      product *= timing.ns[operation];
    return std::pow(product, 1.0 / operations.size());
  });
}

void PrintRatio(const std::string& what, double ratio, Target target = {}) {
  if (std::isnan(ratio)) return PrintSkipped(what, "not installed, or not run");
  PrintFigure(what, ratio, "x", target);
}

void PrintSpeed(const Field& field, size_t peer, std::string_view of,
                const std::vector<KeyType>& keys, Target target = {}) {
  PrintRatio(fmt::format("speed over {}, {}", field[peer].contestant.name, of),
             MeanNs(field[peer], keys) / MeanNs(field[kOurs], keys), target);
}

// Iteration is where we lead most, so show what is left without it.
void PrintWithoutIteration(const Field& field) {
  const std::vector<Operation> others = {kHit, kMiss, kInsert, kChurn};
  for (const size_t peer : {kBoost, kAbseil}) {
    PrintRatio(fmt::format("speed over {}, leaving out iteration",
                           field[peer].contestant.name),
               MeanNs(field[peer], kOverall, others) /
                   MeanNs(field[kOurs], kOverall, others));
  }
}

// Prints each entrant's time per operation, and our weakest case beside Boost.
void PrintCases(const Field& field, const Settings& settings) {
  double weakest = std::nan("");
  std::string weakest_case;
  for (const KeyType type : settings.keys) {
    fmt::print("  {:<26}", fmt::format("{} keys, ns", kKeyNames[type]));
    for (const std::string_view name : kOperationNames)
      fmt::print("{:>9}", name);
    for (const Entrant& entrant : field) {
      if (entrant.timings[type].empty()) continue;
      fmt::print("\n    {:<24}", entrant.contestant.name);
      for (const Operation operation : kAllOperations) {
        fmt::print("{:>9.2f}", MeanNs(entrant, {type}, {operation}));
      }
    }
    fmt::print("\n");
    for (const Operation operation : kAllOperations) {
      const double speed = MeanNs(field[kBoost], {type}, {operation}) /
                           MeanNs(field[kOurs], {type}, {operation});
      if (speed >= weakest) continue;
      weakest = speed;
      weakest_case =
          fmt::format("{} {}", kKeyNames[type], kOperationNames[operation]);
    }
  }
  PrintRatio("weakest beside Boost: " + weakest_case, weakest, AtLeast(0.8));
}

void PrintBySize(const Field& field, const std::vector<size_t>& sizes) {
  for (int type = 0; type < kKeyTypes; ++type) {
    for (size_t i = 0; i < field[kBoost].timings[type].size(); ++i) {
      fmt::print("  {:<9} {:>8}, ns beside Boost:", kKeyNames[type], sizes[i]);
      for (const Operation operation : kAllOperations) {
        fmt::print(" {:>6.1f}/{:<6.1f}",
                   field[kOurs].timings[type][i].ns[operation],
                   field[kBoost].timings[type][i].ns[operation]);
      }
      fmt::print("\n");
    }
  }
}

void PrintWithDefaults(const Field& field) {
  PrintSpeed(field, kBoost, "overall", kOverall, AtLeast(1.2));
  PrintSpeed(field, kBoost, "strings", {kStrings}, AtLeast(1.6));
  PrintSpeed(field, kBoost, "integers", {kIntegers}, AtLeast(1));
  PrintSpeed(field, kBoost, "CodeEntry", {kEntries});
  PrintSpeed(field, kAbseil, "overall", kOverall, AtLeast(1.3));
  PrintWithoutIteration(field);
  for (size_t peer = kAbseil + 1; peer + 1 < field.size(); ++peer) {
    PrintSpeed(field, peer, "overall", kOverall);
  }
  PrintRatio("time with statistics over time without",
             MeanNs(field.back(), kOverall) / MeanNs(field[kOurs], kOverall),
             AtMost(1.25));
}

void PrintWithCommonHash(const Field& field) {
  PrintSpeed(field, kBoost, "overall", kOverall, AtLeast(0.95));
  PrintWithoutIteration(field);
  for (size_t peer = kAbseil; peer < field.size(); ++peer) {
    PrintSpeed(field, peer, "overall", kOverall);
  }
  const auto bytes = [&field](size_t entrant) {
    return Mean(field[entrant], kOverall,
                [](const Timing& timing) { return timing.bytes_per_entry; });
  };
  PrintRatio("bytes per entry over Abseil's", bytes(kOurs) / bytes(kAbseil),
             AtMost(1.1));
}

void RunTables(const Settings& settings, const std::vector<size_t>& sizes) {
  std::vector<Peer> peers = {TickwellTable(), BoostTable(), AbseilTable()};
  if (!settings.main_peers) {
    peers.insert(peers.end(),
                 {RobinTable(), StandardTable(), DartStyleTable()});
  }
  Field defaults;
  Field common;
  for (const Peer& peer : peers) {
    defaults.push_back({peer.with_defaults});
    common.push_back({peer.with_common_hash});
  }
  defaults.push_back({TickwellTableWithStats()});

  std::vector<Entrant*> installed;
  for (Field* field : {&defaults, &common}) {
    for (Entrant& entrant : *field) {
      if (entrant.contestant.integers != nullptr) installed.push_back(&entrant);
    }
  }
  for (const KeyType type : settings.keys) RunRounds(type, sizes, installed);

  const std::string over = fmt::format("{} sizes from {} to {}", sizes.size(),
                                       sizes.front(), sizes.back());
  PrintHeading("Hash tables, each with its defaults; " + over);
  if (settings.by_size) PrintBySize(defaults, sizes);
  PrintCases(defaults, settings);
  PrintWithDefaults(defaults);
  PrintRatio(fmt::format("batched over single hits, {} integers", sizes.back()),
             MeasureBatchSpeedup(sizes.back()));
  PrintHeading("Hash tables, with one hash and allocator; " + over);
  if (settings.by_size) PrintBySize(common, sizes);
  PrintCases(common, settings);
  PrintWithCommonHash(common);
}

}  // namespace
}  // namespace tickwell::bench

int main(int argc, char** argv) {
  using namespace tickwell::bench;
  Settings settings;
  bool understood = true;
  for (int i = 1; i < argc; ++i) understood &= ApplyFlag(argv[i], settings);
  const std::vector<size_t> sizes =
      SizesBetween(settings.min_size, settings.max_size);
  if (!understood || sizes.empty()) {
    std::fputs(kUsage, stderr);
    return 2;
  }
  if (settings.keys.empty()) {
    settings.keys = {kIntegers, kPointers, kStrings, kEntries};
  }
  RunTables(settings, sizes);
}
