// The text and JSON forms of a comparison; see docs/commands/diff.md.

#pragma once

#include <optional>
#include <string>

#include "profiler/analysis/diff.h"

namespace tickwell {

struct DiffOptions {
  // If absent, text lists kDefaultTop functions and JSON all of them.
  std::optional<size_t> top;
  bool has_full_names = false;  // JSON always has.
};

std::string DiffText(const AlignedRuns& runs, const Comparison& comparison,
                     const DiffOptions& options);
std::string DiffJson(const AlignedRuns& runs, const Comparison& comparison,
                     const DiffOptions& options);

// One line that names what grew by more than `percent`; nothing if all is well.
std::optional<std::string> DescribeRegressions(const AlignedRuns& runs,
                                               const Comparison& comparison,
                                               const DiffOptions& options,
                                               double percent);

}  // namespace tickwell
