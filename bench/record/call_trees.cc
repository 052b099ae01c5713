#include <dlfcn.h>
#include <malloc.h>
#include <mimalloc.h>

#include <stdexcept>

#include "bench/harness/harness.h"
#include "bench/record/reports.h"
#include "bench/record/v8_baseline.h"
#include "profiler/record/tree/session.h"

namespace tickwell::bench {
namespace {

constexpr int64_t kWeightNs = 1'000'000;
constexpr int kTreePairs = 9;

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

template <template <typename> class Children>
Replay ReplayBaseline(const TickSet& set, const BaselineCodeMap& code) {
  const double before = HeapBytes();
  BaselineTree<Children> tree;
  const double seconds = TimeCpu([&] {
    for (const auto& stack : set.stacks) tree.Add(code, stack, kWeightNs);
  });
  return {seconds, HeapBytes() - before, tree.size()};
}

// The recorder's own path, from an empty profile: it also copies names.
class OurReplayer {
 public:
  explicit OurReplayer(const TickSet& set) : set_(set) {
    const VmId vm{1};
    registry_.Apply(vm, AddVm{});
    for (const AddCode& code : set.code) registry_.Apply(vm, code);
    for (const auto& stack : set.stacks) {
      for (const uintptr_t address : stack) frames_.push_back({address});
    }
  }

  Replay Run() {
    const double before = HeapBytes();
    Session session({.timeline = false}, registry_, states_);
    const ThreadIdentity thread;
    const double seconds = TimeCpu([&] {
      const RawFrame* next = frames_.data();
      for (const auto& stack : set_.stacks) {
        session.AddTick(thread,
                        {{.weight_ns = kWeightNs}, {next, stack.size()}});
        next += stack.size();
      }
    });
    const double bytes = HeapBytes() - before;
    last_ = std::move(session).Finish();
    return {seconds, bytes, last_.stacks.size()};
  }

  // The last tree's nodes and weights alone, grown again row by row. The
  // baseline's names are in its code map, and are not counted either.
  double TreeBytes() const {
    const double before = HeapBytes();
    StackTable stacks;
    SampleLog log;
    for (uint32_t row = 1; row < last_.stacks.size(); ++row) {
      stacks.Intern(last_.stacks.parent(StackId{row}),
                    last_.stacks.frame(StackId{row}));
    }
    for (const StackId stack : last_.threads[0].samples.stacks) {
      log.Add(0, {.stack = stack}, std::array{double{kWeightNs}});
    }
    return HeapBytes() - before;
  }

 private:
  const TickSet& set_;
  CodeRegistry registry_;
  VmStateNames states_;
  std::vector<RawFrame> frames_;
  Profile last_;
};

void CompareTrees(const TickSet& set) {
  if (set.stacks.empty()) return PrintSkipped(set.name, "it is not installed");
  const BaselineCodeMap code(set.code);
  OurReplayer replayer(set);
  Replay ours;
  Replay standard;
  Replay open;
  const Estimate speed = PairedRatio(
      kTreePairs,
      [&] {
        standard = ReplayBaseline<StandardChildren>(set, code);
        open = ReplayBaseline<OpenChildren>(set, code);
        return std::min(standard.seconds, open.seconds);
      },
      [&] { return (ours = replayer.Run()).seconds; });
  if (ours.nodes != standard.nodes || ours.nodes != open.nodes) {
    throw std::logic_error("the trees differ");
  }
  const double their_bytes = std::min(standard.bytes, open.bytes);
  fmt::print(
      "  {}: {} ticks, {} nodes; baseline {:.0f} ns a tick, {:.0f} bytes a "
      "node\n",
      set.name, set.stacks.size(), ours.nodes,
      1e9 * std::min(standard.seconds, open.seconds) / set.stacks.size(),
      their_bytes / ours.nodes);
  PrintFigure("  speed / the faster baseline's", speed, "x", AtLeast(5));
  PrintFigure("  the smaller baseline's memory per node / ours",
              their_bytes / replayer.TreeBytes(), "x", AtLeast(6));
  PrintFigure("  the same, counting our copies of names and our caches",
              their_bytes / ours.bytes, "x");
}

}  // namespace

void ReportCallTrees() {
  PrintHeading("Ticks into call trees, beside V8's design");
  CompareTrees(
      RecordedTicks("g++", {"g++", "-std=c++20", "-O2", "-S", "-o", "/dev/null",
                            "bench/record/programs/compile_me.cc"}));
  CompareTrees(RecordedTicks(
      "luacheck",
      {"lua5.4", "bench/record/programs/run.lua", "luacheck", "150"}));
  CompareTrees(RandomTicks());

  const TickSet few = WideTicks(100'000);
  const TickSet many = WideTicks(1'000'000);
  OurReplayer few_replayer(few);
  OurReplayer many_replayer(many);
  PrintFigure("time for a million children / a tenth of them (linear: 10)",
              PairedRatio(
                  3, [&] { return many_replayer.Run().seconds; },
                  [&] { return few_replayer.Run().seconds; }),
              "x", AtMost(20));
}

}  // namespace tickwell::bench
