#include "profiler/analysis/thread_states.h"
#include "profiler/analysis/transform_url.h"
#include "profiler/report/json_parts.h"
#include "profiler/report/report.h"
#include "profiler/report/text.h"

namespace tickwell {
namespace {

class JsonPrinter {
 public:
  JsonPrinter(const Report& report, const ReportOptions& options)
      : report_(report), profile_(*report.profile), options_(options) {}

  std::string Print() && {
    json_.Object([&] {
      WriteRecording();
      WriteView();
      WriteShares();
      WriteWaiting(report_.waiting);
      if (!report_.labels.empty()) WriteLabels();
      json_.Member("function_count", report_.function_count);
      WriteFunctions("functions", report_.functions);
      WriteDeoptimizations();
      if (options_.lines) WriteLines();
      if (options_.tree || options_.invert) WriteTree();
      if (report_.calls) WriteCalls(*report_.calls);
      if (report_.source) WriteSource(*report_.source);
    });
    return std::move(json_).Finish();
  }

 private:
  // An array with an object for each row.
  template <typename Rows, typename WriteMembers>
  void Objects(const char* key, const Rows& rows, WriteMembers write_members) {
    json_.Array(key, [&] {
      for (const auto& row : rows) json_.Object([&] { write_members(row); });
    });
  }

  double PercentOf(const Cost& cost) const {
    return Percent(cost.weight, report_.total.weight);
  }

  void WriteCost(const Cost& cost, const Cost& whole) {
    json_.Member("weight", cost.weight);
    json_.Member("percent", Percent(cost.weight, whole.weight));
    json_.Member("samples", cost.samples);
  }

  void WriteCost(const Cost& cost) { WriteCost(cost, report_.total); }

  void WriteSelfAndTotal(const SelfAndTotal& cost) {
    json_.Member("self", cost.self.weight);
    json_.Member("total", cost.total.weight);
    json_.Member("self_percent", PercentOf(cost.self));
    json_.Member("total_percent", PercentOf(cost.total));
    json_.Member("self_samples", cost.self.samples);
    json_.Member("total_samples", cost.total.samples);
  }

  void WriteRecording() {
    const Recording& recording = profile_.recording;
    json_.Member("title", recording.title);
    json_.Member("engine", recording.engine);
    json_.Member("mode", recording.mode);
    json_.Member("rate_hz",
                 recording.period_ns > 0 ? 1e9 / recording.period_ns : 0.0);
    json_.Member("period_ns", recording.period_ns);
    json_.Member("requested_period_ns", recording.requested_period_ns);
    json_.Member("duration_ns", recording.duration_ns);
    json_.Member("cpu_time_ns", recording.cpu_time_ns);
    std::vector<Counter> counters = recording.counters;
    std::erase_if(counters, IsFilterRecord);
    Objects("counters", counters, [&](const Counter& counter) {
      json_.Member("name", counter.name);
      json_.Member("description", counter.description);
      json_.Member("value", counter.value);
      json_.Member("is_loss", counter.is_loss);
    });
    WriteTexts("warnings", recording.warnings, json_);
  }

  void WriteView() {
    json_.Member("weight_type", report_.weight_type.type);
    json_.Member("unit", report_.weight_type.unit);
    size_t column = 0;
    Objects("sample_types", profile_.weight_types, [&](const WeightType& type) {
      json_.Member("name", type.type);
      json_.Member("unit", type.unit);
      json_.Member("unfiltered_total", report_.type_totals[column++]);
    });
    WriteTexts("filters", RecordedFilters(profile_.recording), json_);
    json_.Member("total", report_.total.weight);
    json_.Member("samples", report_.total.samples);
    json_.Member("unfiltered_total", report_.unfiltered.weight);
    json_.Member("unfiltered_samples", report_.unfiltered.samples);
    json_.Object("unnamed_code", [&] { WriteCost(report_.unnamed_code); });
    WriteTexts("notes", report_.notes, json_);
    json_.Member("implementation",
                 ImplementationName(report_.view.implementation));
    json_.Member("transforms", TransformUrl(report_.view.transforms));
    WriteTexts("breadcrumbs", report_.view.breadcrumbs, json_);
  }

  void WriteShares() {
    Objects("threads", report_.threads, [&](const Share& share) {
      json_.Member("name", share.name);
      json_.Member("tid", share.thread->tid);
      json_.Member("pid", share.thread->pid);
      json_.Member("process", share.thread->process_name);
      json_.Member("is_idle", report_.IsIdle(*share.thread));
      WriteCost(share.cost);
    });
    Objects("vm_states", report_.vm_states, [&](const Share& share) {
      json_.Member("name", share.name);
      WriteCost(share.cost);
    });
    Objects("categories", report_.categories, [&](const Share& share) {
      json_.Member("name", share.name);
      json_.Member("subcategory", share.subcategory);
      WriteCost(share.cost);
    });
  }

  void WriteState(const WaitKind* wait) {
    json_.Member("state", wait ? wait->state : kRunningState);
  }

  void WriteSites(const char* key, std::span<const WaitSite> sites,
                  const Cost& whole) {
    Objects(key, sites, [&](const WaitSite& site) {
      if (site.wait != nullptr) WriteState(site.wait);
      json_.Member("function", [&] {
        if (!site.function) return json_.Value(nullptr);
        json_.Object(
            [&] { WriteFunctionMembers(profile_, *site.function, json_); });
      });
      json_.Member("line", site.line);
      json_.Member("thread_count", site.thread_count);
      WriteCost(site.cost, whole);
    });
  }

  void WriteWaiting(const Waiting& waiting) {
    Objects("thread_states", waiting.states, [&](const StateCost& state) {
      WriteState(state.wait);
      WriteCost(state.cost);
      json_.Member("idle_weight", state.idle.weight);
    });
    WriteSites("waits", waiting.waits, report_.total);
    WriteSites("idle_waits", waiting.idle_waits, report_.total);
    WriteSites("lock_holders", waiting.holders, waiting.held);
  }

  void WriteLabels() {
    Objects("labels", report_.labels, [&](const LabelShares& label) {
      json_.Member("key", label.key);
      Objects("values", label.values, [&](const Share& share) {
        json_.Member("name", share.name);
        WriteCost(share.cost);
      });
      json_.Object("unlabelled", [&] { WriteCost(label.unlabelled); });
    });
  }

  void WriteFunction(const FunctionCost& row) {
    WriteFunctionMembers(profile_, row.function, json_);
    WriteSelfAndTotal(row.cost);
  }

  void WriteFunctions(const char* key, std::span<const FunctionCost> rows) {
    Objects(key, rows, [&](const FunctionCost& row) { WriteFunction(row); });
  }

  void WriteLines() {
    Objects("lines", report_.lines, [&](const LineCost& row) {
      const Function& function = profile_.functions[row.function];
      json_.Member("id", Index(row.function));
      json_.Member("name", profile_.strings[function.name]);
      json_.Member("file", profile_.strings[function.file]);
      json_.Member("line", row.line);
      json_.Member("column", row.column);
      WriteSelfAndTotal(row.cost);
    });
  }

  void WriteDeoptimizations() {
    Objects("deoptimizations", report_.deoptimizations,
            [&](const Deoptimization& row) {
              json_.Member("name", row.function);
              json_.Member("file", row.file);
              json_.Member("line", row.line);
              json_.Member("column", row.column);
              json_.Member("reason", row.reason);
              json_.Member("count", row.count);
            });
  }

  // Flat, because most JSON readers refuse deep nesting.
  void WriteTree() {
    json_.Member("inverted", options_.invert);
    Objects("tree", report_.tree, [&](const TreeRow& row) {
      const CallNode& node = row.node;
      json_.Member("depth", node.depth);
      WriteFunction({node.function, {node.self, node.total}});
      json_.Member("category", CategoryName(node.category));
      json_.Member("subcategory", profile_.strings[node.subcategory]);
      json_.Member("is_cut", row.is_cut || row.children_left_out > 0);
    });
  }

  void WriteCalls(const Calls& calls) {
    json_.Object("function", [&] { WriteFunction(calls.subject); });
    WriteFunctions("callers", calls.callers);
    WriteFunctions("callees", calls.callees);
  }

  void WriteSource(const AnnotatedSource& source) {
    Objects("source", source.lines, [&](const SourceLine& line) {
      json_.Member("line", line.number);
      json_.Member("text", line.text);
      WriteSelfAndTotal(line.cost);
    });
  }

  const Report& report_;
  const Profile& profile_;
  const ReportOptions& options_;
  JsonWriter json_;
};

}  // namespace

std::string ReportJson(const Report& report, const ReportOptions& options) {
  return JsonPrinter(report, options).Print();
}

}  // namespace tickwell
