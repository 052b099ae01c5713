#include <benchmark/benchmark.h>

#include "bench/harness/harness.h"
#include "bench/record/reports.h"
#include "tickwell/tickwell.hpp"

namespace tickwell::bench {
namespace {

constexpr int kShadowTurns = 5'000'000;

[[gnu::noinline]] void EmptyFunction() { asm volatile(""); }

}  // namespace

void ReportShadowStack() {
  PrintHeading("The shadow stack");
  const tw::Vm vm = tw::CreateVm();
  const tw::Stack owner = tw::CreateStack(vm.get());
  tw_stack* stack = owner.get();
  tw_stack_enter(stack);
  const auto push_and_pop = [stack] {
    for (int turn = 0; turn < kShadowTurns; ++turn) {
      tw_push(stack, turn);
      benchmark::ClobberMemory();
      tw_pop(stack);
      benchmark::ClobberMemory();
    }
  };
  const auto call_twice = [] {
    for (int turn = 0; turn < kShadowTurns; ++turn) {
      EmptyFunction();
      EmptyFunction();
    }
  };
  PrintFigure("a push and a pop / two calls of an empty function",
              PairedRatio(
                  31, [&] { return TimeCpu(push_and_pop); },
                  [&] { return TimeCpu(call_twice); }),
              "x", AtMost(1));
}

}  // namespace tickwell::bench
