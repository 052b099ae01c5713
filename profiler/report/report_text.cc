#include <algorithm>

#include "profiler/analysis/thread_states.h"
#include "profiler/report/function_labels.h"
#include "profiler/report/heading.h"
#include "profiler/report/report.h"
#include "profiler/report/text.h"

namespace tickwell {
namespace {

// Deeper nodes give their depth as a number, or the text would be quadratic.
constexpr uint32_t kMaxIndentedDepth = kDefaultDepth;

constexpr size_t kDefaultWaits = 10;

std::string ShareLabel(const Share& share) {
  std::string label = share.name.empty() ? "(none)" : share.name;
  if (!share.subcategory.empty()) label += ": " + share.subcategory;
  if (share.thread != nullptr && share.thread->tid != 0) {
    label += fmt::format("  [tid {}", share.thread->tid);
    if (!share.thread->process_name.empty()) {
      label += " of " + share.thread->process_name;
    }
    label += "]";
  }
  return Printable(label);
}

std::string Place(std::string_view file, uint32_t line, uint32_t column) {
  const std::string place = fmt::format("{}:{}", Printable(file), line);
  return column == 0 ? place : fmt::format("{}:{}", place, column);
}

std::string ExpandTabs(std::string_view text) {
  std::string expanded;
  for (const char letter : text) {
    if (letter == '\t') {
      expanded.append(4 - expanded.size() % 4, ' ');
    } else {
      expanded += letter;
    }
  }
  return expanded;
}

bool HasFunctionTable(const Report& report, const ReportOptions& options) {
  return !options.tree && !options.invert && !report.calls && !report.source;
}

std::span<const WaitSite> ShownSites(std::span<const WaitSite> sites,
                                     const ReportOptions& options) {
  return sites.first(
      std::min(sites.size(), options.top.value_or(kDefaultWaits)));
}

// Every function that the text names.
std::vector<FunctionId> ShownFunctions(const Report& report,
                                       const ReportOptions& options) {
  std::vector<FunctionId> shown;
  const auto add = [&](const auto& rows) {
    for (const auto& row : rows) shown.push_back(row.function);
  };
  if (HasFunctionTable(report, options)) add(report.functions);
  add(report.lines);
  for (const TreeRow& row : report.tree) shown.push_back(row.node.function);
  if (report.calls) {
    shown.push_back(report.calls->subject.function);
    add(report.calls->callers);
    add(report.calls->callees);
  }
  if (report.source) shown.push_back(report.source->function);
  const Waiting& waiting = report.waiting;
  for (const auto* sites :
       {&waiting.waits, &waiting.idle_waits, &waiting.holders}) {
    for (const WaitSite& site : ShownSites(*sites, options)) {
      if (site.function) shown.push_back(*site.function);
    }
  }
  return shown;
}

std::string_view StateName(const WaitKind* wait) {
  return wait == nullptr ? kRunningState : CategoryName(wait->category);
}

class TextPrinter {
 public:
  TextPrinter(const Report& report, const ReportOptions& options)
      : report_(report),
        profile_(*report.profile),
        options_(options),
        labels_(profile_, options.has_full_names
                              ? std::vector<FunctionId>()
                              : ShownFunctions(report, options)),
        text_(ReportHeading(report)) {}

  std::string Print() && {
    if (report_.total.empty()) return std::move(text_);
    for (const LabelShares& label : report_.labels) PrintLabel(label);
    PrintWaiting(report_.waiting);
    PrintThreads();
    PrintShares("VM states", report_.vm_states, "(none)");
    PrintCategories();
    const bool has_tree = options_.tree || options_.invert;
    if (HasFunctionTable(report_, options_)) PrintFunctions();
    if (!report_.lines.empty()) PrintLines();
    if (has_tree) PrintTree();
    if (report_.calls) PrintCalls(*report_.calls);
    if (report_.source) PrintSource(*report_.source);
    if (!report_.deoptimizations.empty()) PrintDeoptimizations();
    return std::move(text_);
  }

 private:
  template <typename... Args>
  void Line(fmt::format_string<Args...> format, Args&&... args) {
    text_ += fmt::format(format, std::forward<Args>(args)...);
    text_ += '\n';
  }

  std::string Weight(const Cost& cost) const {
    return FormatWeight(cost.weight, report_.weight_type.unit);
  }

  std::string Cell(const Cost& cost, const Cost& whole) const {
    return fmt::format("{:>6.1f}% {:>10}", Percent(cost.weight, whole.weight),
                       Weight(cost));
  }

  std::string Cell(const Cost& cost) const { return Cell(cost, report_.total); }

  static std::string Headings(std::string_view first, std::string_view second) {
    return fmt::format("{:>18} {:>18}", first, second);
  }

  size_t Top() const { return options_.top.value_or(kDefaultTop); }

  void PrintLabel(const LabelShares& label) {
    Line("\nBy label {}", Printable(label.key));
    const std::span values(label.values);
    const size_t shown = std::min(values.size(), Top());
    for (const Share& share : values.first(shown)) {
      Line("{}  {}", Cell(share.cost),
           share.name.empty() ? "\"\"" : Printable(share.name));
    }
    text_ += DescribeLeftOut(values.size() - shown);
    if (!label.unlabelled.empty())
      Line("{}  (no label)", Cell(label.unlabelled));
  }

  void PrintWaiting(const Waiting& waiting) {
    const bool is_lock = report_.weight_type.type == "lock";
    if (waiting.states.size() > (is_lock ? 1 : 0)) {
      Line("\nTime by state");
      for (const auto& [wait, cost, idle] : waiting.states) {
        Line("{}  {}{}", Cell(cost), StateName(wait),
             idle.empty() ? ""
                          : fmt::format("  ({} in threads that never ran)",
                                        Weight(idle)));
      }
    }
    PrintSites(is_lock ? "Waiters" : "Waits", waiting.waits, report_.total);
    PrintSites("Holders, by the time that others waited for them",
               waiting.holders, waiting.held);
    PrintSites(fmt::format("Threads that never ran: {}",
                           std::ranges::count(waiting.is_idle, true)),
               waiting.idle_waits, report_.total);
  }

  std::string SiteLabel(const WaitSite& site) const {
    if (!site.function) return "(stack not known)";
    const std::string_view file =
        profile_.strings[profile_.functions[*site.function].file];
    if (site.line == 0 || file.empty()) return labels_.Label(*site.function);
    return fmt::format("{} at {}", labels_.Name(*site.function),
                       Place(file, site.line, 0));
  }

  void PrintSites(std::string_view title, std::span<const WaitSite> sites,
                  const Cost& whole) {
    if (sites.empty()) return;
    Line("\n{}", title);
    const std::span<const WaitSite> shown = ShownSites(sites, options_);
    size_t width = 0;
    for (const WaitSite& site : shown) {
      if (site.wait) width = std::max(width, StateName(site.wait).size() + 2);
    }
    for (const WaitSite& site : shown) {
      Line("{}  {:<{}}{}{}", Cell(site.cost, whole),
           site.wait ? StateName(site.wait) : "", width, SiteLabel(site),
           site.thread_count > 1
               ? fmt::format("  ({} threads)", site.thread_count)
               : "");
    }
    text_ += DescribeLeftOut(sites.size() - shown.size());
  }

  void PrintThreads() {
    std::vector<Share> threads = report_.threads;
    std::erase_if(threads, [&](const Share& share) {
      return report_.IsIdle(*share.thread);
    });
    PrintShares("Threads", threads, "");
  }

  // Without those that the states have given.
  void PrintCategories() {
    std::vector<Share> categories = report_.categories;
    std::erase_if(categories, [&](const Share& share) {
      return std::ranges::any_of(report_.waiting.states,
                                 [&](const StateCost& state) {
                                   return StateName(state.wait) == share.name;
                                 });
    });
    if (!categories.empty()) PrintShares("Categories", categories, "other");
  }

  // Prints nothing if all there is to show is `unknown`.
  void PrintShares(std::string_view title, std::span<const Share> shares,
                   std::string_view unknown) {
    if (shares.size() == 1 && ShareLabel(shares[0]) == unknown) return;
    Line("\n{}", title);
    const size_t shown = std::min(shares.size(), std::max(Top(), kDefaultTop));
    for (const Share& share : shares.first(shown)) {
      Line("{}  {}", Cell(share.cost), ShareLabel(share));
    }
    text_ += DescribeLeftOut(shares.size() - shown);
  }

  void PrintFunctions() {
    Line("\nFunctions\n{}  function", Headings("self", "total"));
    for (const auto& [function, cost] : report_.functions) {
      Line("{} {}  {}", Cell(cost.self), Cell(cost.total),
           labels_.Label(function));
    }
    text_ += DescribeLeftOut(report_.function_count - report_.functions.size());
  }

  void PrintLines() {
    Line("\nLines\n{} {:>8}  line", Headings("self", "total"), "ticks");
    for (const auto& [function, line, cost, column] : report_.lines) {
      const Function& row = profile_.functions[function];
      Line("{} {} {:>8}  {}  {}", Cell(cost.self), Cell(cost.total),
           cost.self.samples, Place(profile_.strings[row.file], line, column),
           labels_.Name(function));
    }
  }

  void PrintDeoptimizations() {
    Line("\nDeoptimizations\n{:>8}  function: reason", "count");
    const std::span rows(report_.deoptimizations);
    const size_t shown = std::min(rows.size(), Top());
    for (const Deoptimization& row : rows.first(shown)) {
      Line("{:>8}  {}{}: {}", row.count, Printable(row.function),
           row.file.empty()
               ? ""
               : " (" + Place(row.file, row.line, row.column) + ")",
           Printable(row.reason));
    }
    text_ += DescribeLeftOut(rows.size() - shown);
  }

  void PrintTree() {
    Line("\n{}\n{}  function",
         options_.invert ? "Inverted call tree" : "Call tree",
         Headings("total", "self"));
    for (const TreeRow& row : report_.tree) {
      const CallNode& node = row.node;
      std::string label(2 * (std::min(node.depth, kMaxIndentedDepth) - 1), ' ');
      if (node.depth > kMaxIndentedDepth) {
        label += fmt::format("[{}] ", node.depth);
      }
      label += labels_.Label(node.function);
      if (row.is_cut) label += " ...";
      if (row.children_left_out > 0) {
        label += fmt::format("  ({} more not shown)", row.children_left_out);
      }
      const double minor =
          Percent(row.minor_children.weight, report_.total.weight);
      if (!row.minor_children.empty() &&
          minor >= options_.min_percent.value_or(kDefaultMinPercent)) {
        label += fmt::format("  ({:.1f}% in smaller branches)", minor);
      }
      Line("{} {}  {}", Cell(node.total), Cell(node.self), label);
    }
  }

  void PrintCalls(const Calls& calls) {
    const auto& [function, cost] = calls.subject;
    Line("\n{}\n{}  total\n{}  self", labels_.Label(function), Cell(cost.total),
         Cell(cost.self));
    PrintNeighbours("Callers", calls.callers);
    PrintNeighbours("Callees", calls.callees);
  }

  void PrintNeighbours(std::string_view title,
                       std::span<const FunctionCost> rows) {
    Line("\n{}{}", title, rows.empty() ? ": none" : "");
    for (const auto& [function, cost] : rows) {
      Line("{}  {}", Cell(cost.total), labels_.Label(function));
    }
  }

  void PrintSource(const AnnotatedSource& source) {
    Line("\nSource of {}\n{} {:>6}", labels_.Label(source.function),
         Headings("self", "total"), "line");
    for (const SourceLine& line : source.lines) {
      const std::string costs = line.cost.total.empty()
                                    ? Headings("", "")
                                    : fmt::format("{} {}", Cell(line.cost.self),
                                                  Cell(line.cost.total));
      Line("{} {:>6}  {}", costs, line.number,
           Printable(ExpandTabs(line.text.value_or(""))));
    }
  }

  const Report& report_;
  const Profile& profile_;
  const ReportOptions& options_;
  const FunctionLabels labels_;
  std::string text_;
};

}  // namespace

std::string ReportText(const Report& report, const ReportOptions& options) {
  return TextPrinter(report, options).Print();
}

}  // namespace tickwell
