// Puts one or more runs of each side of a comparison on one set of tables.

#pragma once

#include <span>
#include <string>
#include <vector>

#include "profiler/analysis/align.h"

namespace tickwell {

struct NamedProfile {
  std::string name;  // For messages.
  Profile profile;
};

// A side's threads are those of its runs, one run after another. Its recording
// is the merge of theirs.
struct AlignedRuns : AlignedProfiles {
  std::vector<size_t> thread_counts;  // By run; the earlier side's come first.
  size_t before_run_count = 0;

  size_t run_count() const { return thread_counts.size(); }
  size_t after_run_count() const { return run_count() - before_run_count; }
  std::span<Thread> ThreadsOf(size_t run);
};

// Each side needs a run. Fails as AlignProfiles does, or if the runs of one
// side measure different things.
Result<AlignedRuns> AlignRuns(std::vector<NamedProfile> before,
                              std::vector<NamedProfile> after);

}  // namespace tickwell
