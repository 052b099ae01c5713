// A VM that reports nothing until something records.

#include <cstring>

#include "tests/runtime/api/manual_ticks.h"

namespace tickwell::testing {
namespace {

// Calls id 1 by the name that it has when it is asked.
struct ListingVm {
  static void List(void* user, tw_vm* listed) {
    auto& self = *static_cast<ListingVm*>(user);
    ++self.calls;
    EXPECT_TRUE(tw_is_recording(listed));
    const tw_function function = {.size = sizeof(function), .name = self.name};
    const tw_code code = {sizeof(code), 0x1000, 0x100, &function};
    if (self.name == nullptr) return;
    EXPECT_EQ(tw_function_define(listed, 1, &function), TW_OK);
    EXPECT_EQ(tw_code_add(listed, &code), TW_OK);
  }

  // The names of its id and of its code in a new profile.
  Names Sampled() const {
    const tw::Profile profile = tw::StartProfile({.engine = TW_ENGINE_MANUAL});
    const tw_tick_frame frames[] = {{.value = 0x1010, .is_address = 1},
                                    {.value = 1}};
    const tw_tick tick = {sizeof(tick), frames, 2, 10};
    tw_tick_add(vm.get(), &tick);
    return Finish(profile).rows().at(0).names;
  }

  const char* name = "first";
  int calls = 0;
  tw::Vm vm = tw::CreateVm({.user = this, .list = List});
};

TEST(ListingTest, EachProfileAsksAnewAndNothingOlderIsKept) {
  ListingVm listing;
  EXPECT_FALSE(tw_is_recording(listing.vm.get()));
  EXPECT_FALSE(tw_is_recording(nullptr));
  EXPECT_EQ(listing.calls, 0);
  EXPECT_EQ(listing.Sampled(), (Names{"first", "first"}));
  EXPECT_FALSE(tw_is_recording(listing.vm.get()));
  listing.name = "second";
  EXPECT_EQ(listing.Sampled(), (Names{"second", "second"}));
  listing.name = nullptr;
  EXPECT_EQ(listing.Sampled(), (Names{"[unknown]", "0x1010"}));
  EXPECT_EQ(listing.calls, 3);
}

TEST(ListingTest, AVmMadeDuringAProfileIsAskedAtOnce) {
  const tw::Profile profile = tw::StartProfile({.engine = TW_ENGINE_MANUAL});
  const ListingVm listing;
  EXPECT_EQ(listing.calls, 1);
  listing.Sampled();
  EXPECT_TRUE(tw_is_recording(listing.vm.get()));
}

TEST(ListingTest, AProfileThatFailsToStartOrEndsByItselfLeavesTheVmIdle) {
  const ListingVm listing;
  EXPECT_EQ(tw::StartProfile({.path = "/no/such/folder/a.tw"}), nullptr);
  EXPECT_FALSE(tw_is_recording(listing.vm.get()));
  const tw::Profile profile = tw::StartProfile({.duration_ms = 10});
  for (int i = 0; i < 5000 && tw_is_recording(listing.vm.get()); ++i)
    usleep(1000);
  EXPECT_FALSE(tw_is_recording(listing.vm.get()));
}

TEST_F(FramesTest, DestroyingAVmTakesItsCodeAndNoOthers) {
  const LetterVm kept;
  AddCode(kept, 0x1000, "kept");
  AddCode(LetterVm(), 0x2000, "gone");
  TickAt(kept, 0x1000);
  TickAt(kept, 0x2000);
  EXPECT_EQ(Stacks(), (Names{"kept", "*"}));
}

TEST_F(FramesTest, AStructOfRelease01IsReadNoFurtherThanItsSize) {
  const auto garbage = [](auto& whole, size_t size) {
    std::memset(&whole, 0xee, sizeof(whole));
    std::memset(&whole, 0, size);
    whole.size = size;
  };
  tw_vm_options options;
  garbage(options, offsetof(tw_vm_options, list));
  tw_vm* vm = nullptr;
  ASSERT_EQ(tw_vm_create(&options, &vm), TW_OK);
  const tw::Vm owner(vm);
  tw_function function;
  garbage(function, offsetof(tw_function, column));
  function.name = "old";
  tw_code code;
  garbage(code, offsetof(tw_code, columns));
  const tw_line line = {.line = 4};
  code.start = 0x1000, code.length = 16, code.function = &function;
  code.lines = &line, code.line_count = 1;
  ASSERT_EQ(tw_function_define(vm, 1, &function), TW_OK);
  ASSERT_EQ(tw_code_add(vm, &code), TW_OK);
  Tick(vm, {{.value = 0x1000, .is_address = 1}, {.value = 1, .line = 7}});
  EXPECT_EQ(Stacks(), Names{"oldold"});
  EXPECT_EQ(Root().first_child->column, 0U);
}

}  // namespace
}  // namespace tickwell::testing
