#include "profiler/report/report.h"

#include <algorithm>
#include <limits>

#include "profiler/analysis/names.h"
#include "profiler/analysis/stacks.h"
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
    shares.push_back({std::string(profile.strings[StringId{state}]), cost});
  }
  return HeaviestFirst(std::move(shares));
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

std::vector<FunctionCost> Sampled(const std::vector<SelfAndTotal>& costs) {
  std::vector<FunctionCost> sampled;
  for (uint32_t id = 0; id < costs.size(); ++id) {
    if (!costs[id].total.empty())
      sampled.push_back({FunctionId{id}, costs[id]});
  }
  return sampled;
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

std::vector<TreeRow> TreeRows(CallTree&& tree, const ReportOptions& options) {
  std::vector<TreeRow> rows;
  std::vector<NodeId> pending = {NodeId::kRoot};
  while (!pending.empty()) {
    const NodeId node = pending.back();
    pending.pop_back();
    TreeRow row = {tree[node]};
    if (row.node.depth == options.depth) {
      row.is_cut = tree.HasChildren(node);
    } else {
      const std::vector<NodeId> children = tree.Children(node);
      const size_t shown =
          std::min(children.size(), options.top.value_or(kAll));
      row.children_left_out = children.size() - shown;
      pending.insert(pending.end(), children.rend() - shown, children.rend());
    }
    if (node != NodeId::kRoot) rows.push_back(row);
  }
  return rows;
}

Calls CallsOf(FunctionCost subject, const StackCosts& stacks, size_t top) {
  Calls calls = {subject, Sampled(stacks.CallersOf(subject.function)),
                 Sampled(stacks.CalleesOf(subject.function))};
  Rank(&SelfAndTotal::total, top, calls.callers);
  Rank(&SelfAndTotal::total, top, calls.callees);
  return calls;
}

std::string WhyEmpty(const Report& report) {
  if (!report.unfiltered.empty()) {
    return fmt::format(
        "No samples are left: the filters and transforms removed all {}.",
        report.unfiltered.samples);
  }
  const Recording& recording = report.profile->recording;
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
              Report& report) {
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
  if (options.lines && report.lines.empty() && !report.total.empty()) {
    report.notes.emplace_back("These functions' samples have no line numbers.");
  }
  if (report.source && !report.source->problem.empty()) {
    report.notes.push_back(report.source->problem);
  }
}

Result<FunctionId> FindSubject(const Profile& profile, std::string_view flag,
                               std::string_view name) {
  Result<FunctionId> function = FindFunction(profile, name);
  if (!function) return Fail("{}: {}", flag, function.error().message);
  return function;
}

}  // namespace

Result<Report> MakeReport(const ReportOptions& options, Profile& profile) {
  Report report = {.profile = &profile,
                   .weight_type = DefaultWeightType(profile),
                   .unfiltered = CostOfThreads(profile, profile.threads)};
  Result<View> view = ApplyView(options.view, profile);
  TW_RETURN_IF_ERROR(view);
  report.view = std::move(*view);

  const StackCosts stacks(profile);
  const std::vector<SelfAndTotal> by_function = stacks.ByFunction();
  const size_t top = options.top.value_or(kAll);
  report.total = stacks.total(StackId::kEmpty);
  report.threads = ThreadShares(profile);
  report.vm_states = VmStateShares(profile);
  report.categories = CategoryShares(profile, stacks);
  report.functions = Sampled(by_function);
  report.function_count = report.functions.size();
  for (const auto& [function, cost] : report.functions) {
    if (IsUnnamedCode(profile, function)) report.unnamed_code += cost.self;
  }
  Rank(&SelfAndTotal::self, top, report.functions);

  if (options.lines) report.lines = LinesOfListed(report, stacks);
  if (options.invert) {
    report.tree = TreeRows(InvertedCallTree(profile), options);
  } else if (options.tree) {
    report.tree = TreeRows(CallNodeTable(profile), options);
  }
  if (options.callers) {
    const auto subject = FindSubject(profile, "--callers", *options.callers);
    TW_RETURN_IF_ERROR(subject);
    report.calls =
        CallsOf({*subject, by_function[Index(*subject)]}, stacks, top);
  }
  if (options.source) {
    const auto subject = FindSubject(profile, "--source", *options.source);
    TW_RETURN_IF_ERROR(subject);
    report.source = AnnotateSource(profile, *subject, stacks.ByLine());
  }
  report.deoptimizations = profile.recording.deoptimizations;
  std::ranges::stable_sort(report.deoptimizations, std::ranges::greater(),
                           &Deoptimization::count);
  AddNotes(options, stacks, report);
  return report;
}

}  // namespace tickwell
