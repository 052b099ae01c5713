#include <dlfcn.h>
#include <fmt/core.h>
#include <malloc.h>
#include <mimalloc.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <stdexcept>

#include "bench/harness/harness.h"
#include "bench/record/reports.h"
#include "bench/record/tick_sets.h"
#include "bench/record/v8_baseline.h"
#include "profiler/record/tree/session.h"

namespace tickwell::bench {
namespace {

constexpr int64_t kWeightNs = 1'000'000;
constexpr int kTreePairs = 11;
constexpr size_t kTicksInBatch = 100;
constexpr size_t kTicksInAMinute = 60'000;

// Of malloc and of our private mimalloc, with spare capacity.
double HeapBytes() {
  const struct mallinfo2 system = mallinfo2();
  size_t bytes = system.uordblks + system.hblkhd;
  if (!UsingMimalloc()) return bytes;
  static void* const library =
      dlopen("libmimalloc.so.2", RTLD_NOW | RTLD_NOLOAD);
#define TW_MIMALLOC(name) \
  reinterpret_cast<decltype(&(name))>(dlsym(library, #name))
  TW_MIMALLOC(mi_collect)(true);
  TW_MIMALLOC(mi_heap_visit_blocks)
  (
      TW_MIMALLOC(mi_heap_get_default)(), false,
      [](const mi_heap_t*, const mi_heap_area_t* area, void*, size_t,
         void* sum) {
        *static_cast<size_t*>(sum) += area->used * area->block_size;
        return true;
      },
      &bytes);
#undef TW_MIMALLOC
  return bytes;
}

struct Replay {
  double seconds = 0;
  double bytes = 0;
  size_t nodes = 0;
};

// Each replay has a process of its own, so none finds a heap that is paged in.
Replay InNewProcess(const std::function<Replay()>& replay) {
  static auto* const result =
      static_cast<Replay*>(mmap(nullptr, sizeof(Replay), PROT_READ | PROT_WRITE,
                                MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  const pid_t child = fork();
  if (child == 0) {
    *result = replay();
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  if (status != 0) throw std::runtime_error("a replay failed");
  return *result;
}

// Code that no tick is in, at one of a few addresses, as a busy compiler's is.
AddCode UnrelatedCode(const TickSet& set, size_t batch) {
  return {.start =
              set.code.back().start + set.code.back().length + batch % 64 * 256,
          .length = 256,
          .function = {.name = "unrelated", .resource = "other.js", .line = 1}};
}

// Both sides read their ticks from a buffer that has just been filled, as a
// collector does. Only `add` and `change_code` are timed.
template <typename Frame>
double Feed(const TickSet& set, bool has_events, auto add, auto change_code) {
  double seconds = 0;
  std::vector<Frame> buffer;
  for (size_t first = 0; first < set.stacks.size(); first += kTicksInBatch) {
    const auto batch =
        std::span(set.stacks)
            .subspan(first, std::min(kTicksInBatch, set.stacks.size() - first));
    buffer.clear();
    for (const auto& stack : batch) {
      for (const uintptr_t address : stack) buffer.push_back(Frame{address});
    }
    const AddCode code = UnrelatedCode(set, first / kTicksInBatch);
    const double start = ThreadCpuSeconds();
    if (has_events) change_code(code);
    const Frame* next = buffer.data();
    for (const auto& stack : batch) {
      add(std::span(next, stack.size()));
      next += stack.size();
    }
    seconds += ThreadCpuSeconds() - start;
  }
  return seconds;
}

template <template <typename> class Children>
Replay ReplayBaseline(const TickSet& set, bool has_events) {
  return InNewProcess([&]() -> Replay {
    BaselineCodeMap code(set.code);
    const double before = HeapBytes();
    BaselineTree<Children> tree;
    const double seconds = Feed<uintptr_t>(
        set, has_events, [&](auto stack) { tree.Add(code, stack, kWeightNs); },
        [&](const AddCode& added) { code.Add(added); });
    return {seconds, HeapBytes() - before, tree.size()};
  });
}

// The recorder's own path, from an empty profile: it also copies names.
Replay ReplayOurs(const TickSet& set, bool has_events) {
  return InNewProcess([&]() -> Replay {
    constexpr VmId kVm{1};
    CodeRegistry registry;
    registry.Apply(kVm, AddVm{});
    for (const AddCode& code : set.code) registry.Apply(kVm, code);
    const double before = HeapBytes();
    const VmStateNames states;
    Session session({.timeline = false}, registry, states);
    const ThreadIdentity thread;
    const double seconds = Feed<RawFrame>(
        set, has_events,
        [&](auto stack) {
          session.AddTick(thread, {{.weight_ns = kWeightNs}, stack});
        },
        [&](const AddCode& added) { registry.Apply(kVm, added); });
    const double bytes = HeapBytes() - before;
    return {seconds, bytes, std::move(session).Finish().stacks.size()};
  });
}

void CompareTrees(const TickSet& set, Target speed, Target memory) {
  if (set.stacks.empty()) return PrintSkipped(set.name, "it is not installed");
  for (const bool has_events : {false, true}) {
    Replay ours;
    Replay standard;
    Replay open;
    const Estimate ratio = PairedRatio(
        kTreePairs,
        [&] {
          standard = ReplayBaseline<StandardChildren>(set, has_events);
          open = ReplayBaseline<OpenChildren>(set, has_events);
          return std::min(standard.seconds, open.seconds);
        },
        [&] { return (ours = ReplayOurs(set, has_events)).seconds; });
    if (ours.nodes != standard.nodes || ours.nodes != open.nodes) {
      throw std::logic_error("the trees differ");
    }
    if (has_events) {
      PrintFigure("  the same with a code event every 100 ticks", ratio, "x",
                  speed);
      PrintFigure(
          "  the smaller baseline's memory / ours, with names and caches",
          std::min(standard.bytes, open.bytes) / ours.bytes, "x", memory);
    } else {
      fmt::print(
          "  {}: {} ticks, {} nodes; baseline {:.0f} ns a tick\n", set.name,
          set.stacks.size(), ours.nodes,
          1e9 * std::min(standard.seconds, open.seconds) / set.stacks.size());
      PrintFigure("  speed / the faster baseline's", ratio, "x", speed);
    }
  }
}

}  // namespace

void ReportCallTrees() {
  PrintHeading("Ticks into call trees, beside V8's design");
  CompareTrees(CompilerTicks(kTicksInAMinute), AtLeast(4.5), AtLeast(4));
  CompareTrees(LinterTicks(kTicksInAMinute), AtLeast(4.5), AtLeast(4));
  CompareTrees(ShortCompilerTicks(), AtLeast(3), AtLeast(4));
  CompareTrees(RandomTicks(), {}, {});

  const TickSet few = WideTicks(100'000);
  const TickSet many = WideTicks(1'000'000);
  PrintFigure("time for a million children / a tenth of them (linear: 10)",
              PairedRatio(
                  3, [&] { return ReplayOurs(many, false).seconds; },
                  [&] { return ReplayOurs(few, false).seconds; }),
              "x", AtMost(20));
}

}  // namespace tickwell::bench
