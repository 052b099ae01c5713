// The four ways to show frames, with ticks that the test takes itself.

#include <sys/mman.h>
#include <ucontext.h>

#include <thread>

#include "profiler/record/stream/stream.h"
#include "tests/runtime/api/manual_ticks.h"

namespace tickwell::testing {
namespace {

tw_walk_result WalkOneFrame(void*, void* place, tw_walk* walk) {
  tw_walk_frame(walk, 'w', 0, *static_cast<uintptr_t*>(place));
  return TW_WALK_DONE;
}

TEST_F(FramesTest, WalkedShadowAndNativeFramesOfTwoVmsInterleave) {
  uintptr_t place = 0;
  const LetterVm walked({.walk = WalkOneFrame}, {.context = &place});
  const LetterVm shadow;
  const tw::ScopedFrame a(shadow.stack.get(), 'a');
  const tw::ScopedFrame b(shadow.stack.get(), 'b');
  InNativeFrame([&] {
    place = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    InNativeFrame([&] {
      const tw::ScopedFrame c(shadow.stack.get(), 'c');
      SampleHere();
    });
  });
  EXPECT_EQ(Stacks(), Names{"*ab*w*c*"});
}

TEST_F(FramesTest, ASafepointCompletesEveryWaitingTick) {
  const auto walk = [](void*, void* place, tw_walk* state) {
    return state->occasion == TW_WALK_IN_SAFEPOINT
               ? WalkOneFrame(nullptr, place, state)
               : TW_WALK_AT_SAFEPOINT;
  };
  auto place = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  const LetterVm letters({.walk = walk},
                         {.context = &place, .shadow_capacity = 4});
  for (const char letter : {'a', 'b'}) {
    InNativeFrame([&] {
      const tw::ScopedFrame frame(letters.stack.get(), letter);
      SampleHere();
    });
    tw_drain();
  }
  tw_safepoint(letters.stack.get());
  SampleHere();
  EXPECT_EQ(Stacks(), (Names{"*w*a*", "*w*b*", "*"}));
  EXPECT_EQ(Saved(profile_).Count("safepoint_missed"), 1U);
}

TEST_F(FramesTest, AWaitingTickKeepsTheNameOfAnIdThatIsReused) {
  const auto walk = [](void*, void*, tw_walk* state) {
    return state->occasion == TW_WALK_IN_SAFEPOINT ? TW_WALK_DONE
                                                   : TW_WALK_AT_SAFEPOINT;
  };
  const LetterVm letters({.walk = walk},
                         {.context = this, .shadow_capacity = 4});
  tw_push(letters.stack.get(), 'a');
  SampleHere();
  tw_pop(letters.stack.get());
  const tw_function later = {.size = sizeof(later), .name = "later"};
  tw_function_retire(letters.vm.get(), 'a');
  tw_function_define(letters.vm.get(), 'a', &later);
  tw_safepoint(letters.stack.get());
  EXPECT_EQ(Stacks(), Names{"*a*"});
}

// As when another thread unmaps the page between two reads.
TEST_F(FramesTest, AWalkerMayReadAPageThatHasJustBeenUnmapped) {
  const auto walk = [](void*, void* page, tw_walk* state) {
    uint64_t word = 0;
    const auto address = reinterpret_cast<uintptr_t>(page);
    if (tw_walk_read(state, address, &word, 8) != 0)
      tw_walk_frame(state, 'w', 0, 0);
    munmap(page, 1);
    tw_walk_read(state, address + 8, &word, 8);
    return TW_WALK_DONE;
  };
  void* page = mmap(nullptr, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const LetterVm letters({.walk = walk}, {.context = page});
  SampleHere();
  EXPECT_EQ(Stacks(), Names{"*w"});
}

TEST_F(FramesTest, AWalkerThatDeclinesOrReadsGarbageIsCounted) {
  const auto walk = [](void*, void* garbage, tw_walk* state) {
    uint64_t word = 0;
    tw_walk_frame(state, 'w', 0, 0);
    return tw_walk_read(state, reinterpret_cast<uintptr_t>(garbage), &word, 8)
               ? TW_WALK_DONE
               : TW_WALK_NOT_NOW;
  };
  const LetterVm letters({.walk = walk},
                         {.context = reinterpret_cast<void*>(64)});
  SampleHere();
  EXPECT_EQ(Stacks(), Names{"*"});
  EXPECT_EQ(Saved(profile_).Count("walker_declined"), 1U);
}

TEST_F(FramesTest, AFullShadowStackIsMarkedAndRecovers) {
  const LetterVm letters({}, {.shadow_capacity = 2});
  for (const char letter : {'a', 'b', 'c', 'd'})
    tw_push(letters.stack.get(), letter);
  SampleHere();
  tw_pop_to(letters.stack.get(), 1);
  SampleHere();
  EXPECT_EQ(Stacks(), (Names{"*ab[truncated]d*", "*a*"}));
  EXPECT_EQ(Saved(profile_).Count("shadow_stack_full"), 1U);
}

TEST_F(FramesTest, AFiberShowsUnderTheStackThatEnteredIt) {
  const LetterVm letters;
  std::vector<char> memory(1 << 17);
  static tw_stack* fiber_stack = nullptr;
  const tw::Stack owner = tw::CreateStack(
      letters.vm.get(),
      {.native_stack = memory.data(), .native_stack_size = memory.size()});
  fiber_stack = owner.get();
  ucontext_t here;
  ucontext_t fiber;
  getcontext(&fiber);
  fiber.uc_stack = {.ss_sp = memory.data(), .ss_size = memory.size()};
  fiber.uc_link = &here;
  makecontext(
      &fiber,
      [] {
        const tw::ScopedFrame frame(fiber_stack, 'f');
        SampleHere();
      },
      0);
  const tw::ScopedFrame frame(letters.stack.get(), 'a');
  tw_stack_enter(fiber_stack);
  swapcontext(&here, &fiber);
  tw_stack_leave(fiber_stack);
  tw_stack_switch(letters.stack.get(), fiber_stack);
  SampleHere();
  EXPECT_EQ(Stacks(), (Names{"a*f*", "*"}));
}

TEST_F(FramesTest, AStackDestroyedByAnotherThreadLeavesTheSamples) {
  LetterVm letters;
  tw_push(letters.stack.get(), 'a');
  std::thread([&] { letters.stack = nullptr; }).join();
  SampleHere();
  EXPECT_EQ(Stacks(), Names{"*"});
}

TEST_F(FramesTest, AnIdIsNamedLaterAndMayBeReusedOnceRetired) {
  static const char* name = nullptr;
  const auto describe = [](void*, uint64_t id, const void*, size_t,
                           tw_function* f) {
    f->name = name;
    return int{id == 1000};
  };
  const LetterVm letters({.describe = describe});
  for (const char* meaning : {"first", "second"}) {
    name = meaning;
    const tw::ScopedFrame frame(letters.stack.get(), 1000);
    SampleHere();
    tw_function_retire(letters.vm.get(), 1000);
  }
  const tw::ScopedFrame frame(letters.stack.get(), 1001);
  SampleHere();
  EXPECT_EQ(Stacks(), (Names{"*first*", "*second*", "*[unknown]*"}));
}

TEST_F(FramesTest, AReusedAddressIsTheCodeThatWasThereAtTheTick) {
  const LetterVm letters;
  AddCode(letters, 0x1000, "old");
  TickAt(letters, 0x1090);
  AddCode(letters, 0x1080, "new");
  TickAt(letters, 0x1090);
  TickAt(letters, 0x1010);
  tw_code_move(letters.vm.get(), 0x1080, 0x5000, 0x100);
  TickAt(letters, 0x5001);
  tw_code_remove(letters.vm.get(), 0x5000);
  TickAt(letters, 0x5001);
  const Findings found = Finish(profile_);
  EXPECT_EQ(found.Self("old"), 0.2);
  EXPECT_EQ(found.Self("new"), 0.4);
  EXPECT_EQ(found.Self("0x1010"), 0.2);
  EXPECT_EQ(found.Self("0x5001"), 0.2);
}

TEST_F(FramesTest, ThreeTiersOfAMovedFunctionAreOneNode) {
  const LetterVm letters;
  const LetterVm other;
  AddCode(letters, 0x1000, "f", 0x70, "interpreter");
  tw_object_move(letters.vm.get(), 0x70, 0x80);
  AddCode(letters, 0x2000, "^f", 0x80, "baseline");
  tw_object_move(letters.vm.get(), 0x80, 0x90);
  AddCode(letters, 0x3000, "*f", 0x90, "optimised");
  AddCode(letters, 0x4000, "f", 0x70);  // Another function, where f was.
  AddCode(other, 0x5000, "f", 0x90);
  for (uintptr_t code = 0x1000; code <= 0x5000; code += 0x1000)
    TickAt(letters, code);
  std::vector<uint64_t> weights;
  for (const tw_node* node = Root().first_child; node;
       node = node->next_sibling) {
    EXPECT_STREQ(node->name, "f");
    weights.push_back(node->self_ns);
  }
  EXPECT_EQ(weights, (std::vector<uint64_t>{30, 10, 10}));
  const Findings found = Saved(profile_);
  EXPECT_TRUE(found.profile().strings.Find("baseline"));
  EXPECT_EQ(found.rows().at(0).leaf_category, Category::kInterpreter);
}

TEST_F(FramesTest, TheTreeHasInlinedFramesAndTicksByLine) {
  const LetterVm letters;
  const tw_function outer = {sizeof(outer), "outer", "get ", "a.js", 10};
  const tw_function inner = {sizeof(inner), "inner", nullptr, "b.js", 50};
  const tw_line lines[] = {{0, 12}, {8, 51, 1}, {16, 11}};
  const tw_inlined inlined[] = {{&inner, 13}};
  const tw_code code = {sizeof(code), 0x1000, 32,      &outer, nullptr,
                        lines,        3,      inlined, 1};
  ASSERT_EQ(tw_code_add(letters.vm.get(), &code), TW_OK);
  for (const uintptr_t offset : {0, 7, 8, 31}) TickAt(letters, 0x1000 + offset);

  const tw_node& node = *Root().first_child;
  EXPECT_STREQ(node.name, "get outer");
  EXPECT_STREQ(node.resource, "a.js");
  EXPECT_EQ(std::tuple(node.self_ns, node.total_ns, node.self_ticks, node.line),
            std::tuple(30U, 40U, 3U, 10U));
  ASSERT_EQ(node.line_count, 2U);
  EXPECT_EQ(std::pair(node.lines[0].line, node.lines[0].ticks),
            std::pair(11U, 1UL));
  EXPECT_EQ(std::pair(node.lines[1].line, node.lines[1].ticks),
            std::pair(12U, 2UL));
  EXPECT_STREQ(node.first_child->name, "inner");
  EXPECT_EQ(node.first_child->lines[0].line, 51U);
  EXPECT_EQ(node.first_child->parent, &node);
}

TEST_F(FramesTest, SamplesKeepTheirVmStateAndThread) {
  const LetterVm letters;
  uint32_t parsing = 0;
  ASSERT_EQ(tw_vm_state_define("parsing", &parsing), TW_OK);
  {
    const tw::ScopedVmState state(tw_thread_current(), parsing);
    SampleHere();
  }
  const tw_tick tick = {sizeof(tick), nullptr, 0, 3, 1U << 30, TW_STATE_GC};
  tw_tick_add(letters.vm.get(), &tick);
  const Findings found = Finish(profile_);
  EXPECT_EQ(found.InState("parsing"), 0.25);
  EXPECT_EQ(found.InState("GC"), 0.75);
  EXPECT_EQ(found.InThread("thread 1073741824"), 0.75);
}

TEST(RingTest, EveryTickIsASampleOrCountedAsDropped) {
  const tw::Profile profile =
      tw::StartProfile({.flags = TW_PROFILE_NO_THREAD | TW_PROFILE_NO_TIMELINE,
                        .engine = TW_ENGINE_MANUAL});
  // Each has more than 100 bytes.
  const uint64_t ticks = RingBytesFor(1024) / 100;
  for (uint64_t i = 0; i < ticks; ++i) SampleHere();
  const Findings found = Finish(profile);
  EXPECT_GT(found.Count("ring_full"), 0U);
  EXPECT_EQ(found.Count("ticks"), ticks);
  EXPECT_EQ(found.weight() + found.Count("ring_full"), ticks);
  const Samples& samples = found.profile().threads.at(0).samples;
  EXPECT_EQ(samples.size(), 1U);
  EXPECT_TRUE(samples.times_ns.empty());
}

}  // namespace
}  // namespace tickwell::testing
