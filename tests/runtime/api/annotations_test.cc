// Labels and markers.

#include <poll.h>

#include <thread>

#include "tests/runtime/api/host.h"

namespace tickwell::testing {
namespace {

class AnnotationsTest : public ::testing::Test {
 protected:
  ~AnnotationsTest() override { tw_thread_set_label(nullptr, nullptr); }

  // Weights that are powers of two tell which samples a sum is made of.
  static double WeightWith(const Findings& found, std::string_view labels) {
    return std::round(found.Labelled(labels) * found.weight());
  }

  const tw::Profile profile_ = tw::StartProfile({.engine = TW_ENGINE_MANUAL});
};

TEST_F(AnnotationsTest, ASampleHasTheLabelsOfItsMomentAndItsThread) {
  tw_sample(nullptr, 1);
  ASSERT_EQ(tw_thread_set_label("tenant", "a"), TW_OK);
  tw_sample(nullptr, 2);
  tw_thread_set_label("request", "7");
  tw_thread_set_label("tenant", "b");
  tw_sample(nullptr, 4);
  std::thread([] { tw_thread_current(), tw_sample(nullptr, 8); }).join();
  tw_thread_set_label("tenant", nullptr);
  tw_sample(nullptr, 16);
  tw_thread_set_label(nullptr, nullptr);
  tw_sample(nullptr, 32);
  const Findings found = Finish(profile_);
  EXPECT_EQ(WeightWith(found, ""), 1 + 8 + 32);
  EXPECT_EQ(WeightWith(found, "tenant=a"), 2);
  EXPECT_EQ(WeightWith(found, "request=7 tenant=b"), 4);
  EXPECT_EQ(WeightWith(found, "request=7"), 16);
}

TEST_F(AnnotationsTest, AStacksLabelsFollowItToAnotherThread) {
  const tw::Vm vm = tw::CreateVm();
  const tw::Stack outer = tw::CreateStack(vm.get());
  const tw::Stack inner = tw::CreateStack(vm.get());
  tw_thread_set_label("a", "thread");
  tw_thread_set_label("b", "thread");
  tw_stack_set_label(outer.get(), "b", "outer");
  tw_stack_set_label(outer.get(), "c", "outer");
  tw_stack_set_label(inner.get(), "c", "inner");
  tw_stack_enter(outer.get());
  tw_stack_enter(inner.get());
  tw_sample(nullptr, 1);
  tw_stack_leave(inner.get());
  tw_sample(nullptr, 2);
  std::thread([&] {
    tw_stack_enter(inner.get()), tw_sample(nullptr, 4);
  }).join();
  const Findings found = Finish(profile_);
  EXPECT_EQ(WeightWith(found, "a=thread b=outer c=inner"), 1);
  EXPECT_EQ(WeightWith(found, "a=thread b=outer c=outer"), 2);
  EXPECT_EQ(WeightWith(found, "c=inner"), 4);
}

TEST_F(AnnotationsTest, AWalkerOfEveryThreadNamesTheRunningCoroutine) {
  const auto walk = [](void*, void*, tw_walk* each) {
    tw_walk_coroutine(each, each->thread_id);
    return TW_WALK_DONE;
  };
  tw::Vm vm = tw::CreateVm({.walk = walk, .flags = TW_VM_EVERY_THREAD});
  tw_coroutine_set_label(vm.get(), gettid(), "job", "x");
  tw_sample(nullptr, 1);
  vm = nullptr;
  vm = tw::CreateVm({.walk = walk, .flags = TW_VM_EVERY_THREAD});
  tw_sample(nullptr, 2);
  const Findings found = Finish(profile_);
  EXPECT_EQ(WeightWith(found, "job=x"), 1);
  EXPECT_EQ(WeightWith(found, ""), 2);
}

TEST_F(AnnotationsTest, BlockedTimeHasLabelsToo) {
  const LetterVm letters;
  tw_thread_set_label("tenant", "a");
  tw_stack_set_label(letters.stack.get(), "request", "1");
  const tw::Profile wall = tw::StartProfile({.mode = TW_MODE_WALL});
  poll(nullptr, 0, 200);
  EXPECT_GT(WeightWith(Finish(wall), "request=1 tenant=a"), 50e6);
}

TEST_F(AnnotationsTest, MarkersReachTheLiveFileWithTheirTimes) {
  const Scratch scratch;
  const std::string path = scratch.Path("live.tw");
  const uint64_t before_ns = tw_now_ns();
  const tw::Profile live = tw::StartProfile({.path = path.c_str()});
  const uint64_t start_ns = tw_now_ns();
  usleep(5000);
  ASSERT_EQ(tw_marker_add("GC", "major", start_ns), TW_OK);
  ASSERT_EQ(tw_marker_add("deopt", nullptr, 0), TW_OK);
  ASSERT_EQ(tw_marker_add("boot", nullptr, before_ns), TW_OK);
  tw_profile_stop(live.get());
  for (const Findings& found : {Findings::OfFile(path), Saved(live)}) {
    const Profile& profile = found.profile();
    const std::vector<Marker>& markers = profile.threads.at(0).markers;
    ASSERT_EQ(markers.size(), 3U);
    EXPECT_EQ(profile.strings[markers[0].name], "GC");
    EXPECT_EQ(profile.strings[markers[0].detail], "major");
    EXPECT_EQ(markers[0].start_ns, static_cast<int64_t>(start_ns) -
                                       profile.recording.start_monotonic_ns);
    EXPECT_GE(markers[0].end_ns, markers[0].start_ns + 5'000'000);
    EXPECT_GE(markers[1].start_ns, markers[0].end_ns);
    EXPECT_EQ(markers[1].end_ns, std::nullopt);
    EXPECT_EQ(markers[2].start_ns, 0);
  }
}

TEST_F(AnnotationsTest, RefusesWhatIsPastItsLimits) {
  const std::string huge(4097, 'x');
  EXPECT_EQ(tw_thread_set_label("", "v"), TW_INVALID_ARGUMENT);
  EXPECT_EQ(tw_thread_set_label("k", huge.c_str()), TW_INVALID_ARGUMENT);
  EXPECT_EQ(tw_stack_set_label(nullptr, "k", "v"), TW_INVALID_ARGUMENT);
  EXPECT_EQ(tw_coroutine_set_label(nullptr, 1, "k", "v"), TW_INVALID_ARGUMENT);
  EXPECT_EQ(tw_marker_add(nullptr, nullptr, 0), TW_INVALID_ARGUMENT);
  EXPECT_EQ(tw_marker_add("m", nullptr, UINT64_MAX), TW_INVALID_ARGUMENT);
  for (int key = 0; key < 65; ++key)
    tw_thread_set_label(std::to_string(key).c_str(), "v");
  EXPECT_EQ(Finish(profile_).Count("embedder_mistakes"), 1U);
}

}  // namespace
}  // namespace tickwell::testing
