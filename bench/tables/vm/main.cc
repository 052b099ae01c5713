// Sets Tickwell's table beside the better of Boost's and Abseil's, at each work
// of a VM. docs/performance/tables.md has the method.

#include <fmt/core.h>

#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>
#include <set>

#include "bench/tables/vm/identifiers.h"
#include "bench/tables/vm/works.h"

namespace tickwell::bench::vm {
namespace {

enum { kOurs, kBoost, kAbseil, kInC, kSmall, kContestants };
using Field = std::array<Contestant, kContestants>;

constexpr std::string_view kWorkNames[] = {"hits", "dependent hits", "misses",
                                           "fill", "churn"};
constexpr double kWorkTargets[] = {1.05, 1, 1.25, 1.1, 1.15};

// The contestants take turns in a new order each round. One that has no
// `measure` gets no results.
template <typename Costs, typename Keys>
std::array<std::vector<Costs>, kContestants> TakeTurns(
    const Field& field, Costs (*Contestant::*measure)(const Keys&),
    const Keys& keys, int rounds) {
  static std::mt19937_64 random(1);
  std::array<std::vector<Costs>, kContestants> results;
  std::array<size_t, kContestants> order;
  std::iota(order.begin(), order.end(), 0);
  for (auto& result : results) result.reserve(rounds);
  for (int round = 0; round < rounds; ++round) {
    std::shuffle(order.begin(), order.end(), random);
    for (const size_t who : order) {
      if (field[who].*measure)
        results[who].push_back((field[who].*measure)(keys));
    }
  }
  return results;
}

// The median, which is infinite for a contestant that did not take part.
template <typename Costs, typename Figure>
double Typical(const std::vector<Costs>& rounds, Figure figure) {
  if (rounds.empty()) return INFINITY;
  std::vector<double> values(rounds.size());
  std::ranges::transform(rounds, values.begin(), figure);
  return Median(values).value;
}

// The median of the ratios within each round, which a change in the machine's
// speed disturbs least.
template <typename Costs, typename Figure>
double Ratio(const std::vector<Costs>& over, const std::vector<Costs>& under,
             Figure figure) {
  if (over.empty()) return INFINITY;
  std::vector<double> ratios(over.size());
  std::ranges::transform(over, under, ratios.begin(), std::divides(), figure,
                         figure);
  return Median(ratios).value;
}

double GeometricMean(const std::vector<double>& values) {
  if (values.empty()) return INFINITY;
  double logs = 0;
  for (const double value : values) logs += std::log(value);
  return std::exp(logs / static_cast<double>(values.size()));
}

std::vector<uint64_t> RandomKeys(size_t count) {
  std::vector<uint64_t> keys(count);
  std::generate(keys.begin(), keys.end(), std::mt19937_64(2));
  return keys;
}

void RunInterning(const Field& field) {
  std::string text;
  const std::string folder =
      fmt::format("/usr/include/c++/{}", _GLIBCXX_RELEASE);
  const Identifiers names = ReadIdentifiers(folder, text);
  PrintHeading(fmt::format(
      "Interning the {} identifiers of libstdc++'s headers, {} distinct",
      names.uses.size(), names.distinct));
  if (names.uses.empty())
    return PrintSkipped("interning", "cannot read " + folder);
  const auto compare = [&](auto measure, std::string_view how, Target target) {
    const auto results = TakeTurns(field, measure, names, 15);
    const auto times = [&](size_t who) {
      return Ratio(results[who], results[kOurs], std::identity());
    };
    const size_t peer = times(kBoost) < times(kAbseil) ? kBoost : kAbseil;
    PrintFigure(fmt::format("speed over {}, {}", field[peer].name, how),
                times(peer), "x", target);
  };
  compare(&Contestant::strings, "owned strings", AtLeast(1.4));
  compare(&Contestant::strings_with_our_hash, "the same with one shared hash",
          {});
  compare(&Contestant::views, "views", AtLeast(1.4));
  compare(&Contestant::views_with_our_hash, "the same with one shared hash",
          {});
}

// Each size is 2^(13/24) times the last, so the 24 fall evenly between two
// doublings of any table. The last three lie where ours and Boost's are at
// their fullest, and where those have just doubled and Abseil's has not.
std::vector<size_t> IntegerSizes() {
  std::vector<size_t> sizes(24);
  for (size_t i = 0; i < sizes.size(); ++i) {
    sizes[i] = std::lround(150 * std::exp2(13.0 * static_cast<double>(i) / 24));
  }
  sizes.insert(sizes.end(), {1'670, 13'400, 13'800});
  return sizes;
}

void RunIntegers(const Field& field, bool by_size) {
  const std::vector<size_t> sizes = IntegerSizes();
  const size_t largest = std::ranges::max(sizes);
  PrintHeading(fmt::format("Integer keys, at {} sizes from {} to {}",
                           sizes.size(), sizes[0], largest));
  const std::vector<uint64_t> keys =
      RandomKeys(largest + kMaxChurn + kMinOperations);
  std::mt19937_64 random(3);
  std::vector<double> times[kContestants][kWorks];  // As multiples of ours.
  std::vector<double> bytes[kContestants];
  for (const size_t size : sizes) {
    IntegerKeys work = {size, keys, {}, std::span(keys).last(kMinOperations)};
    for (size_t i = 0; i < kMinOperations; ++i)
      work.present.push_back(keys[random() % size]);
    const auto results =
        TakeTurns(field, &Contestant::integers, work, size < 100'000 ? 9 : 5);
    for (size_t who = 0; who < kContestants; ++who) {
      bytes[who].push_back(
          Typical(results[who], [](const auto& costs) { return costs.bytes; }));
      for (size_t i = 0; i < kWorks; ++i) {
        times[who][i].push_back(
            Ratio(results[who], results[kOurs],
                  [i](const auto& costs) { return costs.ns[i]; }));
      }
    }
    if (!by_size) continue;
    fmt::print("  {:>7}, over Boost/Abseil:", size);
    for (size_t i = 0; i < kWorks; ++i) {
      fmt::print("  {} {:.2f}/{:.2f}", kWorkNames[i], times[kBoost][i].back(),
                 times[kAbseil][i].back());
    }
    fmt::print("\n");
  }
  for (size_t i = 0; i < kWorks; ++i) {
    const auto mean = [&](size_t who) { return GeometricMean(times[who][i]); };
    const size_t peer = mean(kBoost) < mean(kAbseil) ? kBoost : kAbseil;
    PrintFigure(
        fmt::format("{}: speed over {}", kWorkNames[i], field[peer].name),
        mean(peer), "x", AtLeast(kWorkTargets[i]));
    std::pair<double, size_t> weakest = {INFINITY, 0};
    for (size_t at = 0; at < sizes.size(); ++at) {
      const double best = std::min(times[kBoost][i][at], times[kAbseil][i][at]);
      weakest = std::min(weakest, {best, sizes[at]});
    }
    PrintFigure(fmt::format("  at the weakest size, {}, over either peer",
                            weakest.second),
                weakest.first, "x", AtLeast(0.8));
    PrintFigure("  memory over that peer's",
                GeometricMean(bytes[kOurs]) / GeometricMean(bytes[peer]), "x",
                AtMost(1.1));
    PrintFigure("  time in C over time in C++", mean(kInC), "x", AtMost(1.1));
  }
}

void RunTiny(const Field& field) {
  PrintHeading(
      fmt::format("{} tiny tables, each built, searched 6 times and destroyed",
                  kTinyTables));
  PrintFigure("an empty table", static_cast<double>(field[kOurs].object_bytes),
              "bytes", AtMost(24));
  const std::vector<uint64_t> keys = RandomKeys(12 * kTinyTables);
  std::mt19937_64 random(4);
  for (const size_t entries : {1, 3, 6, 12}) {
    TinyKeys work = {entries, keys, {}};
    for (size_t i = 0; i < 6 * kTinyTables; ++i) {
      const size_t key = random() % (entries * kTinyTables);
      work.lookups.push_back({key / entries, keys[key]});
    }
    const auto results = TakeTurns(field, &Contestant::tiny, work, 21);
    const auto times = [&](size_t who) {
      return Ratio(results[who], results[kOurs],
                   [](const TinyCosts& costs) { return costs.ns; });
    };
    const auto bytes = [&](size_t who) {
      return std::round(Typical(
          results[who], [](const TinyCosts& costs) { return costs.bytes; }));
    };
    const size_t peer = times(kBoost) < times(kAbseil) ? kBoost : kAbseil;
    const bool is_one = entries == 1;
    const double least_bytes = std::min(bytes(kBoost), bytes(kAbseil));
    PrintFigure(fmt::format("of {}: speed over {}", entries, field[peer].name),
                times(peer), "x", is_one ? Target() : AtLeast(1.1));
    PrintFigure(
        fmt::format("  memory, beside the smaller peer's {}", least_bytes),
        bytes(kOurs), "bytes", is_one ? Target() : AtMost(least_bytes));
    PrintFigure(fmt::format("  SmallMap's speed, in {} bytes", bytes(kSmall)),
                times(peer) / times(kSmall), "x",
                is_one ? AtLeast(0.9) : Target());
    PrintFigure("  time in C over time in C++", times(kInC), "x", AtMost(1.1));
  }
}

}  // namespace
}  // namespace tickwell::bench::vm

int main(int argc, char** argv) {
  using namespace tickwell::bench::vm;
  std::set<std::string_view> words(argv + 1, argv + argc);
  const bool by_size = words.erase("--by-size") != 0;
  if (words.empty()) words = {"interning", "integers", "tiny"};
  const bool interning = words.erase("interning") != 0;
  const bool integers = words.erase("integers") != 0;
  const bool tiny = words.erase("tiny") != 0;
  if (!words.empty()) {
    std::fputs("usage: vm [--by-size] [interning] [integers] [tiny]\n", stderr);
    return 2;
  }
  // Otherwise one table's frees decide how many pages the next must fault in.
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  const Field field = {Tickwell(), Boost(), Abseil(), TickwellInC(),
                       TickwellSmall()};
  fmt::print("Peers: {}{} and {}\n", field[kBoost].name,
             field[kBoost].tiny ? "" : " (not installed)", field[kAbseil].name);
  if (interning) RunInterning(field);
  if (tiny) RunTiny(field);
  if (integers) RunIntegers(field, by_size);
}
