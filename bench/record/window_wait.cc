// How long a runtime's calls wait while the collector writes a window.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>

#include "bench/harness/harness.h"
#include "bench/record/reports.h"
#include "bench/record/tick_sets.h"
#include "tests/support/process.h"
#include "tickwell/tickwell.hpp"

namespace tickwell::bench {
namespace {

constexpr int kWindowsWritten = 7;

struct WindowTimes {
  double longest_call_ms = 0;
  double writing_ms = 0;
};

// A signal ends the window, so the calls can be timed from then until its file
// is there.
WindowTimes WriteWindow(const TickSet& set, tw_vm* vm) {
  const testing::Scratch scratch;
  const std::string path = scratch.Path("app.pb.gz");
  const tw::Profile profile = tw::StartProfile({.path = path.c_str(),
                                                .toggle_signal = SIGUSR2,
                                                .engine = TW_ENGINE_MANUAL});
  if (profile == nullptr) throw std::runtime_error(tw_last_error());
  const auto toggle = [] {
    usleep(100'000);
    raise(SIGUSR2);
  };
  toggle();
  usleep(100'000);
  for (const auto& stack : set.stacks) {
    std::vector<tw_tick_frame> frames;
    frames.reserve(stack.size());
    for (const uintptr_t address : stack) frames.push_back({address, 0, 1});
    const tw_tick tick = {sizeof(tick), frames.data(), frames.size(),
                          1'000'000};
    tw_tick_add(vm, &tick);
  }
  tw_drain();
  toggle();

  WindowTimes times;
  const uint64_t start_ns = tw_now_ns();
  const auto time = [&](auto call) {
    const uint64_t before_ns = tw_now_ns();
    call();
    times.longest_call_ms =
        std::max(times.longest_call_ms, (tw_now_ns() - before_ns) / 1e6);
  };
  const tw_function function = {.size = sizeof(function), .name = "f"};
  while (scratch.List("app.").empty()) {
    time([&] { tw_function_define(vm, 1, &function); });
    time([&] { tw_function_retire(vm, 1); });
    time([] { tw_thread_set_label("key", "value"); });
    time([] { tw_marker_add("marker", nullptr, 0); });
    time(tw_drain);
    usleep(100);
  }
  times.writing_ms = (tw_now_ns() - start_ns) / 1e6;
  return times;
}

}  // namespace

void ReportWindowWait() {
  PrintHeading(
      "API calls while a minute's window of luacheck is written as pprof");
  const TickSet set = LinterTicks(60'000);
  if (set.stacks.empty())
    return PrintSkipped("all", "luacheck is not installed");
  // With `describe`, retiring a function drains the ticks.
  const tw::Vm vm =
      tw::CreateVm({.describe = [](void*, uint64_t, const void*, size_t,
                                   tw_function*) { return 0; }});
  for (const AddCode& range : set.code) {
    const tw_function function = {.size = sizeof(function),
                                  .name = range.function.name.c_str(),
                                  .resource = range.function.resource.c_str()};
    const tw_code code = {.size = sizeof(code),
                          .start = range.start,
                          .length = range.length,
                          .function = &function,
                          .lines = range.lines.data(),
                          .line_count = range.lines.size()};
    tw_code_add(vm.get(), &code);
  }
  std::vector<double> calls_ms;
  std::vector<double> writing_ms;
  for (int i = 0; i < kWindowsWritten; ++i) {
    const WindowTimes times = WriteWindow(set, vm.get());
    calls_ms.push_back(times.longest_call_ms);
    writing_ms.push_back(times.writing_ms);
  }
  PrintFigure("writing the window", Median(writing_ms), "ms");
  PrintFigure("the longest call meanwhile, median of 7 windows",
              Median(calls_ms), "ms", AtMost(2));
  PrintFigure("  and the worst of them", std::ranges::max(calls_ms), "ms",
              AtMost(2));
}

}  // namespace tickwell::bench
