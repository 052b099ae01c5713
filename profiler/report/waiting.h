// Where a profile's threads and tasks waited, for what, and who kept them.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "profiler/analysis/costs.h"
#include "profiler/model/waits.h"

namespace tickwell {

struct StateCost {
  const WaitKind* wait = nullptr;  // Null for running.
  Cost cost;
  Cost idle;  // The part of it in idle threads.
};

// A line of the program, and the time that was waited there or that it made
// others wait.
struct WaitSite {
  std::optional<FunctionId> function;  // Absent if the stack is not known.
  uint32_t line = 0;
  const WaitKind* wait = nullptr;  // Null for a lock's holder.
  Cost cost;
  uint32_t thread_count = 0;
};

// Lists come heaviest first. All are empty if the profile marks no waits.
struct Waiting {
  std::vector<StateCost> states;
  std::vector<WaitSite> waits;       // Of the threads that are not idle.
  std::vector<WaitSite> idle_waits;  // Of the others.
  std::vector<WaitSite> holders;
  Cost held;                  // Of all holders.
  std::vector<bool> is_idle;  // By thread.
};

// Follows a profile through the making of a view. Filters must not make a
// thread look idle, and a transform that removes "[lock]" must not make it look
// busy.
class WaitTracker {
 public:
  // Before any filter.
  explicit WaitTracker(Profile& profile);

  // After the filters and before the transforms. Until Finish, samples have one
  // more column than the profile has weight types.
  void NoteStates();

  Waiting Finish();

 private:
  using ThreadKey = std::tuple<uint64_t, uint64_t, std::string>;

  std::vector<bool> ThreadsToSetApart() const;

  Profile& profile_;
  bool has_states_;
  std::vector<ThreadKey> idle_threads_;  // Sorted.
};

}  // namespace tickwell
