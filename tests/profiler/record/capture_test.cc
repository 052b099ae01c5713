#include <gtest/gtest.h>

#include <memory>

#include "profiler/record/capture/note_book.h"
#include "profiler/record/capture/overhead_budget.h"

namespace tickwell {
namespace {

TEST(OverheadBudgetTest, HoldsASlowHandlerToItsShare) {
  OverheadBudget budget;
  int admitted = 0;
  for (int tick = 0; tick < 10'000; ++tick) {
    if (!budget.Admit(1'000'000, 10)) continue;
    ++admitted;
    budget.Charge(2'000'000);
  }
  EXPECT_NEAR(admitted, 500, 5);
}

TEST(OverheadBudgetTest, DoesNotBlameTheHandlerForBeingDescheduled) {
  OverheadBudget budget;
  for (int tick = 0; tick < 1000; ++tick) {
    ASSERT_TRUE(budget.Admit(1'000'000, 10)) << tick;
    const bool descheduled = tick % 50 == 0 && !budget.wants_cpu_clock();
    budget.Charge(descheduled ? 100'000'000 : 5'000);
  }
}

TEST(NoteBookTest, WantsEachNoteOnceUntilItForgets) {
  const auto book = std::make_unique<NoteBook>();
  book->BeginTick(0);
  book->Write(VmId{1}, 7, "abc", 3);
  EXPECT_EQ(book->written().size(), sizeof(NoteHeader) + 8);
  book->BeginTick(0);
  EXPECT_TRUE(book->written().empty());
  EXPECT_FALSE(book->Wants(VmId{1}, 7));
  EXPECT_TRUE(book->Wants(VmId{2}, 7));
  book->BeginTick(1);
  for (uint64_t id = 0; id < 100'000; ++id) {
    book->BeginTick(1);
    ASSERT_TRUE(book->Wants(VmId{1}, id)) << id;
    book->Write(VmId{1}, id, "abc", 3);
  }
}

}  // namespace
}  // namespace tickwell
