// A runtime's own locks and tasks.

#include <atomic>
#include <thread>

#include "tests/runtime/api/host.h"

namespace tickwell::testing {
namespace {

Findings FinishAs(const tw::Profile& profile, std::string_view type) {
  const Scratch scratch;
  const std::string path = scratch.Path("profile.tw");
  EXPECT_EQ(tw_profile_stop(profile.get()), TW_OK);
  EXPECT_EQ(tw_profile_save(profile.get(), path.c_str(), nullptr), TW_OK);
  return Findings::OfFile(path, type);
}

// One thread waits in `w` while another holds the lock in `h`. Returns the
// wait.
double Contend(bool reports_release, bool gives_up = false) {
  std::atomic<int> stage = 0;
  double waited_ns = 0;
  std::thread waiter([&] {
    const LetterVm vm;
    const tw::ScopedFrame frame(vm.stack.get(), 'w');
    const uint64_t start_ns = tw_now_ns();
    const uint64_t wait = tw_lock_wait_begin(&stage);
    stage = 1;
    gives_up ? void(usleep(50'000)) : stage.wait(1);
    tw_lock_wait_end(&stage, wait, !gives_up);
    waited_ns = tw_now_ns() - start_ns;
    stage = 3;
  });
  const LetterVm vm;
  const tw::ScopedFrame frame(vm.stack.get(), 'h');
  while (stage != (gives_up ? 3 : 1)) usleep(100);
  usleep(100'000);
  if (reports_release) tw_lock_release(&stage);
  stage = 2;
  stage.notify_one();
  waiter.join();
  return waited_ns;
}

TEST(OwnLockTest, AWaitIsChargedToItsWaiterAndToTheHolder) {
  for (const bool gives_up : {false, true}) {
    const tw::Profile profile = tw::StartProfile({.mode = TW_MODE_LOCK});
    const double waited_ns = Contend(/*reports_release=*/true, gives_up);
    const Findings waiters = FinishAs(profile, "lock");
    const Findings holders = FinishAs(profile, "lock_holder");
    EXPECT_EQ(waiters.Under({"w", "[lock]"}), 1) << waiters.Dump();
    EXPECT_EQ(holders.Total("h"), 1) << holders.Dump();
    EXPECT_NEAR(waiters.weight() / waited_ns, 1, 0.2);
    EXPECT_NEAR(holders.weight() / waiters.weight(), 1, 0.01);
  }
}

TEST(OwnLockTest, AHolderThatWasNotSeenIsNotMadeUp) {
  const tw::Profile profile = tw::StartProfile({.mode = TW_MODE_LOCK});
  Contend(/*reports_release=*/false);
  EXPECT_EQ(FinishAs(profile, "lock_holder").Self("[holder not seen]"), 1);
}

TEST(OwnLockTest, AProfileOfTimeTakesNoLocksOrTasks) {
  const tw::Profile profile = tw::StartProfile();
  EXPECT_EQ(tw_lock_wait_begin(&profile), 0U);
  EXPECT_EQ(tw_task_resume(&profile), TW_OK);
  EXPECT_EQ(Finish(profile).profile().weight_types.size(), 1U);
  EXPECT_EQ(tw_task_resume(nullptr), TW_INVALID_ARGUMENT);
  EXPECT_EQ(tw_task_suspend(&profile, nullptr), TW_INVALID_ARGUMENT);
  EXPECT_EQ(tw::StartProfile({.flags = TW_PROFILE_TASKS}), nullptr);
  EXPECT_TRUE(Has(tw_last_error(), "tasks need wall mode"));
}

// A coroutine of a LetterVm, with its first function pushed.
struct LetterTask {
  LetterTask(const LetterVm& vm, char function)
      : stack(tw::CreateStack(vm.vm.get())) {
    tw_stack_enter(stack.get());
    tw_push(stack.get(), function);
    Suspend();
  }

  void Resume() const {
    tw_stack_enter(stack.get());
    EXPECT_EQ(tw_task_resume(this), TW_OK);
  }
  void Suspend() const {
    EXPECT_EQ(tw_task_suspend(this, stack.get()), TW_OK);
    tw_stack_leave(stack.get());
  }

  tw::Stack stack;
};

TEST(OwnTaskTest, WaitingAndRunningAreBothUnderTheAwaiter) {
  const LetterVm vm;
  const tw::Profile profile =
      tw::StartProfile({.mode = TW_MODE_WALL, .flags = TW_PROFILE_TASKS});
  const tw::ScopedFrame loop(vm.stack.get(), 'l');
  const LetterTask parent(vm, 'p');
  const LetterTask child(vm, 'c');
  tw_stack_set_label(child.stack.get(), "request", "7");
  tw_task_await(&parent, &child);

  const uint64_t start_ns = tw_now_ns();
  child.Resume();
  tw_push(child.stack.get(), 'q');
  child.Suspend();
  usleep(150'000);
  child.Resume();
  const uint64_t resumed_ns = tw_now_ns();
  tw_pop(child.stack.get());
  tw_push(child.stack.get(), 'r');
  Burn(100);
  const double whole_ns = tw_now_ns() - start_ns;
  tw_task_end(&child);
  tw_task_end(&parent);
  tw_stack_leave(child.stack.get());

  const Findings tasks = FinishAs(profile, "tasks");
  SCOPED_TRACE(tasks.Dump());
  const double waiting = (resumed_ns - start_ns) / whole_ns;
  EXPECT_NEAR(tasks.weight() / whole_ns, 1, 0.1);
  EXPECT_NEAR(tasks.Under({"p", "c", "q", "[await]"}), waiting, 0.05);
  EXPECT_NEAR(tasks.Under({"p", "c", "r"}), 1 - waiting, 0.05);
  EXPECT_EQ(tasks.Total("l"), 0);
  EXPECT_GT(tasks.Labelled("request=7"), 0.95);
  EXPECT_EQ(FinishAs(profile, "wall").Total("p"), 0);
}

}  // namespace
}  // namespace tickwell::testing
