#include <algorithm>

#include "profiler/report/report.h"
#include "profiler/report/text.h"

namespace tickwell {
namespace {

// Deeper nodes give their depth as a number, or the text would be quadratic.
constexpr uint32_t kMaxIndentedDepth = kDefaultDepth;

std::string FormatRate(int64_t period_ns) {
  const double hertz = 1e9 / static_cast<double>(period_ns);
  return hertz < 10 ? fmt::format("{:.2g} Hz", hertz)
                    : fmt::format("{:.0f} Hz", hertz);
}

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

class TextPrinter {
 public:
  TextPrinter(const Report& report, const ReportOptions& options)
      : report_(report), profile_(*report.profile), options_(options) {}

  std::string Print() && {
    PrintRecording();
    PrintTotals();
    PrintCaveats();
    if (report_.total.empty()) return std::move(text_);
    PrintShares("Threads", report_.threads, "");
    PrintShares("VM states", report_.vm_states, "(none)");
    PrintShares("Categories", report_.categories, "other");
    const bool has_tree = options_.tree || options_.invert;
    if (!has_tree && !report_.calls && !report_.source) PrintFunctions();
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

  void Field(std::string_view name, std::string_view value) {
    if (!value.empty()) Line("{:<10}{}", name, Printable(value));
  }

  std::string Weight(const Cost& cost) const {
    return FormatWeight(cost.weight, report_.weight_type.unit);
  }

  std::string Cell(const Cost& cost) const {
    return fmt::format("{:>6.1f}% {:>10}",
                       Percent(cost.weight, report_.total.weight),
                       Weight(cost));
  }

  static std::string Headings(std::string_view first, std::string_view second) {
    return fmt::format("{:>18} {:>18}", first, second);
  }

  size_t Top() const { return options_.top.value_or(kDefaultTop); }

  void PrintRecording() {
    const Recording& recording = profile_.recording;
    Field("Profile:", recording.title);
    Field("Engine:", recording.engine);
    Field("Mode:", recording.mode);
    if (recording.period_ns > 0) {
      std::string rate = FormatRate(recording.period_ns);
      if (recording.requested_period_ns > 0 &&
          FormatRate(recording.requested_period_ns) != rate) {
        rate += fmt::format(" ({} was asked for)",
                            FormatRate(recording.requested_period_ns));
      }
      Field("Rate:", rate);
    }
    if (recording.duration_ns > 0) {
      Field("Duration:", FormatNanoseconds(recording.duration_ns));
    }
  }

  std::string Amount(const Cost& cost) const {
    const auto& [type, unit] = report_.weight_type;
    if (type == "samples") return fmt::format("{} samples", Weight(cost));
    const bool is_plain =
        unit == "nanoseconds" || unit == "bytes" || unit == "count";
    return fmt::format("{}{} ({}) in {} samples", Weight(cost),
                       is_plain ? "" : " " + unit, type, cost.samples);
  }

  void PrintTotals() {
    const int64_t cpu_time_ns = profile_.recording.cpu_time_ns;
    std::string total = Amount(report_.unfiltered);
    if (cpu_time_ns > 0 && report_.weight_type.type == "cpu") {
      total += fmt::format(", {:.1f}% of the {} of CPU time used",
                           Percent(report_.unfiltered.weight, cpu_time_ns),
                           FormatNanoseconds(cpu_time_ns));
    } else if (cpu_time_ns > 0) {
      Field("CPU time:", FormatNanoseconds(cpu_time_ns));
    }
    Field("Total:", total);

    Field("View:", DescribeView(report_.view));
    if (report_.total.samples != report_.unfiltered.samples) {
      Field("Shown:",
            fmt::format(
                "{}, {:.1f}% of the total", Amount(report_.total),
                Percent(report_.total.weight, report_.unfiltered.weight)));
    }
  }

  void PrintCaveats() {
    for (const std::string& loss : DescribeLosses(profile_.recording)) {
      Field("Lost:", loss);
    }
    for (const std::string& warning : profile_.recording.warnings) {
      Field("Warning:", warning);
    }
    for (const std::string& note : report_.notes) Field("Note:", note);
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

  std::span<const FunctionCost> ShownFunctions() const {
    return std::span(report_.functions)
        .first(std::min(report_.functions.size(), Top()));
  }

  void PrintFunctions() {
    Line("\nFunctions\n{}  function", Headings("self", "total"));
    for (const auto& [function, cost] : ShownFunctions()) {
      Line("{} {}  {}", Cell(cost.self), Cell(cost.total),
           FunctionLabel(profile_, function));
    }
    text_ += DescribeLeftOut(report_.function_count - ShownFunctions().size());
  }

  void PrintLines() {
    std::vector<bool> is_shown(profile_.functions.size());
    for (const FunctionCost& row : ShownFunctions()) {
      is_shown[Index(row.function)] = true;
    }
    Line("\nLines\n{} {:>8}  line", Headings("self", "total"), "ticks");
    for (const auto& [function, line, cost, column] : report_.lines) {
      if (!is_shown[Index(function)]) continue;
      const Function& row = profile_.functions[function];
      Line("{} {} {:>8}  {}  {}", Cell(cost.self), Cell(cost.total),
           cost.self.samples, Place(profile_.strings[row.file], line, column),
           Printable(profile_.strings[row.name]));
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
      label += FunctionLabel(profile_, node.function);
      if (row.is_cut) label += " ...";
      if (row.children_left_out > 0) {
        label += fmt::format("  ({} more not shown)", row.children_left_out);
      }
      Line("{} {}  {}", Cell(node.total), Cell(node.self), label);
    }
  }

  void PrintCalls(const Calls& calls) {
    const auto& [function, cost] = calls.subject;
    Line("\n{}\n{}  total\n{}  self", FunctionLabel(profile_, function),
         Cell(cost.total), Cell(cost.self));
    PrintNeighbours("Callers", calls.callers);
    PrintNeighbours("Callees", calls.callees);
  }

  void PrintNeighbours(std::string_view title,
                       std::span<const FunctionCost> rows) {
    Line("\n{}{}", title, rows.empty() ? ": none" : "");
    for (const auto& [function, cost] : rows) {
      Line("{}  {}", Cell(cost.total), FunctionLabel(profile_, function));
    }
  }

  void PrintSource(const AnnotatedSource& source) {
    Line("\nSource of {}\n{} {:>6}", FunctionLabel(profile_, source.function),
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
  std::string text_;
};

}  // namespace

std::string ReportText(const Report& report, const ReportOptions& options) {
  return TextPrinter(report, options).Print();
}

}  // namespace tickwell
