// ProfileBuilder owns a growing profile's tables and rows, and keeps them from
// growing once it is told that memory is short.
//
// Threads: one at a time.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "profiler/model/profile.h"
#include "profiler/model/tw_writer.h"
#include "profiler/record/stream/counters.h"
#include "profiler/record/tree/call_tree_builder.h"
#include "profiler/record/tree/sample_log.h"

namespace tickwell {

// Names by number, which only grow.
using VmStateNames = std::vector<std::string>;

class ProfileBuilder {
 public:
  // Where one thread's samples go.
  struct Lane {
    uint32_t thread = 0;  // In Profile::threads.
    CallTreeBuilder path;
    StackId last_stack = StackId::kEmpty;
  };

  struct Options {
    bool keeps_rows = true;     // For Snapshot and Finish.
    bool logs_updates = false;  // For TakeUpdate.
    // The text of markers that have gone into updates can never be freed.
    size_t max_logged_marker_bytes = SIZE_MAX;
  };

  ProfileBuilder(CodeRegistry& registry, const VmStateNames& vm_states,
                 Counts& counts, Options options);
  ProfileBuilder(const ProfileBuilder&) = delete;
  ProfileBuilder& operator=(const ProfileBuilder&) = delete;

  Lane AddThread(Thread thread);
  void Rename(const Lane& lane, const std::string& name);

  // Each gives a sample without its time, which ends in the tick's wait if it
  // has one. The second has the lane's last stack in place of the tick's
  // frames.
  Sample Intern(Lane& lane, const Tick& tick);
  Sample InternAtLastStack(const Lane& lane, const Tick& tick);

  void AddRow(uint32_t thread, const Sample& sample,
              std::span<const double> weights);
  void AddMarker(uint32_t thread, std::string_view name,
                 std::string_view detail, Marker times);

  size_t EstimateBytes() const;
  // Gives up the timeline or, failing that, all new stacks. Returns a warning
  // that says which, or null if there is nothing more to give up.
  const char* Shrink();
  bool is_frozen() const { return over_limit_.has_value(); }
  bool is_shared(uint32_t thread) const { return thread == over_limit_thread_; }

  // If it throws, later updates are of no use.
  ProfileUpdate TakeUpdate();

  Recording& recording() { return profile_.recording; }
  std::vector<WeightType>& weight_types() { return profile_.weight_types; }
  Profile Snapshot() const;
  Profile Finish() &&;

 private:
  Profile WithRows(Profile profile, SampleLog::ByThread&& rows_by_thread) const;
  Sample EndStack(const Lane& lane, std::optional<StackId> stack,
                  const Tick& tick);
  Sample Describe(StackId stack, const Tick& tick);
  Sample DescribeIfKnown(const Lane& lane, std::optional<StackId> stack,
                         const Tick& tick);
  StringId NameOfVmState(uint32_t state);
  std::optional<LabelSetId> FindLabels(std::span<const LabelView> labels) const;

  CodeRegistry& registry_;
  const VmStateNames& vm_state_names_;
  Counts& counts_;
  const Options options_;
  Profile profile_;  // Without its samples and markers.
  SampleLog rows_;
  StringTable marker_texts_;  // Of `rows_`, so that they can go with them.

  TwWriter writer_;
  SampleLog unwritten_;
  std::vector<uint32_t> newly_named_threads_;
  size_t logged_marker_bytes_ = 0;

  FrameResolver resolver_;
  std::vector<StringId> vm_states_;
  bool is_short_of_memory_ = false;
  std::optional<StackId> over_limit_;
  std::optional<uint32_t> over_limit_thread_;
};

}  // namespace tickwell
