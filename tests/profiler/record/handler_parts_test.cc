#include <gtest/gtest.h>

#include <deque>
#include <memory>
#include <random>

#include "profiler/record/note_book.h"
#include "profiler/record/overhead_budget.h"
#include "profiler/record/tick_ring.h"

namespace tickwell {
namespace {

TEST(TickRingTest, AgreesWithAQueue) {
  for (uint64_t seed = 0; seed < 10; ++seed) {
    std::mt19937_64 random(seed);
    alignas(8) std::byte memory[2048];
    TickRing ring(memory);
    std::deque<std::pair<int64_t, size_t>> model;
    int refused = 0;
    for (int64_t step = 0; step < 3000; ++step) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", step " << step);
      if (random() % 2 == 0) {
        const std::vector<TickFrame> frames(random() % 30,
                                            {.place = uintptr_t(step)});
        if (ring.Push({{.time_ns = step}, frames})) {
          model.emplace_back(step, frames.size());
        } else {
          ASSERT_FALSE(model.empty());
          ++refused;
        }
        continue;
      }
      const std::optional<Tick> tick = ring.Peek();
      ASSERT_EQ(tick.has_value(), !model.empty());
      if (!tick) continue;
      ASSERT_EQ(tick->header.time_ns, model.front().first);
      ASSERT_EQ(tick->frames.size(), model.front().second);
      for (const TickFrame& frame : tick->frames) {
        ASSERT_EQ(frame.place, uintptr_t(tick->header.time_ns));
      }
      ring.Pop();
      model.pop_front();
    }
    EXPECT_GT(refused, 0);
  }
}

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
