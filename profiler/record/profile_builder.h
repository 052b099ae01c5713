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
#include "profiler/record/call_tree_builder.h"
#include "profiler/record/counters.h"
#include "profiler/record/live_file.h"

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

  ProfileBuilder(CodeRegistry& registry, const VmStateNames& vm_states,
                 Counts& counts, bool keeps_rows);
  ProfileBuilder(const ProfileBuilder&) = delete;
  ProfileBuilder& operator=(const ProfileBuilder&) = delete;

  Lane AddThread(Thread thread);
  void Rename(const Lane& lane, const std::string& name);

  // Each gives a sample without its time. The second has a remark under the
  // lane's last stack, in place of the tick's frames.
  Sample Intern(Lane& lane, const Tick& tick);
  Sample InternRemark(const Lane& lane, Remark remark, const Tick& tick);
  void AddRow(uint32_t thread, const Sample& sample,
              std::span<const double> weights);
  void AddMarker(uint32_t thread, std::string_view name,
                 std::string_view detail, Marker times);

  size_t EstimateBytes() const;
  // Gives up the timeline or, failing that, all new stacks. Returns a warning
  // that says which, or null if there is nothing more to give up.
  const char* Shrink();
  bool is_frozen() const { return over_limit_.has_value(); }

  void WriteTo(std::optional<LiveFile> file) { file_ = std::move(file); }
  void FlushFile(bool complete);
  Status file_status() const;

  Recording& recording() { return profile_.recording; }
  std::vector<WeightType>& weight_types() { return profile_.weight_types; }
  Profile Snapshot() const;
  Profile Finish() &&;

 private:
  Sample Describe(StackId stack, const Tick& tick);
  Sample DescribeIfKnown(const Lane& lane, std::optional<StackId> stack,
                         const Tick& tick);
  StringId NameOfVmState(uint32_t state);
  std::optional<LabelSetId> FindLabels(std::span<const LabelView> labels) const;

  CodeRegistry& registry_;
  const VmStateNames& vm_state_names_;
  Counts& counts_;
  const bool keeps_rows_;
  std::optional<LiveFile> file_;
  Profile profile_;  // Without its samples and markers.
  SampleLog rows_;
  FrameResolver resolver_;
  std::vector<StringId> vm_states_;
  bool is_short_of_memory_ = false;
  std::optional<StackId> over_limit_;
  std::optional<uint32_t> over_limit_thread_;
};

}  // namespace tickwell
