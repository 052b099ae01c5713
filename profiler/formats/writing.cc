#include "profiler/formats/writing.h"

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <algorithm>
#include <cmath>

#include "profiler/base/files.h"
#include "profiler/model/waits.h"

namespace tickwell {

std::string ValidUtf8(std::string_view text) {
  const auto is_ascii = [](unsigned char byte) { return byte < 0x80; };
  if (std::all_of(text.begin(), text.end(), is_ascii)) return std::string(text);
  std::string valid;
  valid.reserve(text.size());
  while (!text.empty()) {
    rapidjson::MemoryStream stream(text.data(), text.size());
    unsigned code_point = 0;
    const bool is_valid = rapidjson::UTF8<>::Decode(stream, &code_point);
    valid += is_valid ? text.substr(0, stream.Tell()) : "\uFFFD";
    text.remove_prefix(is_valid ? stream.Tell() : 1);
  }
  return valid;
}

WeightType DefaultWeightType(const Profile& profile) {
  if (profile.weight_types.empty()) return {"samples", "count"};
  return profile.weight_types[profile.default_weight];
}

std::span<const double> DefaultWeights(const Profile& profile,
                                       const Thread& thread) {
  if (thread.samples.weights.size() <= profile.default_weight) return {};
  return thread.samples.weights[profile.default_weight];
}

std::optional<size_t> ClockColumn(const Profile& profile) {
  for (size_t column = 0; column < profile.weight_types.size(); ++column) {
    const auto& [type, unit] = profile.weight_types[column];
    if (unit == "nanoseconds" &&
        (type == "cpu" || type == "wall" || type == "time"))
      return column;
  }
  return std::nullopt;
}

uint32_t TicksOfType(const Samples& samples, size_t row, size_t column) {
  const bool is_of_another =
      samples.weights.size() > 1 && samples.weights[column][row] == 0;
  return is_of_another ? 0 : samples.ticks[row];
}

std::vector<size_t> WeighedRows(const Profile& profile, const Thread& thread) {
  const std::span<const double> weights = DefaultWeights(profile, thread);
  std::vector<size_t> rows;
  for (size_t row = 0; row < weights.size(); ++row) {
    if (weights[row] != 0) rows.push_back(row);
  }
  const std::vector<int64_t>& times = thread.samples.times_ns;
  if (!std::is_sorted(times.begin(), times.end())) {
    std::stable_sort(rows.begin(), rows.end(),
                     [&](size_t a, size_t b) { return times[a] < times[b]; });
  }
  return rows;
}

bool IsInterval(const Profile& profile, const Thread& thread, size_t row) {
  return !thread.samples.times_ns.empty() &&
         WaitKindOf(profile, thread.samples.stacks[row]) != nullptr &&
         profile.weight_types[profile.default_weight].unit == "nanoseconds";
}

Status CheckNoNegativeWeights(const Profile& profile, std::string_view format) {
  for (const Thread& thread : profile.threads) {
    for (const double weight : DefaultWeights(profile, thread)) {
      if (weight < 0) return Fail("{} cannot hold a negative weight", format);
    }
  }
  return {};
}

std::vector<uint32_t> StackDepths(const StackTable& stacks) {
  std::vector<uint32_t> depths(stacks.size());
  for (uint32_t row = 1; row < stacks.size(); ++row) {
    depths[row] = depths[Index(stacks.parent(StackId{row}))] + 1;
  }
  return depths;
}

std::vector<std::string> Caveats(const Recording& recording) {
  std::vector<std::string> caveats = recording.warnings;
  for (const Counter& counter : recording.counters) {
    if (!counter.is_loss || counter.value == 0) continue;
    caveats.push_back(fmt::format("{} = {}: {}", counter.name, counter.value,
                                  counter.description));
  }
  return caveats;
}

Status CheckOutputSize(double bytes, std::string_view format) {
  if (bytes <= kMaxInputBytes) return {};
  return Fail(
      "{} spells out every stack, which would take more than the limit of {} "
      "bytes; tw and firefox do not",
      format, kMaxInputBytes);
}

double NearestWhole(double value) {
  if (!(std::abs(value) < 0x1p52)) return value;
  const auto whole = static_cast<double>(static_cast<int64_t>(value));
  return whole + (value - whole >= 0.5) - (value - whole <= -0.5);
}

int64_t Rounder::Round(double value, double at_least) {
  if (value == 0 && at_least <= 0) return 0;
  owed_ += std::clamp(value, -kLargest, kLargest);
  const double rounded = std::clamp(NearestWhole(owed_), at_least, kLargest);
  owed_ -= rounded;
  return static_cast<int64_t>(rounded);
}

}  // namespace tickwell
