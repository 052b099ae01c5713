// What the writers of foreign formats share.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"

namespace tickwell {

// Each byte that is not part of a UTF-8 character becomes U+FFFD.
std::string ValidUtf8(std::string_view text);

// The type and the column of the default weight; ("samples", "count") and
// nothing if the profile has no weights yet.
WeightType DefaultWeightType(const Profile& profile);
std::span<const double> DefaultWeights(const Profile& profile,
                                       const Thread& thread);

// The type that the sampling clock drives, such as "cpu" or "wall".
std::optional<size_t> ClockColumn(const Profile& profile);

// A row's ticks, or 0 if the row belongs to other types than `column`'s.
uint32_t TicksOfType(const Samples& samples, size_t row, size_t column);

// The rows that have a default weight, in the order of their times.
std::vector<size_t> WeighedRows(const Profile& profile, const Thread& thread);

// Whether the row is a wait that lasts for its default weight from its time.
bool IsInterval(const Profile& profile, const Thread& thread, size_t row);

// Fails if a default weight is negative, as in one of pprof's differences.
Status CheckNoNegativeWeights(const Profile& profile, std::string_view format);

// The number of frames in each stack.
std::vector<uint32_t> StackDepths(const StackTable& stacks);

// The recording's warnings, and a sentence for each kind of loss.
std::vector<std::string> Caveats(const Recording& recording);

// A format that spells out each stack can be quadratically larger than the
// profile. This refuses, before the work, a file too large to read back.
Status CheckOutputSize(double bytes, std::string_view format);

// As std::round, for which every recorded process would have to load libm.
double NearestWhole(double value);

// Rounds a series so that its sum stays within a half of the true one.
class Rounder {
 public:
  // Carries the error on to later values, even if `at_least` causes it. A zero
  // stays zero.
  int64_t Round(double value, double at_least = -kLargest);

 private:
  static constexpr double kLargest = 0x1p62;

  double owed_ = 0;
};

}  // namespace tickwell
