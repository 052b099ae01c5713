// A function's source text, with the cost of each line.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "profiler/analysis/costs.h"

namespace tickwell {

inline constexpr size_t kMaxSourceBytes = size_t{64} << 20;

struct SourceLine {
  uint32_t number = 0;
  std::optional<std::string> text;
  SelfAndTotal cost;
};

struct AnnotatedSource {
  FunctionId function = {};
  // From its definition to a little past its last sampled line. Where the text
  // is not available, only the sampled lines.
  std::vector<SourceLine> lines;
  std::string problem;  // Why text or costs are missing, if they are.
};

// A relative path is tried in the recording's directory, then the current one.
// `costs` is the result of StackCosts::ByLine.
AnnotatedSource AnnotateSource(const Profile& profile, FunctionId function,
                               std::span<const LineCost> costs);

}  // namespace tickwell
