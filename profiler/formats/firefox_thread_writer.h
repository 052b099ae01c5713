// The tables that each thread of a Firefox profile has for itself.

#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "profiler/formats/json_writer.h"
#include "profiler/model/profile.h"

namespace tickwell::firefox {

inline constexpr double kNsPerMs = 1e6;

// Numbers the ids that one table of the file uses, in the order of first use.
template <typename Id>
class Numbering {
 public:
  uint32_t Add(Id id) {
    const auto [slot, is_new] = numbers_.try_emplace(id, ids_.size());
    if (is_new) ids_.push_back(id);
    return slot->second;
  }
  bool Has(Id id) const { return numbers_.contains(id); }
  const std::vector<Id>& ids() const { return ids_; }

 private:
  Map<Id, uint32_t, "Firefox rows"> numbers_;
  std::vector<Id> ids_;
};

// What the threads share. A library is a module, or only a name.
struct SharedTables {
  Numbering<std::pair<StringId, ModuleId>> libraries;
  std::array<Numbering<StringId>, kCategoryCount> subcategories;
  // The viewer takes a sample for an instant, so a wait is written as samples
  // that are at most this far apart.
  double wait_step_ns = 0;
};

inline double IntervalMs(const Recording& recording) {
  return recording.period_ns > 0 ? recording.period_ns / kNsPerMs : 1;
}

// Writes members of the thread's object, and adds to `shared`.
void WriteThreadTables(const Profile& profile, const Thread& thread,
                       SharedTables& shared, JsonWriter& json);

}  // namespace tickwell::firefox
