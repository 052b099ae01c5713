#include "profiler/unwind/walk.h"

#include <gtest/gtest.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cinttypes>
#include <cstring>
#include <memory>
#include <random>
#include <thread>

#include "tests/profiler/unwind/capture.h"
#include "tests/profiler/unwind/subjects.h"

namespace tickwell::unwind {
namespace {

const void* const kRecurse = reinterpret_cast<void*>(Recurse);

TEST(WalkTest, GivesTheExactDepthAndRisingStackPointers) {
  for (const int depth : {200, 1, 2000, 200}) {
    Recurse(depth, CaptureHere);
    const Stack stack = LastStack();
    EXPECT_EQ(stack.end, WalkEnd::kRoot);
    EXPECT_EQ(stack.CountIn(kRecurse), depth);
    EXPECT_TRUE(std::ranges::is_sorted(stack.frames, {}, &Frame::sp));
  }
}

TEST(WalkTest, KeepsTheLeafEndOfAStackPastTheLimit) {
  std::vector<Stack> stacks;
  for (int round = 0; round < 3; ++round) {
    if (round > 0) SetCaptureLimit(stacks[0].frames.size() - (round - 1));
    Recurse(100, CaptureHere);
    stacks.push_back(LastStack());
  }
  SetCaptureLimit(4096);
  EXPECT_EQ(stacks[1].end, WalkEnd::kRoot);
  EXPECT_EQ(stacks[2].end, WalkEnd::kTruncated);
  EXPECT_EQ(stacks[2].frames.size(), stacks[0].frames.size() - 1);
  EXPECT_EQ(stacks[2].frames[0].code, stacks[0].frames[0].code);
}

TEST(WalkTest, CrossesASignalFrameOnEitherStack) {
  const GuardedPages pages(1 << 17);
  stack_t alternate = {.ss_sp = pages.data(), .ss_size = 1 << 17};
  stack_t previous;
  ASSERT_EQ(sigaltstack(&alternate, &previous), 0);
  for (const int flags : {0, SA_ONSTACK}) {
    const ScopedHandler handler(
        SIGUSR2, [](ucontext_t&) { Recurse(3, CaptureHere); }, flags);
    Recurse(7, [] { raise(SIGUSR2); });
    const Stack stack = LastStack();
    EXPECT_EQ(stack.end, WalkEnd::kRoot);
    EXPECT_EQ(stack.CountIn(kRecurse), 10);
    EXPECT_EQ(pages.range().Contains(stack.frames[0].sp), flags != 0);
  }
  sigaltstack(&previous, nullptr);
}

TEST(WalkTest, EndsAtTheRootOfAFiber) {
  const GuardedPages pages(1 << 17);
  ucontext_t caller;
  ucontext_t fiber;
  getcontext(&fiber);
  fiber.uc_stack = {.ss_sp = pages.data(), .ss_size = 1 << 17};
  fiber.uc_link = &caller;
  makecontext(
      &fiber, [] { Recurse(5, CaptureHere); }, 0);
  swapcontext(&caller, &fiber);
  const Stack stack = LastStack();
  EXPECT_EQ(stack.end, WalkEnd::kRoot);
  EXPECT_EQ(stack.CountIn(kRecurse), 5);
  EXPECT_LE(stack.frames.back().sp - pages.range().start, 1 << 17);
}

TEST(WalkTest, SurvivesAHandWrittenStackSwitch) {
  const GuardedPages pages(1 << 18);
  void* top = pages.data() + (1 << 18);
  CallOnStack([] { Recurse(5, CaptureHere); }, top);
  EXPECT_EQ(LastStack().end, WalkEnd::kNoRule);
  EXPECT_EQ(LastStack().CountIn(kRecurse), 5);

  int on_fiber = 0;
  Interrupt(
      2000, [&] { CallOnStack([] { Recurse(3, [] {}); }, top); },
      [&](ucontext_t& context) {
        Frame frames[64];
        WalkOwnStack(context, frames);
        on_fiber += pages.range().Contains(frames[0].sp);
      });
  EXPECT_GT(on_fiber, 0);
}

TEST(WalkTest, GarbageEndsTheWalkWithoutAFault) {
  DescendVaried(60, 3, CaptureHere);
  const Stack real = LastStack();
  const GuardedPages pages(1 << 16);
  const std::span<uintptr_t> words(reinterpret_cast<uintptr_t*>(pages.data()),
                                   (1 << 16) / 8);
  const auto memory = std::make_unique<WalkMemory>();
  int garbage = 0;
  for (uint64_t seed = 0; seed < 20; ++seed) {
    std::mt19937_64 random(seed);
    const auto code = [&] {
      return AddressOf(real.frames[random() % real.frames.size()].code) + 1 +
             (random() % 4 == 0 ? random() % 4096 : 0);
    };
    const auto place = [&] { return Address(&words[random() % words.size()]); };
    for (uintptr_t& word : words) {
      const int kind = static_cast<int>(random() % 8);
      word = kind < 5 ? code() : kind < 7 ? place() : random() >> random() % 64;
    }
    for (int walk = 0; walk < 300; ++walk) {
      SafeReader reader;
      if (walk % 2 == 0) reader.Trust(pages.range());
      const Registers registers = {code(), walk % 50 == 0 ? random() : place(),
                                   walk % 7 == 0 ? -(random() % 64) : place(),
                                   code()};
      Frame frames[256];
      errno = EDOM;
      garbage +=
          Walk(registers, reader, *memory, frames).end == WalkEnd::kGarbage;
      ASSERT_EQ(errno, EDOM);
    }
  }
  EXPECT_GT(garbage, 2000);
}

// Runs `block` on a thread, and walks it while it waits to read `fd`.
Stack WalkThreadBlockedIn(void (*block)(int argument, int fd), int argument) {
  int ends[2];
  EXPECT_EQ(pipe(ends), 0);
  std::atomic<pid_t> id = 0;
  std::thread thread([&] {
    id = gettid();
    block(argument, ends[0]);
  });
  uintptr_t sp = 0;
  uintptr_t pc = 0;
  for (long call = -1; call != SYS_read; usleep(1000)) {
    if (id == 0) continue;
    const std::string path =
        "/proc/self/task/" + std::to_string(id) + "/syscall";
    FILE* file = fopen(path.c_str(), "r");
    if (fscanf(file, "%ld %*x %*x %*x %*x %*x %*x %" SCNxPTR " %" SCNxPTR,
               &call, &sp, &pc) != 3) {
      call = -1;
    }
    fclose(file);
  }
  const auto copies = std::make_unique<PageCopies>();
  const auto memory = std::make_unique<WalkMemory>();
  SafeReader reader(copies.get());
  std::vector<Frame> frames(256);
  const WalkResult result = WalkBlocked(pc, sp, reader, *memory, frames);
  frames.resize(result.depth);
  close(ends[1]);
  thread.join();
  close(ends[0]);
  return {frames, result.end};
}

TEST(WalkTest, RecoversTheFramePointerOfABlockedThread) {
  if (IsEmulated()) GTEST_SKIP() << "/proc shows the emulator's registers";
  const Stack stack = WalkThreadBlockedIn(ReadWithFramePointers, 24);
  EXPECT_EQ(stack.end, WalkEnd::kRoot);
  EXPECT_EQ(stack.CountIn(reinterpret_cast<void*>(ReadWithFramePointers)), 25);
}

TEST(WalkTest, DoesNotGuessPastAllocaInABlockedThread) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer's read() saves the frame pointer";
#endif
  if (IsEmulated()) GTEST_SKIP() << "/proc shows the emulator's registers";
  const Stack stack = WalkThreadBlockedIn(ReadAfterAlloca, 5000);
  EXPECT_EQ(stack.end, WalkEnd::kNoRule);
  EXPECT_EQ(FunctionStart(stack.frames.back().code), Address(ReadAfterAlloca));
}

}  // namespace
}  // namespace tickwell::unwind
