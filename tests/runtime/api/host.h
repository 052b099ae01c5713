// What tests that play the host share.

#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ctime>

#include "tests/support/findings.h"
#include "tests/support/process.h"
#include "tickwell/tickwell.hpp"

namespace tickwell::testing {

inline double ThreadCpuMs() {
  timespec now = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

// Uses that much CPU time, nearly all of it in user code.
inline void Burn(double ms) {
  const double end = ThreadCpuMs() + ms;
  while (ThreadCpuMs() < end) {
    for (int i = 0; i < 20'000; ++i) asm volatile("");
  }
}

inline Findings Saved(const tw::Profile& profile) {
  const Scratch scratch;
  const std::string path = scratch.Path("profile.tw");
  EXPECT_EQ(tw_profile_save(profile.get(), path.c_str(), nullptr), TW_OK)
      << tw_last_error();
  return Findings::OfFile(path);
}

inline Findings Finish(const tw::Profile& profile) {
  EXPECT_EQ(tw_profile_stop(profile.get()), TW_OK) << tw_last_error();
  return Saved(profile);
}

// Returns the child's wait status, which is 0 if `work` returned true.
template <typename Work>
int InChild(Work work) {
  fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    exit(work() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

// A VM whose frame ids are letters, each named after itself, and a stack of it
// that the calling thread has entered.
struct LetterVm {
  explicit LetterVm(tw_vm_options options = {}, tw_stack_options of_stack = {})
      : vm(tw::CreateVm(options)), stack(tw::CreateStack(vm.get(), of_stack)) {
    for (char name[2] = "a"; name[0] <= 'z'; ++name[0]) {
      const tw_function function = {.size = sizeof(function), .name = name};
      EXPECT_EQ(tw_function_define(vm.get(), name[0], &function), TW_OK);
    }
    EXPECT_EQ(tw_stack_enter(stack.get()), TW_OK);
  }

  void BurnIn(char letter, double ms) const {
    const tw::ScopedFrame frame(stack.get(), letter);
    Burn(ms);
  }

  tw::Vm vm;
  tw::Stack stack;
};

// Runs on each engine, and is skipped on one that the machine forbids.
class EngineTest : public ::testing::TestWithParam<uint32_t> {
 protected:
  void SetUp() override {
    if (Start() == nullptr) GTEST_SKIP() << tw_last_error();
  }
  static tw::Profile Start(tw_profile_options options = {}) {
    options.engine = GetParam();
    return tw::StartProfile(options);
  }
};

#define TW_ON_BOTH_ENGINES(Suite)                                  \
  INSTANTIATE_TEST_SUITE_P(                                        \
      , Suite, ::testing::Values(TW_ENGINE_PERF, TW_ENGINE_TIMER), \
      [](const auto& engine) { return engine.index == 0 ? "perf" : "timer"; })

}  // namespace tickwell::testing
