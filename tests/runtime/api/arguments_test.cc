#include <csignal>

#include "profiler/base/files.h"
#include "tests/runtime/api/host.h"

namespace tickwell::testing {
namespace {

TEST(ArgumentsTest, NullIsRefusedEverywhere) {
  const LetterVm letters;
  tw_vm* vm = letters.vm.get();
  const tw::Profile profile = tw::StartProfile({.engine = TW_ENGINE_MANUAL});
  uint32_t state = 0;
  errno = EDOM;
  for (const tw_status status :
       {tw_profile_start(nullptr, nullptr),
        tw_profile_stop(nullptr),
        tw_profile_snapshot(profile.get(), nullptr),
        tw_profile_save(profile.get(), nullptr, nullptr),
        tw_profile_save(nullptr, "x", nullptr),
        tw_profile_trees(nullptr, nullptr),
        tw_profile_counters(profile.get(), nullptr),
        tw_thread_set_name(nullptr),
        tw_vm_state_define(nullptr, &state),
        tw_vm_create(nullptr, nullptr),
        tw_vm_destroy(nullptr),
        tw_function_define(vm, 1, nullptr),
        tw_function_retire(nullptr, 1),
        tw_object_move(vm, 0, 8),
        tw_object_remove(nullptr, 8),
        tw_code_add(vm, nullptr),
        tw_code_move(nullptr, 8, 16, 8),
        tw_code_remove(vm, 0),
        tw_stack_create(nullptr, nullptr, nullptr),
        tw_stack_enter(nullptr),
        tw_stack_leave(nullptr),
        tw_stack_switch(letters.stack.get(), nullptr),
        tw_safepoint(nullptr),
        tw_sample(nullptr, 0),
        tw_tick_add(vm, nullptr)}) {
    EXPECT_EQ(status, TW_INVALID_ARGUMENT);
  }
  EXPECT_STREQ(tw_last_error(), "tw_tick_add: an argument is null");
  EXPECT_EQ(errno, EDOM);
  tw_profile_free(nullptr);
  tw_stack_destroy(nullptr);
  tw_push(nullptr, 1);
  tw_pop(nullptr);
  EXPECT_EQ(tw_walk_frame(nullptr, 1, 0, 0), 0);
  EXPECT_EQ(tw_read(8, &state, sizeof(state)), 0);
}

TEST(ArgumentsTest, BadOptionsLeaveTheOldFileAlone) {
  const Scratch scratch;
  const std::string path = scratch.Write("old.tw", "precious");
  for (tw_profile_options options :
       {tw_profile_options{.mode = 9},
        {.flags = 1U << 30},
        {.engine = 9},
        {.frequency_hz = 2'000'000},
        {.signal = SIGKILL},
        {.signal = SIGSEGV},
        {.signal = -1},
        {.overhead_percent = 100},
        {.max_depth = 1U << 30},
        {.mode = TW_MODE_WALL, .flags = TW_PROFILE_NO_THREAD}}) {
    options.path = path.c_str();
    EXPECT_EQ(tw::StartProfile(options), nullptr);
  }
  const tw_profile_options unsized = {.path = path.c_str()};
  tw_profile* profile = nullptr;
  EXPECT_EQ(tw_profile_start(&unsized, &profile), TW_INVALID_ARGUMENT);
  EXPECT_EQ(profile, nullptr);
  EXPECT_EQ(ReadFile(path).value(), "precious");
  EXPECT_EQ(tw::StartProfile({.path = scratch.Path("no/a.tw").c_str()}),
            nullptr);
  EXPECT_NE(strstr(tw_last_error(), "No such file"), nullptr);
}

TEST(ArgumentsTest, BadCodeIsRefused) {
  const tw::Vm vm = tw::CreateVm();
  const tw_function f = {.size = sizeof(f), .name = "f"};
  const tw_line backwards[] = {{8, 1}, {4, 2}};
  const tw_line in_unknown_call[] = {{0, 1, 1}};
  const tw_inlined calls_itself[] = {{&f, 1, 1}};
  for (tw_code code :
       {tw_code{.start = 64, .length = 0},
        {.start = ~uintptr_t{0}, .length = 9},
        {.start = 64, .length = 16, .lines = backwards, .line_count = 2},
        {.start = 64, .length = 16, .lines = in_unknown_call, .line_count = 1},
        {.start = 64, .length = 16, .line_count = 1},
        {.start = 64,
        .length = 16,
        .inlined = calls_itself,
        .inlined_count = 1},
        {.start = 64, .length = 16, .unwind = TW_UNWIND_EH_FRAME},
        {.start = 64, .length = 16, .unwind = 9}}) {
    code.size = sizeof(code);
    code.function = &f;
    EXPECT_EQ(tw_code_add(vm.get(), &code), TW_INVALID_ARGUMENT);
  }
}

TEST(ArgumentsTest, WhatClashesWithRunningThingsIsAConflict) {
  const tw::Profile first =
      tw::StartProfile({.name = "a", .engine = TW_ENGINE_TIMER});
  for (tw_profile_options options : {tw_profile_options{.name = "a"},
                                     {.engine = TW_ENGINE_PERF},
                                     {.signal = SIGPROF},
                                     {.max_depth = 5},
                                     {.flags = TW_PROFILE_NO_THREAD}}) {
    options.size = sizeof(options);
    tw_profile* second = nullptr;
    EXPECT_EQ(tw_profile_start(&options, &second), TW_CONFLICT);
  }
  const tw_thread_tree* tree = nullptr;
  EXPECT_EQ(tw_profile_trees(first.get(), &tree), TW_CONFLICT);
  const LetterVm letters;
  EXPECT_EQ(tw_vm_destroy(letters.vm.get()), TW_CONFLICT);
}

TEST(ArgumentsTest, MistakesAreToldAndCounted) {
  const LetterVm letters;
  const tw::Stack other = tw::CreateStack(letters.vm.get());
  const tw::Profile profile = tw::StartProfile({.engine = TW_ENGINE_MANUAL});
  std::vector<std::string> told;
  tw_on_mistake(
      [](void* list, const char* message) {
        static_cast<decltype(told)*>(list)->emplace_back(message);
      },
      &told);
  tw_pop(letters.stack.get());
  EXPECT_EQ(tw_stack_enter(letters.stack.get()), TW_CONFLICT);
  EXPECT_EQ(tw_stack_leave(other.get()), TW_CONFLICT);
  tw_code_move(letters.vm.get(), 0x1000, 0x2000, 16);
  EXPECT_EQ(Finish(profile).Count("embedder_mistakes"), 4U);
  tw_on_mistake(nullptr, nullptr);
  ASSERT_EQ(told.size(), 4U);
  EXPECT_EQ(told[0], "tw_pop: the shadow stack is empty");
  EXPECT_EQ(told[3], "tw_code_move: no code of this VM starts at 0x1000");
  EXPECT_EQ(letters.stack->depth, 0U);
}

TEST(ArgumentsTest, SavesInTheFormatOfTheExtension) {
  const LetterVm letters;
  const tw::Profile profile = tw::StartProfile({.engine = TW_ENGINE_MANUAL});
  const tw_tick_frame frames[] = {{'b'}, {'a'}};
  const tw_tick tick = {sizeof(tick), frames, 2, 5000};
  ASSERT_EQ(tw_tick_add(letters.vm.get(), &tick), TW_OK);
  const Scratch scratch;
  const auto save = [&](const char* name, const char* format) {
    tw_profile_save(profile.get(), scratch.Path(name).c_str(), format);
    return ReadFile(scratch.Path(name)).value_or("not saved");
  };
  EXPECT_EQ(save("a.FOLDED", nullptr), "a;b 5\n");
  EXPECT_EQ(save("a.txt", "folded"), "a;b 5\n");
  EXPECT_TRUE(save("a.pb.gz", nullptr).starts_with("\x1f\x8b"));
  EXPECT_NE(save("a.json", nullptr).find("preprocessedProfileVersion"),
            std::string::npos);
  EXPECT_EQ(save("b", "png"), "not saved");
}

}  // namespace
}  // namespace tickwell::testing
