// Judges a table's statistics against those of an ideal hash.

#pragma once

#include "tickwell/stats/internal/diagnose.h"
#include "tickwell/stats/table_stats.h"

namespace tickwell {

struct TableVerdict {
  bool healthy;
  // "healthy", "too-few-keys", "constant-hash", "few-hash-bits",
  // "equal-hashes", "deleted-slots" or "clustering".
  const char* cause;
  const char* text;
};

inline TableVerdict Judge(const TableStats& stats) {
  const stats_internal::Cause cause = stats_internal::Diagnose(stats, {});
  const auto [name, text] = stats_internal::kCauseWords[cause];
  return {cause <= stats_internal::kTooFewKeys, name, text};
}

}  // namespace tickwell
