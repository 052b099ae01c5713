// For tests that take their ticks themselves.
#pragma once

#include "tests/runtime/api/host.h"

namespace tickwell::testing {

using Names = std::vector<std::string>;

class FramesTest : public ::testing::Test {
 protected:
  // Each run of native frames is shown as "*".
  std::vector<std::string> Stacks() {
    std::vector<std::string> stacks;
    const Findings found = Finish(profile_);
    for (const Findings::Row& row : found.rows()) stacks.push_back(row.shape);
    return stacks;
  }

  static void AddCode(const LetterVm& letters, uintptr_t start,
                      const char* name, uintptr_t object = 0,
                      const char* tier = nullptr) {
    const tw_function function = {
        .size = sizeof(function), .name = name, .object = object};
    const tw_code code = {sizeof(code), start, 0x100, &function, tier};
    ASSERT_EQ(tw_code_add(letters.vm.get(), &code), TW_OK);
  }

  static void TickAt(const LetterVm& letters, uintptr_t address) {
    const tw_tick_frame frame = {.value = address, .is_address = 1};
    const tw_tick tick = {sizeof(tick), &frame, 1, 10};
    ASSERT_EQ(tw_tick_add(letters.vm.get(), &tick), TW_OK);
  }

  std::string Written(const tw_format* format) {
    std::string bytes;
    const auto append = [](void* to, const void* piece, size_t size) {
      static_cast<std::string*>(to)->append(static_cast<const char*>(piece),
                                            size);
      return TW_OK;
    };
    EXPECT_EQ(tw_profile_write(profile_.get(), format, append, &bytes), TW_OK)
        << tw_last_error();
    return bytes;
  }

  static void Tick(tw_vm* vm, const std::vector<tw_tick_frame>& frames,
                   uint32_t vm_state = TW_STATE_OTHER) {
    const tw_tick tick = {.size = sizeof(tick),
                          .frames = frames.data(),
                          .frame_count = frames.size(),
                          .weight_ns = 1000,
                          .vm_state = vm_state};
    ASSERT_EQ(tw_tick_add(vm, &tick), TW_OK);
  }

  const tw_node& Root() {
    const tw_thread_tree* tree = nullptr;
    tw_profile_stop(profile_.get());
    EXPECT_EQ(tw_profile_trees(profile_.get(), &tree), TW_OK);
    return *tree->root;
  }

  tw::Profile profile_ = tw::StartProfile({.engine = TW_ENGINE_MANUAL});
};

template <typename Work>
[[gnu::noinline]] void InNativeFrame(Work work) {
  work();
  asm volatile("");
}

inline void SampleHere() {
  InNativeFrame([] { tw_sample(nullptr, 1); });
}

}  // namespace tickwell::testing
