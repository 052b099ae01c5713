// A filter takes samples out of a profile, but leaves their names and labels in
// its tables. A page must not carry those to its reader.

#pragma once

#include <span>
#include <vector>

#include "profiler/analysis/transform.h"
#include "profiler/model/profile.h"

namespace tickwell {

// By id: whether a sample, a marker or a transform needs the row.
struct UsedRows {
  std::vector<bool> strings;
  std::vector<bool> label_sets;
};

// Unless `is_filtered`, every function counts as used, since a link may name
// it.
UsedRows FindUsedRows(const Profile& profile,
                      std::span<const Transform> transforms, bool is_filtered);

}  // namespace tickwell
