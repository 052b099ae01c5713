// Profile is what a recording produces and every report, transform and file
// format reads: interned tables, and columns of samples for each thread.
//
// Threads: none; a Profile is a plain value that can be copied and moved.
// Invariant: tables only grow, and a row refers only to rows that exist.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "profiler/model/ids.h"
#include "profiler/model/interned.h"
#include "profiler/model/stack_table.h"

namespace tickwell {

// A script or a library that functions belong to.
struct Resource {
  // A script's path as its runtime gives it; a library's base name.
  StringId name = StringId::kEmpty;
  bool is_library = false;
  bool operator==(const Resource&) const = default;
};

// A binary that was loaded into a process.
struct Module {
  StringId path = StringId::kEmpty;
  StringId build_id = StringId::kEmpty;  // Lower-case hexadecimal.
  // Its frames are called "library+0xADDRESS" until symbols are read.
  bool needs_symbols = false;
  bool operator==(const Module&) const = default;
};

enum class FunctionKind : uint8_t {
  kNative,
  kScript,
  // Native, but relevant to scripts: built-ins, and labels such as "[blocked]".
  kBuiltin,
};

struct Function {
  StringId name = StringId::kEmpty;
  FunctionKind kind = FunctionKind::kNative;
  ResourceId resource = ResourceId::kNone;
  StringId file = StringId::kEmpty;  // Source file; a script's is its resource.
  uint32_t line = 0;    // Where it is defined, from 1; 0 if unknown.
  uint32_t column = 0;  // From 1; 0 if unknown.
  // Tells apart functions that are alike in all else. Nearly always 0.
  uint32_t ordinal = 0;
  bool operator==(const Function&) const = default;
};

// kOther is the default, and the result of merging different categories.
enum class Category : uint8_t {
  kOther,
  kInterpreter,
  kJit,
  kNative,
  kGc,
  kIdle,
  // The kinds of wait; see waits.h. Their numbers are in .tw files.
  kRunnable,
  kBlocked,
  kLock,
  kSleep,
  kIo,
  kChild,
  kGil,
  kCondition,
  kAwait,
};
inline constexpr size_t kCategoryCount = 15;
// Such as "interpreter", "JIT" or "waiting for CPU".
std::string_view CategoryName(Category category);

struct Frame {
  FunctionId function = {};
  uint32_t line = 0;  // The line that was running, from 1; 0 if unknown.
  Category category = Category::kOther;
  uint32_t column : 24 = 0;                 // Likewise; see FrameColumn.
  StringId subcategory = StringId::kEmpty;  // Such as a compiler's tier.
  bool is_inlined = false;  // Into the frame that precedes it in a stack.
  // The interpreter's own native code, which reports fold away unless asked.
  bool is_runtime_internal = false;
  ModuleId module = ModuleId::kNone;
  // Of a byte inside the running or calling instruction: the link-time address
  // if there is a module, else the address in memory. 0 for script frames.
  uint64_t address = 0;
  bool operator==(const Frame&) const = default;
};

// A column beyond 16 million is unknown, so that a Frame stays at 32 bytes.
constexpr uint32_t FrameColumn(uint64_t column) {
  return column < 1 << 24 ? column : 0;
}

struct Label {
  StringId key = StringId::kEmpty;
  StringId value = StringId::kEmpty;
  bool operator==(const Label&) const = default;
};
using LabelSet = std::vector<Label>;  // Sorted by key id.

uint64_t HashRow(const Resource& resource);
uint64_t HashRow(const Module& module);
uint64_t HashRow(const Function& function);
uint64_t HashRow(const Frame& frame);
uint64_t HashRow(const LabelSet& labels);

// In pprof's words: ("cpu", "nanoseconds"), ("wall", "nanoseconds"),
// ("samples", "count"), ("alloc_space", "bytes"). Times are always in
// nanoseconds; their type is "time" if the source does not say which clock.
struct WeightType {
  std::string type;
  std::string unit;
  bool operator==(const WeightType&) const = default;
};

// Times stay within plus and minus this, so that two can be added.
inline constexpr int64_t kMaxTimeNs = (int64_t{1} << 62) - 1;
// Readers refuse a file with more.
inline constexpr size_t kMaxWeightTypes = 64;

struct Sample {
  StackId stack = StackId::kEmpty;
  // Since Recording::start_unix_ns. Absent in all of a thread's rows or in
  // none.
  std::optional<int64_t> time_ns;
  uint32_t ticks = 1;  // How many clock ticks this row stands for.
  StringId vm_state = StringId::kEmpty;
  LabelSetId labels = LabelSetId::kNone;
};

// Columns of equal length, except that `times_ns` is empty without a timeline.
struct Samples {
  std::vector<StackId> stacks;
  std::vector<int64_t> times_ns;
  std::vector<uint32_t> ticks;
  std::vector<StringId> vm_states;
  std::vector<LabelSetId> labels;
  std::vector<std::vector<double>> weights;  // [weight type][row]

  size_t size() const { return stacks.size(); }
  // `row_weights` has one value for each of the profile's weight types. Out of
  // memory, it adds nothing.
  void Append(const Sample& sample, std::span<const double> row_weights);
  void Append(const Sample& sample, double weight) {
    Append(sample, {&weight, 1});
  }
};

struct Marker {
  StringId name = StringId::kEmpty;
  StringId detail = StringId::kEmpty;
  int64_t start_ns = 0;
  std::optional<int64_t> end_ns;  // Absent for an instant.
};

struct Thread {
  std::string name;
  uint64_t tid = 0;
  uint64_t pid = 0;
  std::string process_name;
  Samples samples;
  std::vector<Marker> markers;
};

// Something that was lost, cut or otherwise worth counting.
struct Counter {
  std::string name;  // "ring_full"; ends in "_ns" if the value is a time.
  std::string description;
  uint64_t value = 0;
  bool is_loss = true;  // Reports always show a loss that is not zero.
};

// How often a function's compiled code was thrown away for one reason.
struct Deoptimization {
  std::string function;
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
  std::string reason;
  uint64_t count = 0;

  auto key() const { return std::tie(function, file, line, column, reason); }
};

// How the profile was made. Fields that a source does not give stay empty.
struct Recording {
  std::string title;   // The profile's name, or the command that was run.
  std::string engine;  // "perf", "timer" or "manual".
  std::string
      mode;  // "cpu", "wall", "alloc" or "lock"; or several, with commas.
  std::string directory;  // Relative source paths start here.
  int64_t period_ns = 0;  // The real one, which may exceed the requested one.
  int64_t requested_period_ns = 0;
  int64_t start_unix_ns = 0;
  int64_t start_monotonic_ns = 0;  // The same instant on CLOCK_MONOTONIC.
  int64_t duration_ns = 0;
  int64_t cpu_time_ns = 0;  // Used by the sampled threads, sampled or not.
  std::vector<Counter> counters;
  std::vector<std::string> warnings;
  std::vector<Deoptimization> deoptimizations;
};

struct Profile {
  // Row 0 of strings, resources, modules and label sets is the empty one.
  StringTable strings;
  Interned<Resource, ResourceId, "profile resources"> resources{Resource{}};
  Interned<Module, ModuleId, "profile modules"> modules{Module{}};
  Interned<Function, FunctionId, "profile functions"> functions;
  Interned<Frame, FrameId, "profile frames"> frames;
  Interned<LabelSet, LabelSetId, "profile label sets"> label_sets{LabelSet{}};
  StackTable stacks;

  std::vector<WeightType> weight_types;
  size_t default_weight = 0;  // The column that reports use.
  std::vector<Thread> threads;
  Recording recording;

  // Sets the resource from `file`, which may be empty.
  FunctionId InternScriptFunction(std::string_view name, std::string_view file,
                                  uint32_t line, uint32_t column = 0);
  // `library` may be empty.
  FunctionId InternNativeFunction(std::string_view name,
                                  std::string_view library);
  // `labels` may be in any order.
  LabelSetId InternLabels(LabelSet labels);

  // "name (file:line)" for a script function, else its name. It ends in
  // ":column" if it has a ShownColumn.
  std::string DisplayName(FunctionId function) const;
  // A function's column if another has the same name, file and line, as in
  // minified code; otherwise 0.
  uint32_t ShownColumn(FunctionId function) const;

  mutable std::vector<bool> shares_its_line;  // ShownColumn's own.
};

}  // namespace tickwell
