// Writes a profile in the shape that page/data/profile.ts reads.

#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "profiler/analysis/view.h"
#include "profiler/model/profile.h"
#include "profiler/viewer/payload.h"
#include "profiler/viewer/sources.h"
#include "profiler/viewer/used_rows.h"

namespace tickwell {

// What a page holds beside the profile's tables.
struct PageContent {
  std::string title;
  // The words of a command that reads the profile, before a view's flags.
  std::vector<std::string> command;
  ViewOptions view;
  std::string transform_url;          // Stands for `view.transforms`.
  std::vector<Recording> recordings;  // One, or two in a comparison.
  // In a comparison, this many threads come from the first profile.
  size_t threads_before = 0;
  bool normalizes = false;
  // In a comparison, what JoinTypes returned.
  std::vector<std::optional<size_t>> variance_columns;
  std::vector<std::string> warnings;  // About the comparison itself.
  // Functions from this index on were not read from a file.
  size_t file_function_count = 0;
  std::vector<FunctionId> collapsed_functions;  // By resource id.
  std::vector<SourceFile> sources;
  std::vector<bool> idle_threads;  // By thread, in wall time.
  UsedRows used;                   // The others are written empty.
};

Payload ProfilePayload(const Profile& profile, const PageContent& content);

}  // namespace tickwell
