// Runs the real `tickwell` on small profiles.

#pragma once

#include <gtest/gtest.h>
#include <rapidjson/document.h>
#include <rapidjson/pointer.h>

#include <string>
#include <vector>

#include "profiler/formats/save.h"
#include "tests/support/process.h"

#define EXPECT_HAS(text, part) \
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, text)
#define EXPECT_LACKS(text, part) \
  EXPECT_PRED_FORMAT2(::testing::IsNotSubstring, part, text)

namespace tickwell::testing {

// Thread "main" runs work() for 0.6 s, on two lines, and then collects garbage
// for 0.1 s. Thread "helper" is in unnamed code for 0.3 s.
inline Profile RecordedProfile() {
  Profile profile;
  profile.weight_types = {{"cpu", "nanoseconds"}};
  profile.recording = {.engine = "timer",
                       .mode = "cpu",
                       .period_ns = 4'000'000,
                       .requested_period_ns = 1'000'000,
                       .duration_ns = 700'000'000,
                       .cpu_time_ns = 1'250'000'000,
                       .counters = {{"ring_full", "the ring had no room", 7},
                                    {"never_lost", "", 0}},
                       .warnings = {"the rate was lowered"}};
  const auto script = [&](const char* name, uint32_t start, uint32_t line) {
    return profile.frames.Intern(
        {profile.InternScriptFunction(name, "app.lua", start), line,
         Category::kJit, 0, profile.strings.Intern("baseline")});
  };
  const FrameId top = script("top", 6, 7);
  const FrameId vm = profile.frames.Intern(
      {.function = profile.InternNativeFunction("vm_execute", "libvm.so"),
       .is_runtime_internal = true});
  const FrameId sweep = profile.frames.Intern(
      {profile.InternNativeFunction("sweep", "libvm.so"), 0, Category::kGc});
  const FrameId unnamed =
      profile.frames.Intern({profile.InternNativeFunction("0x7f00", "")});
  const LabelSetId login = profile.InternLabels(
      {{profile.strings.Intern("route"), profile.strings.Intern("/login")}});

  profile.threads = {{.name = "main", .tid = 11},
                     {.name = "helper", .tid = 12}};
  const auto add = [&](int thread, const std::vector<FrameId>& frames,
                       int64_t start_ms, uint32_t ms, const char* state,
                       LabelSetId labels) {
    profile.threads[thread].samples.Append(
        {profile.stacks.Intern(frames), start_ms * 1'000'000, ms / 4,
         profile.strings.Intern(state), labels},
        ms * 1e6);
  };
  add(0, {top, vm, script("work", 1, 2), vm}, 0, 400, "script", login);
  add(0, {top, vm, script("work", 1, 3)}, 400, 200, "script", {});
  add(0, {top, sweep}, 600, 100, "GC", {});
  add(1, {unnamed}, 0, 300, "script", {});
  return profile;
}

class CommandsTest : public ::testing::Test {
 protected:
  using Words = std::vector<std::string>;

  void SetUp() override { Save("app.tw", RecordedProfile()); }

  void Save(const char* name, const Profile& profile) {
    ASSERT_TRUE(SaveProfile(profile, Format::kTw, scratch_.Path(name)));
  }

  Outcome Tickwell(const Words& words) {
    return RunTickwell(words, {.directory = scratch_.folder()});
  }

  // What a command that must succeed prints.
  std::string Output(const Words& words) {
    const Outcome outcome = Tickwell(words);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return outcome.out;
  }

  // What a command that must be refused says.
  std::string Complaint(const Words& words) {
    const Outcome outcome = Tickwell(words);
    EXPECT_TRUE(outcome.exit_code == 1 || outcome.exit_code == 2)
        << outcome.exit_code;
    return outcome.err;
  }

  void ParseJson(const std::string& text) {
    json_.Parse<rapidjson::kParseValidateEncodingFlag>(text.c_str());
    ASSERT_FALSE(json_.HasParseError());
  }

  void ReadJson(Words words, const char* file = "app.tw") {
    words.insert(words.begin(), {"report", file, "--json"});
    ParseJson(Output(words));
  }

  // A value of the last JSON read, as text.
  std::string At(const char* pointer) {
    const rapidjson::Value* value = rapidjson::Pointer(pointer).Get(json_);
    if (value == nullptr) return "absent";
    if (value->IsString()) return value->GetString();
    if (value->IsBool()) return value->GetBool() ? "true" : "false";
    return value->IsNumber() ? fmt::format("{}", value->GetDouble()) : "other";
  }

  Scratch scratch_;
  rapidjson::Document json_;
};

}  // namespace tickwell::testing
