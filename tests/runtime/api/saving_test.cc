// What the library writes by itself.

#include <fmt/core.h>

#include "profiler/base/files.h"
#include "tests/runtime/api/manual_ticks.h"
#include "tests/support/text.h"

namespace tickwell::testing {

template <typename T>
[[gnu::noinline]] void SampleInTemplate(T) {
  SampleHere();
  asm volatile("");
}

namespace {

using SavingTest = FramesTest;

TEST_F(SavingTest, EveryFormatNamesNativeFramesAndIsTheSameByPathOrCallback) {
  SampleInTemplate(1);
  tw_profile_stop(profile_.get());
  const Scratch scratch;
  for (const auto& [file, format, start] :
       {std::tuple("a.folded", tw_format_folded(), ""),
        std::tuple("a.json", tw_format_firefox(), "{\"threads\""),
        std::tuple("a.cpuprofile", tw_format_cpuprofile(), "{\"nodes\""),
        std::tuple("a.speedscope.json", tw_format_speedscope(), "{\"$schema\""),
        std::tuple("a.SVG", tw_format_svg(), "<"),
        std::tuple("a.txt", tw_format_text(), "Engine:"),
        std::tuple("a.tw", tw_format_tw(), "")}) {
    SCOPED_TRACE(file);
    const std::string bytes = Written(format);
    EXPECT_TRUE(Has(bytes, "tickwell::testing::SampleInTemplate")) << bytes;
    EXPECT_TRUE(bytes.starts_with(start)) << bytes;
    ASSERT_EQ(
        tw_profile_save(profile_.get(), scratch.Path(file).c_str(), nullptr),
        TW_OK);
    EXPECT_EQ(ReadFile(scratch.Path(file)).value(), bytes);
  }
  ASSERT_EQ(
      tw_profile_save(profile_.get(), scratch.Path("a.htm").c_str(), nullptr),
      TW_OK);
  EXPECT_TRUE(ReadFile(scratch.Path("a.htm"))->starts_with("<!doctype html>"));
}

TEST_F(SavingTest, ANodeHasItsNameModuleAndOffset) {
  SampleInTemplate(1);
  const tw_node* node = &Root();
  EXPECT_STREQ(node->module, "");
  while (node != nullptr && !Has(node->name, "::SampleInTemplate<int>(int)"))
    node = node->first_child;
  ASSERT_NE(node, nullptr);
  const Outcome named = RunProgram(
      {"addr2line", "-fCe", node->module, fmt::format("{:#x}", node->offset)});
  EXPECT_TRUE(Has(named.out, "SampleInTemplate<int>"))
      << named.out << named.err;
}

TEST_F(SavingTest, AFailingCallbackOrAFullDiskKeepsTheProfile) {
  const LetterVm letters;
  Tick(letters.vm.get(), {{'a'}});
  errno = EDOM;
  const auto fail = [](void* profile, const void*, size_t) {
    // No lock is held, so it may call the library.
    const tw_counter* counters = nullptr;
    EXPECT_EQ(tw_profile_counters(static_cast<tw_profile*>(profile), &counters),
              TW_CONFLICT);
    errno = EPIPE;
    return TW_UNAVAILABLE;
  };
  EXPECT_EQ(
      tw_profile_write(profile_.get(), tw_format_html(), fail, profile_.get()),
      TW_UNAVAILABLE);
  EXPECT_EQ(errno, EDOM);
  EXPECT_STREQ(tw_last_error(), "tw_profile_write: the callback failed");
  EXPECT_EQ(tw_profile_save_as(profile_.get(), tw_format_text(), "/dev/full"),
            TW_IO_ERROR);
  EXPECT_TRUE(Has(tw_last_error(), "No space left on device"));
  EXPECT_EQ(tw_profile_write(profile_.get(), nullptr, fail, nullptr),
            TW_INVALID_ARGUMENT);
  EXPECT_EQ(Written(tw_format_folded()), "a 1\n");
}

TEST_F(SavingTest, GcAndCompilationEndTheirSamples) {
  const LetterVm letters;
  for (const uint32_t state : {TW_STATE_SCRIPT, TW_STATE_GC, TW_STATE_COMPILER})
    Tick(letters.vm.get(), {{'a'}}, state);
  EXPECT_EQ(Stacks(), (Names{"a", "a(garbage collector)", "a(compiler)"}));
  EXPECT_TRUE(Has(Written(tw_format_cpuprofile()), "(garbage collector)"));
}

TEST_F(SavingTest, OnlyATwFileKeepsTheInterpretersFrames) {
  const LetterVm letters({.flags = TW_VM_FOLD_NATIVE});
  const tw::ScopedFrame frame(letters.stack.get(), 'a');
  SampleInTemplate(1);
  EXPECT_TRUE(Has(Written(tw_format_tw()), "SampleInTemplate"));
  EXPECT_TRUE(Has(Written(tw_format_folded()), ";a "))
      << Written(tw_format_folded());
  for (const tw_format* format :
       {tw_format_text(), tw_format_cpuprofile(), tw_format_svg()}) {
    EXPECT_FALSE(Has(Written(format), "SampleInTemplate"));
  }
}

}  // namespace
}  // namespace tickwell::testing
