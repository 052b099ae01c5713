#include "profiler/viewer/weight_title.h"

#include <fmt/core.h>

#include <string_view>
#include <utility>

namespace tickwell {

std::string WeightTitle(const WeightType& weight) {
  constexpr std::pair<std::string_view, const char*> kTitles[] = {
      {"cpu", "CPU time"},
      {"wall", "Wall time"},
      {"time", "Time"},
      {"tasks", "Time in async tasks"},
      {"lock", "Lock waits, by waiter"},
      {"lock_holder", "Lock waits, by holder"},
      {"alloc_space", "Bytes allocated"},
      {"inuse_space", "Bytes still in use"},
      {"alloc_objects", "Objects allocated"},
      {"inuse_objects", "Objects still in use"},
      {"samples", "Sample count"}};
  for (const auto& [type, title] : kTitles) {
    if (type == weight.type) return title;
  }
  return fmt::format("{} ({})", weight.type, weight.unit);
}

}  // namespace tickwell
