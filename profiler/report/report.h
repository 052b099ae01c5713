// The figures of `tickwell report`, and their text and JSON forms.
// docs/commands/report.md describes both.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "profiler/analysis/call_tree.h"
#include "profiler/analysis/costs.h"
#include "profiler/analysis/view.h"
#include "profiler/base/result.h"
#include "profiler/report/source.h"
#include "profiler/report/waiting.h"

namespace tickwell {

inline constexpr uint32_t kDefaultDepth = 200;
inline constexpr double kDefaultMinPercent = 0.5;

struct ReportOptions {
  ViewOptions view;
  // For JSON: nothing is left out or grouped to fit a screen.
  bool is_whole = false;
  // How many functions, callers, callees and children of each node to list. If
  // absent, all, except that text shows kDefaultTop functions and their lines.
  std::optional<size_t> top;
  bool tree = false;
  bool invert = false;  // Implies `tree`.
  uint32_t depth = kDefaultDepth;
  std::optional<double> min_percent;  // Of a node, unless `is_whole`.
  bool has_full_names = false;        // Also keeps unnamed code apart.
  std::vector<std::string> label_keys;
  bool lines = false;
  std::optional<std::string> callers;  // A function's name.
  std::optional<std::string> source;   // A function's name.
};

// A thread, a VM state, a category or a label's value, and what it cost.
struct Share {
  std::string name;
  Cost cost;
  const Thread* thread = nullptr;
  std::string subcategory;
};

struct LabelShares {
  std::string key;
  std::vector<Share> values;
  Cost unlabelled;
};

struct FunctionCost {
  FunctionId function = {};
  SelfAndTotal cost;
};

struct Calls {
  FunctionCost subject;
  std::vector<FunctionCost> callers;
  std::vector<FunctionCost> callees;
};

struct TreeRow {
  CallNode node;
  uint32_t children_left_out = 0;  // By `top`.
  bool is_cut = false;             // It has children beyond `depth`.
  Cost minor_children;             // Those left out by `min_percent`.
};

// Lists come heaviest first.
struct Report {
  const Profile* profile = nullptr;
  View view;
  WeightType weight_type;
  Cost unfiltered;                  // Of every sample in the file.
  std::vector<double> type_totals;  // The same for each weight type.
  Cost total;                       // Of those in the view.
  Cost unnamed_code;                // Of the samples that were running it.
  // What the figures alone do not say, such as why there are none.
  std::vector<std::string> notes;

  Waiting waiting;
  std::vector<LabelShares> labels;
  std::vector<Share> threads;
  std::vector<Share> vm_states;
  std::vector<Share> categories;
  std::vector<FunctionCost> functions;  // By self weight.
  size_t function_count = 0;            // Before `top`.
  std::vector<LineCost> lines;          // Of `functions`, by self weight.
  std::vector<TreeRow> tree;            // Depth first.
  size_t minor_branches = 0;            // Left out of it by `min_percent`.
  std::optional<Calls> calls;
  std::optional<AnnotatedSource> source;
  std::vector<Deoptimization> deoptimizations;  // Of the whole recording.

  bool IsIdle(const Thread& thread) const {
    return waiting.is_idle[&thread - profile->threads.data()];
  }
};

// Applies the view to `profile`, to which the report then refers.
Result<Report> MakeReport(const ReportOptions& options, Profile& profile);

std::string ReportText(const Report& report, const ReportOptions& options);
std::string ReportJson(const Report& report, const ReportOptions& options);

}  // namespace tickwell
