// Runs contestants over key types and sizes, taking turns.

#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <vector>

#include "bench/tables/workload.h"

namespace tickwell::bench {

enum KeyType { kIntegers, kPointers, kStrings, kEntries, kKeyTypes };
inline constexpr std::string_view kKeyNames[] = {"integer", "pointer", "string",
                                                 "CodeEntry"};
inline constexpr std::string_view kOperationNames[] = {"hit", "miss", "insert",
                                                       "churn", "iterate"};

struct Entrant {
  Contestant contestant;
  // For each key type that was run, the best timings at each size.
  std::array<std::vector<Timing>, kKeyTypes> timings;
};

// Of 16 sizes, evenly spaced in logarithm from 100 to 10 million.
std::vector<size_t> SizesBetween(size_t least, size_t most);

void RunRounds(KeyType keys, const std::vector<size_t>& sizes,
               const std::vector<Entrant*>& entrants);

double MeasureBatchSpeedup(size_t size);

}  // namespace tickwell::bench
