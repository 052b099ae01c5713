// PerfEvents gives each kind of perf event a sample type.
#pragma once

#include <string_view>
#include <vector>

#include "profiler/formats/perf_script_syntax.h"
#include "profiler/model/profile.h"

namespace tickwell {

class PerfEvents {
 public:
  // Column 0 counts the samples of all events.
  explicit PerfEvents(Profile& profile);

  // Counts a sample, and returns the column for its period.
  size_t Add(const PerfHeader& header);

  // Chooses the default type, once every thread has all columns. Where several
  // kinds of core count one event, it adds a type for their sum.
  void Finish();

 private:
  void SumKindsOfCore();

  Profile& profile_;
  std::string_view first_clock_;
  std::vector<size_t> counts_;  // Of samples, by column.
};

}  // namespace tickwell
