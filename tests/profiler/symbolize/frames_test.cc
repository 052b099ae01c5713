#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <ctime>
#include <random>

#include "profiler/symbolize/code_names.h"
#include "profiler/symbolize/jit_frames.h"
#include "profiler/symbolize/native_frames.h"
#include "tests/profiler/symbolize/fixture.h"

namespace tickwell::testing {
namespace {

using Strings = std::vector<std::string>;

constexpr int64_t kStartNs = 500'000'000'000;
constexpr uint64_t kPid = 77;

Profile NewRecording() {
  Profile profile;
  profile.weight_types = {{"cpu", "nanoseconds"}};
  profile.threads.push_back({.pid = kPid});
  profile.recording.start_monotonic_ns = kStartNs;
  profile.recording.start_unix_ns = (time(nullptr) - 5) * 1'000'000'000;
  return profile;
}

FrameId NativeFrame(Profile& profile, const Probe& probe,
                    std::string_view build_id = "") {
  return profile.frames.Intern(
      {.function = profile.InternNativeFunction("probe+0x10", "probe"),
       .category = Category::kNative,
       .module =
           profile.modules.Intern({profile.strings.Intern(probe.path),
                                   profile.strings.Intern(build_id), true}),
       .address = probe.address});
}

FrameId JitFrame(Profile& profile, uint64_t address) {
  return profile.frames.Intern({.function = profile.InternNativeFunction(
                                    fmt::format("{:#x}", address), ""),
                                .address = address});
}

void AddSample(Profile& profile, const std::vector<FrameId>& frames,
               int64_t time_ns = 0, size_t thread = 0) {
  profile.threads[thread].samples.Append(
      {.stack = profile.stacks.Intern(frames), .time_ns = time_ns}, 1);
}

// For each sample: "caller;callee:LINE", with "~" before an inlined frame.
Strings StacksOf(const Profile& profile, size_t thread = 0) {
  Strings stacks;
  for (StackId stack : profile.threads[thread].samples.stacks) {
    std::string text;
    for (; stack != StackId::kEmpty; stack = profile.stacks.parent(stack)) {
      const Frame& frame = profile.frames[profile.stacks.frame(stack)];
      text =
          fmt::format("{}{}{}{}{}", frame.is_inlined ? "~" : "",
                      profile.strings[profile.functions[frame.function].name],
                      frame.line == 0 ? "" : fmt::format(":{}", frame.line),
                      text.empty() ? "" : ";", text);
    }
    stacks.push_back(text);
  }
  return stacks;
}

TEST(NativeFramesTest, ExpandsInlinedFramesAndKeepsTheRest) {
  const Scratch scratch;
  const Probe probe = BuildProbe(scratch, {"gcc", "-g"});
  Profile profile = NewRecording();
  Frame native = profile.frames[NativeFrame(profile, probe)];
  native.is_runtime_internal = true;
  const FrameId script = profile.frames.Intern(
      {.function = profile.InternScriptFunction("f", "a.lua", 1), .line = 2});
  NativeFrame(profile, {"/no/samples/so/never/opened", 1});
  const Label label = {profile.strings.Intern("key"),
                       profile.strings.Intern("value")};
  profile.threads[0].samples.Append(
      {.stack = profile.stacks.Intern(
           std::vector{profile.frames.Intern(native), script}),
       .vm_state = profile.strings.Intern("gc"),
       .labels = profile.label_sets.Intern({label})},
      5);
  profile.threads[0].markers.push_back({profile.strings.Intern("mark")});

  const Profile named = NameNativeFrames(profile);
  EXPECT_EQ(StacksOf(named), Strings{"outer:14;~middle:10;~inner:6;f:2"});
  EXPECT_EQ(named.recording.warnings, Strings{});
  EXPECT_EQ(named.frames.size(), 4);
  EXPECT_FALSE(named.strings.Find("probe+0x10"));
  for (const Module& module : named.modules) EXPECT_FALSE(module.needs_symbols);
  for (const Frame& frame : named.frames) {
    if (frame.module == ModuleId::kNone) continue;
    const Function& function = named.functions[frame.function];
    EXPECT_TRUE(frame.is_runtime_internal);
    EXPECT_EQ(frame.category, Category::kNative);
    EXPECT_EQ(function.line, frame.line - 1);
    EXPECT_EQ(named.strings[function.file], scratch.Path("probe.c"));
    EXPECT_EQ(named.strings[named.resources[function.resource].name], "probe");
  }
  const Thread& thread = named.threads[0];
  EXPECT_EQ(thread.samples.weights[0][0], 5);
  EXPECT_EQ(named.strings[thread.samples.vm_states[0]], "gc");
  EXPECT_EQ(named.strings[named.label_sets[thread.samples.labels[0]][0].value],
            "value");
  EXPECT_EQ(named.strings[thread.markers[0].name], "mark");
}

TEST(NativeFramesTest, WarnsOnceForEachBinaryThatItCannotUse) {
  const Scratch scratch;
  const Probe probe = BuildProbe(scratch, {"gcc", "-g"});
  RunIn(scratch, {"strip", "-o", "stripped", "probe"});
  RunIn(scratch, {"dd", "if=probe", "of=cut", "bs=9000", "count=1"});
  for (const auto& [file, id, cause] :
       {std::tuple("gone", "", "No such file"),
        std::tuple("probe", "12", "changed since"),
        std::tuple("probe.c", "", "not an ELF"),
        std::tuple("cut", "", "truncated"),
        std::tuple("stripped", "", "stripped, so 100%")}) {
    Profile profile = NewRecording();
    for (const uint64_t address : {probe.address, probe.address - 1}) {
      AddSample(profile,
                {NativeFrame(profile, {scratch.Path(file), address}, id)});
    }
    const Profile named = NameNativeFrames(NameNativeFrames(profile));
    EXPECT_EQ(StacksOf(named), Strings(2, "probe+0x10"));
    ASSERT_EQ(named.recording.warnings.size(), 1) << file;
    EXPECT_NE(named.recording.warnings[0].find(cause), std::string::npos)
        << named.recording.warnings[0];
  }
}

class DumpWriter {
 public:
  explicit DumpWriter(uint32_t padding = 0, uint64_t flags = 0)
      : bytes_(Pack(0x4A695444, 1, 40, 62, padding, 0, uint64_t{0}, flags)) {}

  void Load(int64_t time_ns, uint64_t start, uint64_t size,
            const std::string& name) {
    Add(0, time_ns,
        Pack(0, 0, start, start, size, loads_++) + name + '\0' +
            std::string(size, 'x'));
  }
  void Move(int64_t time_ns, uint64_t index, uint64_t to) {
    Add(1, time_ns, Pack(0, 0, to, uint64_t{0}, to, uint64_t{0}, index));
  }
  void Lines(uint64_t start, const std::vector<JitLine>& lines) {
    std::string body = Pack(start, lines.size());
    for (const JitLine& line : lines) {
      body += Pack(start + line.offset, line.line, 0);
      body.append(line.file).push_back('\0');
    }
    Add(2, 0, body + std::string(-body.size() % 8, 0));
  }
  void Add(int type, int64_t time_ns, const std::string& body) {
    bytes_ +=
        Pack(type, static_cast<int>(16 + body.size()), kStartNs + time_ns);
    bytes_ += body;
  }
  const std::string& bytes() const { return bytes_; }

 private:
  template <typename... Numbers>
  static std::string Pack(Numbers... numbers) {
    return (std::string(reinterpret_cast<char*>(&numbers), sizeof numbers) +
            ...);
  }

  std::string bytes_;
  uint64_t loads_ = 0;
};

TEST(JitFramesTest, GivesEachSampleTheCodeOfItsTime) {
  struct Load {
    int64_t time_ns;
    uint64_t start, size;
  };
  for (uint64_t seed = 0; seed < 20; ++seed) {
    std::mt19937_64 random(seed);
    std::vector<Load> loads = {{0, 1, 64}};
    while (loads.size() < 30) {
      loads.push_back({loads.back().time_ns + static_cast<int>(random() % 9),
                       1 + random() % 60, random() % 20});
    }
    DumpWriter dump;
    for (size_t i = 0; i < loads.size(); ++i) {
      dump.Load(loads[i].time_ns, loads[i].start, loads[i].size,
                std::to_string(i));
    }
    const auto name_at = [&](uint64_t address, int64_t time_ns) {
      size_t i = loads.size() - 1;
      while (loads[i].time_ns > time_ns ||
             address - loads[i].start >= loads[i].size) {
        --i;
      }
      return std::to_string(i);
    };
    Profile profile = NewRecording();
    Strings expected;
    for (int i = 0; i < 300; ++i) {
      const int64_t time_ns = static_cast<int>(random() % 130);
      const uint64_t caller = 1 + random() % 3 * 20;
      const uint64_t callee = 1 + random() % 8 * 8;
      AddSample(profile, {JitFrame(profile, caller), JitFrame(profile, callee)},
                time_ns);
      expected.push_back(name_at(caller, time_ns) + ";" +
                         name_at(callee, time_ns));
    }
    ApplyJitLog(ReadJitDump(dump.bytes(), "d"), kPid, profile);
    ASSERT_EQ(StacksOf(profile), expected) << "seed " << seed;
    EXPECT_EQ(profile.recording.warnings, Strings{});
  }
}

TEST(JitFramesTest, MergesTiersAndFollowsLinesAndMoves) {
  DumpWriter dump(0xDEADBEEF);
  dump.Load(1, 0x100, 16, "JS:~f /a.js:3:9");
  dump.Lines(0x200,
             {{0x40, 4, "/a.js"}, {0x48, 5, "\xff"}, {0x4c, 90, "/b.js"}});
  dump.Add(4, 1, "unwinding information");
  dump.Load(2, 0x200, 16, "JS:*f /a.js:3:9");
  dump.Move(3, 1, 0x300);
  Profile profile = NewRecording();
  for (const uint64_t address : {0x100, 0x207, 0x208, 0x20c, 0x308, 0x310}) {
    AddSample(profile, {JitFrame(profile, address)}, 5);
  }
  const Scratch scratch;
  scratch.Write("jit-77.dump", dump.bytes());
  const Profile named = NameJitFrames(profile, {scratch.folder()});
  EXPECT_EQ(StacksOf(named), (Strings{"f", "f:4", "f:5", "f", "f:5", "0x310"}));
  EXPECT_EQ(named.functions.size(), 2);
  const Frame& interpreted = named.frames[FrameId{0}];
  const Frame& optimised = named.frames[FrameId{1}];
  EXPECT_EQ(named.DisplayName(optimised.function), "f (/a.js:3)");
  EXPECT_EQ(interpreted.category, Category::kInterpreter);
  EXPECT_EQ(optimised.category, Category::kJit);
  EXPECT_EQ(named.strings[optimised.subcategory], "TurboFan");
}

TEST(JitFramesTest, ReadsLinesWhoseFileNamesV8Garbled) {
  constexpr std::string_view kHeap("\xa3\x83\0\0\0\0\0\0\0\x22\xfc\0", 12);
  constexpr uint64_t kCode = 0x7f0000001000;
  DumpWriter dump(0xDEADBEEF);
  dump.Lines(kCode, {{0x40, 4, kHeap}, {0x44, 9, "node:fs"}, {0x48, 5, kHeap}});
  dump.Load(1, kCode, 16, "JS:o*f /srv/main.js:3:9");
  Profile profile = NewRecording();
  for (const uint64_t offset : {0, 4, 8}) {
    AddSample(profile, {JitFrame(profile, kCode + offset)}, 5);
  }
  ApplyJitLog(ReadJitDump(dump.bytes(), "d"), kPid, profile);
  EXPECT_EQ(StacksOf(profile), (Strings{"f:4", "f", "f:5"}));
  EXPECT_EQ(profile.recording.warnings, Strings{});
}

TEST(JitFramesTest, KeepsTheWholeRecordsOfACutDump) {
  DumpWriter dump;
  std::vector<size_t> ends = {dump.bytes().size()};
  for (int i = 0; i < 3; ++i) {
    dump.Load(i, 0x100 + 0x10 * i, 5, "name");
    ends.push_back(dump.bytes().size());
  }
  for (size_t size = 0; size <= ends.back(); ++size) {
    const JitLog log = ReadJitDump(dump.bytes().substr(0, size), "d");
    EXPECT_EQ(log.code.size(),
              std::count_if(ends.begin() + 1, ends.end(),
                            [size](size_t end) { return end <= size; }));
    EXPECT_EQ(log.damage.first().starts_with("d: cut short within"),
              std::count(ends.begin(), ends.end(), size) == 0);
  }
}

TEST(JitFramesTest, WarnsOfDisorderAndOfOtherClocks) {
  const auto outcome = [](uint64_t flags, int64_t first_ns, int64_t second_ns) {
    DumpWriter dump(0, flags);
    dump.Load(first_ns, 0x100, 8, "a");
    dump.Load(second_ns, 0x100, 8, "b");
    Profile profile = NewRecording();
    AddSample(profile, {JitFrame(profile, 0x100)}, 15);
    ApplyJitLog(ReadJitDump(dump.bytes(), "d"), kPid, profile);
    std::string text = StacksOf(profile)[0];
    for (const std::string& warning : profile.recording.warnings) {
      text += ", " + warning.substr(0, warning.find(';'));
    }
    return text;
  };
  EXPECT_EQ(outcome(0, 10, 20), "a");
  EXPECT_EQ(outcome(0, 20, 10), "b, d: its times are out of order");
  EXPECT_EQ(outcome(1, 10, 20),
            "b, d: its times are from the processor's clock");
  for (const int64_t far_ns : {-kStartNs, 1000 * kStartNs}) {
    EXPECT_EQ(outcome(0, far_ns, far_ns + 1),
              "b, d: its times are not from CLOCK_MONOTONIC");
  }
}

TEST(JitFramesTest, SurvivesRandomDamageToADump) {
  DumpWriter dump;
  dump.Lines(0x100, {{0, 4, "a.js"}, {4, 5, "\xff"}});
  dump.Load(1, 0x100, 8, "JS:*f a.js:3:9");
  dump.Move(2, 0, 0x104);
  std::mt19937_64 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string bytes = dump.bytes();
    bytes[random() % bytes.size()] = static_cast<char>(random());
    Profile profile = NewRecording();
    AddSample(profile, {JitFrame(profile, 0x105)}, 3);
    ApplyJitLog(ReadJitDump(bytes, "d"), kPid, profile);
    ASSERT_LE(profile.recording.warnings.size(), 1) << "round " << round;
  }
}

TEST(JitFramesTest, ReadsAPerfMapHoweverItWasSaved) {
  for (const char* text : {"a0 10 two words\nb0 8 g\n",
                           "\xef\xbb\xbf"
                           "0xA0 0X10 two words\r\n\r\n B0\t8  g",
                           "a0 10 two words\rb0 8 g\r"}) {
    Profile profile = NewRecording();
    AddSample(profile, {JitFrame(profile, 0xaf), JitFrame(profile, 0xb0)});
    ApplyJitLog(ReadPerfMap(text, "m"), kPid, profile);
    EXPECT_EQ(StacksOf(profile), Strings{"two words;g"});
    EXPECT_EQ(profile.recording.warnings, Strings{});
  }
  const JitLog log = ReadPerfMap("a0 10 f\nb0\nc0 1 g\nd", "m");
  EXPECT_EQ(log.code.size(), 2);
  EXPECT_EQ(log.damage.first(),
            "m:2: expected \"START SIZE name\", found \"b0\"");
}

TEST(JitFramesTest, UsesOnlyFreshFilesAndOnlyForTheirOwnProcess) {
  Profile profile = NewRecording();
  profile.threads.push_back({.pid = 78});
  profile.threads.push_back({.pid = 79});
  for (size_t thread = 0; thread < 3; ++thread) {
    AddSample(profile, {JitFrame(profile, 0xa0)}, 0, thread);
  }
  const Scratch scratch;
  scratch.Write("perf-77.map", "a0 1 first\na0 1 last\n");
  scratch.Write("perf-78.map", "a0 1 other\n");
  const std::string stale = scratch.Write("perf-79.map", "a0 1 stale\n");
  const timespec earlier[2] = {{time(nullptr) - 60}, {time(nullptr) - 60}};
  ASSERT_EQ(utimensat(AT_FDCWD, stale.c_str(), earlier, 0), 0);

  const Profile named = NameJitFrames(profile, {scratch.folder()});
  EXPECT_EQ(StacksOf(named, 0), Strings{"last"});
  EXPECT_EQ(StacksOf(named, 1), Strings{"other"});
  EXPECT_EQ(StacksOf(named, 2), Strings{"0xa0"});
  ASSERT_EQ(named.recording.warnings.size(), 2);
  EXPECT_NE(named.recording.warnings[0].find("reused"), std::string::npos);
  EXPECT_EQ(named.recording.warnings[1],
            stale + ": left by an earlier process with the same id; not used");
}

TEST(CodeNamesTest, TakesV8sNamesApart) {
  const auto parts = [](std::string_view text) {
    const CodeName name = ParseCodeName(text);
    return fmt::format("{}|{}|{}|{}|{}{}{}", name.function, name.file,
                       name.line, name.column, name.tier,
                       name.kind == FunctionKind::kBuiltin ? "built-in" : "",
                       name.is_runtime_internal ? ", internal" : "");
  };
  EXPECT_EQ(parts("JS:^get x /my app/a.js:5:15"),
            "get x|/my app/a.js|5|15|Sparkplug");
  EXPECT_EQ(parts("Eval:~ node:fs:1:1"), "(anonymous)|node:fs|1|1|Ignition");
  EXPECT_EQ(parts("JS:+f file:///my%20app/a.mjs:2:3"),
            "f|/my app/a.mjs|2|3|Maglev");
  EXPECT_EQ(parts("LazyCompile:*f [eval]:7"), "f|[eval]|7|0|TurboFan");
  EXPECT_EQ(parts("JS:~f :1:2"), "f||1|2|Ignition");
  EXPECT_EQ(parts("JS:fib-3-liftoff"), "fib-3||0|0|Liftoff");
  EXPECT_EQ(parts("Builtin:ArrayMap"), "ArrayMap||0|0|built-in");
  EXPECT_EQ(parts("BytecodeHandler:Add.Wide"),
            "AddWideHandler||0|0|built-in, internal");
  EXPECT_EQ(parts("void a.B.run(int)"), "void a.B.run(int)||0|0|");
  EXPECT_TRUE(
      ParseV8BuiltinSymbol("Builtins_InterpreterEntry")->is_runtime_internal);
}

}  // namespace
}  // namespace tickwell::testing
