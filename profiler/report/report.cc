#include "profiler/report/report.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "profiler/analysis/names.h"
#include "profiler/analysis/stacks.h"
#include "profiler/analysis/thread_states.h"
#include "profiler/analysis/unnamed_code.h"
#include "profiler/base/tables.h"
#include "profiler/formats/writing.h"
#include "profiler/model/naming.h"
#include "profiler/report/text.h"

namespace tickwell {
namespace {

constexpr size_t kAll = std::numeric_limits<size_t>::max();

std::vector<Share> HeaviestFirst(std::vector<Share> shares) {
  std::ranges::sort(shares, [](const Share& a, const Share& b) {
    return std::tie(b.cost.weight, a.name, a.subcategory, a.thread) <
           std::tie(a.cost.weight, b.name, b.subcategory, b.thread);
  });
  return shares;
}

std::vector<Share> ThreadShares(const Profile& profile) {
  std::vector<Share> shares;
  for (const Thread& thread : profile.threads) {
    const Cost cost = CostOfThreads(profile, {&thread, 1});
    if (!cost.empty()) shares.push_back({ThreadName(thread), cost, &thread});
  }
  return HeaviestFirst(std::move(shares));
}

std::vector<Share> VmStateShares(const Profile& profile) {
  Map<uint32_t, Cost, "costs of VM states"> costs;
  for (const Thread& thread : profile.threads) {
    const Samples& samples = thread.samples;
    for (size_t row = 0; row < samples.size(); ++row) {
      costs[Index(samples.vm_states[row])] +=
          CostOfSample(profile, samples, row);
    }
  }
  std::vector<Share> shares;
  for (const auto& [state, cost] : costs) {
    if (cost.empty()) continue;
    shares.push_back({std::string(profile.strings[StringId{state}]), cost});
  }
  return HeaviestFirst(std::move(shares));
}

Result<LabelShares> SharesOfLabel(const Profile& profile,
                                  const std::string& name) {
  const Result<StringId> key = FindLabelKey(profile, name);
  if (!key) return Fail("--by-label: {}", key.error().message);
  std::vector<Cost> of_sets(profile.label_sets.size());
  for (const Thread& thread : profile.threads) {
    const Samples& samples = thread.samples;
    for (size_t row = 0; row < samples.size(); ++row) {
      of_sets[Index(samples.labels[row])] +=
          CostOfSample(profile, samples, row);
    }
  }
  LabelShares shares = {name};
  Map<uint32_t, Cost, "costs of label values"> costs;
  for (uint32_t set = 0; set < of_sets.size(); ++set) {
    if (of_sets[set].empty()) continue;
    const LabelSet& labels = profile.label_sets[LabelSetId{set}];
    const auto label = std::ranges::find(labels, *key, &Label::key);
    (label == labels.end() ? shares.unlabelled : costs[Index(label->value)]) +=
        of_sets[set];
  }
  for (const auto& [value, cost] : costs) {
    shares.values.push_back(
        {std::string(profile.strings[StringId{value}]), cost});
  }
  shares.values = HeaviestFirst(std::move(shares.values));
  return shares;
}

std::vector<double> TotalsOfTypes(const Profile& profile) {
  std::vector<double> totals(profile.weight_types.size());
  for (const Thread& thread : profile.threads) {
    for (size_t type = 0; type < thread.samples.weights.size(); ++type) {
      const std::vector<double>& column = thread.samples.weights[type];
      totals[type] += std::accumulate(column.begin(), column.end(), 0.0);
    }
  }
  return totals;
}

std::vector<Share> CategoryShares(const Profile& profile,
                                  const StackCosts& stacks) {
  Map<uint64_t, Cost, "costs of categories"> costs;
  for (uint32_t row = 0; row < profile.stacks.size(); ++row) {
    const StackId stack{row};
    if (stacks.self(stack).empty()) continue;
    const Frame leaf = stack == StackId::kEmpty
                           ? Frame{}
                           : profile.frames[profile.stacks.frame(stack)];
    costs[Index(leaf.subcategory) * kCategoryCount + Index(leaf.category)] +=
        stacks.self(stack);
  }
  std::vector<Share> shares;
  for (const auto& [key, cost] : costs) {
    const auto category = static_cast<Category>(key % kCategoryCount);
    const auto subcategory = static_cast<StringId>(key / kCategoryCount);
    shares.push_back(
        {.name = std::string(CategoryName(category)),
         .cost = cost,
         .subcategory = std::string(profile.strings[subcategory])});
  }
  return HeaviestFirst(std::move(shares));
}

// Keeps the `top` rows of the greatest `weight`, in that order.
template <typename Row>
void Rank(Cost SelfAndTotal::*weight, size_t top, std::vector<Row>& rows) {
  const auto is_heavier = [weight](const Row& a, const Row& b) {
    return std::tie((b.cost.*weight).weight, b.cost.total.weight, a.function) <
           std::tie((a.cost.*weight).weight, a.cost.total.weight, b.function);
  };
  if (top < rows.size()) {
    std::nth_element(rows.begin(), rows.begin() + top, rows.end(), is_heavier);
    rows.resize(top);
  }
  std::stable_sort(rows.begin(), rows.end(), is_heavier);
}

// The `top` sampled functions by `weight`. Of a million, it holds only a few.
std::vector<FunctionCost> RankSampled(Cost SelfAndTotal::*weight, size_t top,
                                      const std::vector<SelfAndTotal>& costs) {
  constexpr size_t kSlack = 1024;
  std::vector<FunctionCost> rows;
  double least = -std::numeric_limits<double>::infinity();
  for (uint32_t id = 0; id < costs.size() && top > 0; ++id) {
    if (costs[id].total.empty() || (costs[id].*weight).weight < least) continue;
    rows.push_back({FunctionId{id}, costs[id]});
    if (rows.size() > kSlack && rows.size() / 2 > top) {
      Rank(weight, top, rows);
      least = (rows.back().cost.*weight).weight;
    }
  }
  Rank(weight, top, rows);
  return rows;
}

std::vector<LineCost> LinesOfListed(const Report& report,
                                    const StackCosts& stacks) {
  std::vector<bool> listed(report.profile->functions.size());
  for (const FunctionCost& row : report.functions) {
    listed[Index(row.function)] = true;
  }
  std::vector<LineCost> lines = stacks.ByColumn();
  std::erase_if(lines, [&](const LineCost& line) {
    return !listed[Index(line.function)];
  });
  Rank(&SelfAndTotal::self, kAll, lines);
  return lines;
}

double MinPercent(const ReportOptions& options) {
  return options.is_whole ? 0
                          : options.min_percent.value_or(kDefaultMinPercent);
}

void AddTree(CallTree&& tree, const ReportOptions& options, Report& report) {
  const double min_weight =
      std::abs(report.total.weight) * MinPercent(options) / 100;
  const auto weighs_nothing = [&](NodeId node) {
    return tree[node].total.empty();
  };
  std::vector<NodeId> pending = {NodeId::kRoot};
  while (!pending.empty()) {
    const NodeId node = pending.back();
    pending.pop_back();
    TreeRow row = {tree[node]};
    if (row.node.depth == options.depth) {
      row.is_cut = tree.HasChildren(node);
    } else {
      std::vector<NodeId> children = tree.Children(node, min_weight);
      std::erase_if(children, weighs_nothing);
      for (uint32_t i = 0; i < tree[node].child_count; ++i) {
        const Cost& cost = tree[NodeId{tree[node].first_child + i}].total;
        if (cost.empty() || std::abs(cost.weight) >= min_weight) continue;
        row.minor_children += cost;
        ++report.minor_branches;
      }
      const size_t shown =
          std::min(children.size(), options.top.value_or(kAll));
      row.children_left_out = children.size() - shown;
      pending.insert(pending.end(), children.rend() - shown, children.rend());
    }
    if (node != NodeId::kRoot) report.tree.push_back(row);
  }
}

Calls CallsOf(FunctionCost subject, const StackCosts& stacks, size_t top) {
  return {subject,
          RankSampled(&SelfAndTotal::total, top,
                      stacks.CallersOf(subject.function)),
          RankSampled(&SelfAndTotal::total, top,
                      stacks.CalleesOf(subject.function))};
}

std::string WhyEmpty(const Report& report) {
  if (!report.unfiltered.empty()) {
    return fmt::format(
        "No samples are left: the filters and transforms removed all {}.",
        report.unfiltered.samples);
  }
  const Recording& recording = report.profile->recording;
  const std::string& type = report.weight_type.type;
  if (!RecordedFilters(recording).empty()) {
    return "The profile has no samples that pass its filters.";
  }
  if (type == "lock" || type == "lock_holder") {
    return "No wait for a lock was recorded.";
  }
  if (type.starts_with("inuse_")) {
    return "No sampled allocation was still in use when the profile ended.";
  }
  if (type.starts_with("alloc_")) return "No allocation was sampled.";
  if (std::ranges::any_of(report.profile->threads, [](const Thread& thread) {
        return thread.samples.size() > 0;
      })) {
    return fmt::format("No sample has any weight of the type \"{}\".", type);
  }
  if (recording.period_ns > 0 && recording.mode == "cpu") {
    return fmt::format(
        "The profile has no samples. One is taken for each {} of CPU time, so "
        "the program may have ended too soon or only waited. Run it for "
        "longer, raise the rate with -F, or record with --mode wall.",
        FormatNanoseconds(recording.period_ns));
  }
  return "The profile has no samples. The program may have ended before the "
         "first one was due, or the profiler may not have been started.";
}

void AddNotes(const ReportOptions& options, const StackCosts& stacks,
              bool marks_waits, Report& report) {
  const auto percent = [&](const Cost& cost) {
    return Percent(cost.weight, report.total.weight);
  };
  if (report.total.empty()) report.notes.push_back(WhyEmpty(report));
  if (!report.unnamed_code.empty()) {
    report.notes.push_back(fmt::format(
        "{:.1f}% of the profile is in addresses outside every module and code "
        "map, shown as 0xADDRESS. The likely cause is JIT code for which the "
        "runtime gave no code map, perf map or jitdump.",
        percent(report.unnamed_code)));
  }
  if (const Cost& bare = stacks.self(StackId::kEmpty); !bare.empty()) {
    report.notes.push_back(
        fmt::format("{:.1f}% of the profile is in samples that have no stack.",
                    percent(bare)));
  }
  if (std::ranges::any_of(report.tree, &TreeRow::is_cut)) {
    report.notes.push_back(
        fmt::format("The tree is cut at depth {}; raise --depth to see more.",
                    options.depth));
  }
  if (report.minor_branches > 0) {
    report.notes.push_back(fmt::format(
        "The tree leaves out {} {} under {}%; --min-percent 0 shows all.",
        report.minor_branches,
        report.minor_branches == 1 ? "branch" : "branches",
        MinPercent(options)));
  }
  if (!options.view.thread_states.empty() && !marks_waits) {
    report.notes.emplace_back(
        "The profile marks no waits, so all its samples count as running. "
        "Waits are recorded with --mode wall.");
  }
  if (options.lines && report.lines.empty() && !report.total.empty()) {
    report.notes.emplace_back("These functions' samples have no line numbers.");
  }
  if (report.source && !report.source->problem.empty()) {
    report.notes.push_back(report.source->problem);
  }
}

// The function that a flag names, if it was given.
Result<std::optional<FunctionId>> FindSubject(
    const Profile& profile, std::string_view flag,
    const std::optional<std::string>& name) {
  if (!name) return std::nullopt;
  const Result<FunctionId> function = FindFunction(profile, *name);
  if (!function) return Fail("{}: {}", flag, function.error().message);
  return *function;
}

void AddFunctions(const std::vector<SelfAndTotal>& by_function,
                  const ReportOptions& options, Report& report) {
  for (uint32_t id = 0; id < by_function.size(); ++id) {
    if (by_function[id].total.empty()) continue;
    ++report.function_count;
    if (IsUnnamedCode(*report.profile, FunctionId{id})) {
      report.unnamed_code += by_function[id].self;
    }
  }
  report.functions = RankSampled(
      &SelfAndTotal::self,
      options.top.value_or(options.is_whole ? kAll : kDefaultTop), by_function);
}

}  // namespace

Result<Report> MakeReport(const ReportOptions& options, Profile& profile) {
  Report report = {.profile = &profile,
                   .weight_type = DefaultWeightType(profile),
                   .unfiltered = CostOfThreads(profile, profile.threads),
                   .type_totals = TotalsOfTypes(profile)};
  const bool marks_waits = MarksWaits(profile);
  WaitTracker waits(profile);
  TW_RETURN_IF_ERROR(SelectSamples(options.view, profile));
  waits.NoteStates();
  Result<View> view = ReshapeStacks(options.view, profile);
  TW_RETURN_IF_ERROR(view);
  report.view = std::move(*view);

  const auto called = FindSubject(profile, "--callers", options.callers);
  TW_RETURN_IF_ERROR(called);
  const auto listed = FindSubject(profile, "--source", options.source);
  TW_RETURN_IF_ERROR(listed);
  if (!options.is_whole && !options.has_full_names) {
    GroupUnnamedCode(*called, profile);
  }
  report.waiting = waits.Finish();
  for (const std::string& key : options.label_keys) {
    Result<LabelShares> shares = SharesOfLabel(profile, key);
    TW_RETURN_IF_ERROR(shares);
    report.labels.push_back(std::move(*shares));
  }

  const StackCosts stacks(profile);
  const std::vector<SelfAndTotal> by_function = stacks.ByFunction();
  report.total = stacks.total(StackId::kEmpty);
  report.threads = ThreadShares(profile);
  report.vm_states = VmStateShares(profile);
  report.categories = CategoryShares(profile, stacks);
  AddFunctions(by_function, options, report);
  if (options.lines) report.lines = LinesOfListed(report, stacks);
  if (options.invert) {
    AddTree(InvertedCallTree(profile), options, report);
  } else if (options.tree) {
    AddTree(CallNodeTable(profile), options, report);
  }
  if (const std::optional<FunctionId> function = *called) {
    report.calls = CallsOf({*function, by_function[Index(*function)]}, stacks,
                           options.top.value_or(kAll));
  }
  if (*listed) {
    report.source = AnnotateSource(profile, **listed, stacks.ByLine());
  }
  report.deoptimizations = profile.recording.deoptimizations;
  std::ranges::stable_sort(report.deoptimizations, std::ranges::greater(),
                           &Deoptimization::count);
  AddNotes(options, stacks, marks_waits, report);
  return report;
}

}  // namespace tickwell
