// Offsets, columns, helpers, deep stacks and deoptimisation.

#include <algorithm>
#include <random>

#include "tests/runtime/api/manual_ticks.h"
#include "tests/support/text.h"

namespace tickwell::testing {
namespace {

using BytecodeTest = FramesTest;

TEST_F(BytecodeTest, AnOffsetBecomesTheLineAndColumnOfItsRow) {
  const LetterVm letters;
  const tw_position rows[] = {{2, 10, 5}, {6, 10, 30}, {9, 12, 1}};
  tw_function function = {.size = sizeof(function),
                          .name = "f",
                          .resource = "a.js",
                          .line = 9,
                          .positions = rows,
                          .position_count = 3};
  ASSERT_EQ(tw_function_define(letters.vm.get(), 1, &function), TW_OK);
  for (const uint32_t offset : {0, 2, 5, 6, 9, 4000})
    Tick(letters.vm.get(), {{1, offset}});
  const Findings found = Finish(profile_);
  EXPECT_DOUBLE_EQ(found.Line("f", 0), 1.0 / 6);
  EXPECT_DOUBLE_EQ(found.Line("f", 10), 3.0 / 6);
  EXPECT_DOUBLE_EQ(found.Line("f", 12), 2.0 / 6);
  const std::string report = Written(tw_format_text());
  EXPECT_TRUE(Has(report, " 2  a.js:10:5  f") &&
              Has(report, " 1  a.js:10:30  f"))
      << report;

  const tw_position descending[] = {{6, 1}, {2, 1}, {9, 1}};
  function.positions = descending;
  EXPECT_EQ(tw_function_define(letters.vm.get(), 1, &function),
            TW_INVALID_ARGUMENT);
}

TEST_F(BytecodeTest, MinifiedFunctionsStayApart) {
  const LetterVm letters;
  for (const uint32_t column : {10, 70}) {
    const tw_function function = {.size = sizeof(function),
                                  .name = "t",
                                  .resource = "min.js",
                                  .line = 1,
                                  .column = column};
    tw_function_define(letters.vm.get(), column, &function);
    Tick(letters.vm.get(), {{column}});
  }
  EXPECT_EQ(Written(tw_format_folded()),
            "t (min.js:1:10) 1\nt (min.js:1:70) 1\n");
  EXPECT_EQ(
      Root().first_child->column + Root().first_child->next_sibling->column,
      80U);
}

[[gnu::noinline]] void PushFromHelper(tw_stack* stack, uintptr_t place) {
  volatile char large_frame[4096];
  large_frame[0] = 'a';
  tw_push_at(stack, large_frame[0], place);
}

TEST_F(BytecodeTest, APushFromAHelperStandsAboveWhatItsCallerCallsNext) {
  const LetterVm letters;
  PushFromHelper(letters.stack.get(), tw_stack_address());
  SampleHere();
  EXPECT_EQ(Stacks(), Names{"*a*"});
}

TEST_F(BytecodeTest, AStackGrowsAndShrinksLikeAVector) {
  const LetterVm letters;
  std::mt19937 random(14);
  std::string model;
  Names expected;
  for (int step = 0; step < 40; ++step) {
    model.resize(random() % (model.size() + 1));
    tw_pop_to(letters.stack.get(), model.size());
    for (size_t pushes = 1 + random() % (step * 10 + 1); pushes != 0;
         --pushes) {
      model += static_cast<char>('a' + random() % 26);
      tw_push(letters.stack.get(), model.back());
    }
    SampleHere();
    expected.push_back("*" + model + "*");
  }
  Names found = Stacks();
  std::ranges::sort(found);
  std::ranges::sort(expected);
  EXPECT_EQ(found, expected);
}

TEST_F(BytecodeTest, DeoptimizationsAreCountedByReason) {
  const LetterVm letters;
  AddCode(letters, 0x1000, "hot");
  TickAt(letters, 0x1000);
  for (const char* reason : {"not a number", "wrong map", "wrong map"}) {
    EXPECT_EQ(tw_code_deoptimized(letters.vm.get(), 0x1000, reason), TW_OK);
  }
  tw_code_deoptimized(letters.vm.get(), 0x5000, "unknown code");
  const Findings found = Finish(profile_);
  EXPECT_EQ(found.Count("embedder_mistakes"), 1U);
  EXPECT_EQ(found.profile().recording.deoptimizations.size(), 2U);
  EXPECT_EQ(found.profile().threads.at(0).markers.size(), 3U);
  EXPECT_TRUE(Has(Written(tw_format_text()),
                  "2  hot: wrong map\n       1  hot: not a number\n"));
  EXPECT_TRUE(
      Has(Written(tw_format_cpuprofile()), R"("deoptReason":"wrong map")"));
}

TEST_F(BytecodeTest, AReusedObjectDoesNotTakeARetiredName) {
  const LetterVm letters;
  for (const char* name : {"first", "second"}) {
    const tw_function function = {
        .size = sizeof(function), .name = name, .object = 0x1000};
    tw_function_define(letters.vm.get(), 1, &function);
    Tick(letters.vm.get(), {{1}});
    tw_function_retire(letters.vm.get(), 1);
  }
  EXPECT_EQ(Stacks(), (Names{"first", "second"}));
}

TEST_F(BytecodeTest, APushOnAStackNeverEnteredIsReportedOnce) {
  const LetterVm letters;
  const tw::Stack other = tw::CreateStack(letters.vm.get());
  tw_push(other.get(), 'a');
  tw_push(other.get(), 'b');
  EXPECT_EQ(other->depth, 2U);
  EXPECT_EQ(Finish(profile_).Count("embedder_mistakes"), 1U);
}

TEST_F(BytecodeTest, AWalkersAddressOutsideTheStackIsReported) {
  static int not_on_the_stack = 0;
  const auto walk = [](void*, void* context, tw_walk* walking) {
    tw_walk_frame(walking, 'a', 0, reinterpret_cast<uintptr_t>(context));
    return TW_WALK_DONE;
  };
  const LetterVm letters({.walk = walk}, {.context = &not_on_the_stack});
  std::string told;
  tw_on_mistake(
      [](void* to, const char* message) {
        *static_cast<std::string*>(to) = message;
      },
      &told);
  SampleHere();
  const Findings found = Finish(profile_);
  tw_on_mistake(nullptr, nullptr);
  EXPECT_EQ(found.Count("stray_stack_addresses"), 1U);
  EXPECT_EQ(found.Total("a"), 1);
  EXPECT_TRUE(Has(told, "not on the thread's stack")) << told;
}

}  // namespace
}  // namespace tickwell::testing
