#include "profiler/symbolize/symbolizer.h"

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <new>
#include <random>

#include "profiler/base/files.h"
#include "profiler/symbolize/demangle.h"
#include "profiler/symbolize/dwarf_file.h"
#include "profiler/symbolize/elf_file.h"
#include "profiler/symbolize/range_map.h"
#include "profiler/symbolize/unit_index.h"
#include "tests/profiler/symbolize/fixture.h"

namespace {
bool refuse_allocations = false;
}  // namespace

[[gnu::noinline]] void* operator new(size_t size) {
  void* memory = refuse_allocations ? nullptr : std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
[[gnu::noinline]] void* operator new(size_t size,
                                     const std::nothrow_t&) noexcept {
  return std::malloc(size);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept {
  std::free(memory);
}
[[gnu::noinline]] void operator delete(void* memory, size_t) noexcept {
  std::free(memory);
}

namespace tickwell::testing {
namespace {

using Words = std::vector<std::string>;

constexpr char kProbeFrames[] =
    "inner probe.c:6; middle probe.c:10; outer probe.c:14; ";

std::string FramesAt(Symbolizer& symbolizer, uint64_t address) {
  std::string text;
  for (const SourceFrame& frame : symbolizer.Lookup(address)) {
    text +=
        fmt::format("{} {}:{}; ", frame.function,
                    frame.file.substr(frame.file.rfind('/') + 1), frame.line);
  }
  return text;
}

// The frames, followed by the damage if there is any.
std::string Answer(const Probe& probe, const SymbolizerOptions& options = {}) {
  Result<Symbolizer> symbolizer = Symbolizer::Open(probe.path, options);
  if (!symbolizer) return symbolizer.error().message;
  const std::string frames = FramesAt(*symbolizer, probe.address);
  return frames + symbolizer->damage();
}

class BuildTest : public ::testing::TestWithParam<Words> {};

TEST_P(BuildTest, GivesInlinedFramesAndDefinitions) {
  if (!IsInstalled(GetParam()[0])) GTEST_SKIP();
  if (GetParam().back() == "-fuse-ld=lld" && !IsInstalled("ld.lld")) {
    GTEST_SKIP();
  }
  const Scratch scratch;
  const Probe probe = BuildProbe(scratch, GetParam());
  EXPECT_EQ(Answer(probe), kProbeFrames);
  EXPECT_EQ(Answer(probe, {.force_linear_scan = true}), kProbeFrames);

  Symbolizer symbolizer = *Symbolizer::Open(probe.path);
  const auto frames = symbolizer.Lookup(probe.address);
  EXPECT_EQ(frames.front().definition_line, 5);
  EXPECT_EQ(frames.back().definition_line, 13);
  EXPECT_EQ(frames.back().definition_file, scratch.Path("probe.c"));
  EXPECT_EQ(frames.back().file, scratch.Path("probe.c"));
}

INSTANTIATE_TEST_SUITE_P(
    Compilers, BuildTest,
    ::testing::Values(
        Words{"gcc", "-gdwarf-4"}, Words{"gcc", "-gdwarf-5"},
        Words{"gcc", "-g", "-gdwarf64"}, Words{"gcc", "-g", "-gz=zlib"},
        Words{"gcc", "-g", "-gz=zlib-gnu"},
        Words{"gcc", "-g", "-Wl,--compress-debug-sections=zstd"},
        Words{"gcc", "-g", "-gsplit-dwarf"}, Words{"gcc", "-g", "-flto"},
        Words{"gcc", "-g", "-fuse-ld=gold"}, Words{"gcc", "-g", "-fuse-ld=lld"},
        Words{"clang", "-gdwarf-4"},
        Words{"clang", "-gdwarf-5", "-ffunction-sections"}));

TEST(SymbolizerTest, CoversUnitsThatArangesOmit) {
  const Scratch scratch;
  scratch.Write("other.c", "int other(void) {\n return 1; }\n");
  RunIn(scratch, {"gcc", "-g", "-c", "other.c"});
  RunIn(scratch, {"objcopy", "-R", ".debug_aranges", "other.o"});
  const Probe probe = BuildProbe(scratch, {"gcc", "-g", "other.o"});
  const Probe other = {probe.path, AddressOfSymbol(probe.path, "other")};
  for (const bool linear : {false, true}) {
    EXPECT_EQ(Answer(probe, {.force_linear_scan = linear}), kProbeFrames);
    EXPECT_EQ(Answer(other, {.force_linear_scan = linear}),
              "other other.c:1; ");
  }
}

TEST(SymbolizerTest, ScansWhenTheIndexCannotBeAllocated) {
  const Scratch scratch;
  const Probe probe = BuildProbe(scratch, {"gcc", "-g"});
  const ElfFile file = *ElfFile::Open(probe.path);
  Damage damage;
  const auto dwarf = DwarfFile::Open(file, damage);
  const UnitIndex indexed(*dwarf, false, damage);
  ASSERT_TRUE(indexed.Find(probe.address));
  int differences = 0;
  refuse_allocations = true;
  const UnitIndex starved(*dwarf, false, damage);
  for (uint64_t address = 0; address < 2 * probe.address; ++address) {
    differences += starved.Find(address) != indexed.Find(address);
  }
  refuse_allocations = false;
  EXPECT_EQ(differences, 0);
}

TEST(SymbolizerTest, IgnoresTheLinesOfDiscardedFunctions) {
  const Scratch scratch;
  std::string unused = "void unused(void) {\n";
  for (int i = 0; i < 4000; ++i) unused += "  __asm__(\"nop; nop\");\n";
  scratch.Write("unused.h", unused + "}\n");
  const Probe probe =
      BuildProbe(scratch, {"gcc", "-g", "-include", "unused.h",
                           "-ffunction-sections", "-Wl,--gc-sections"});
  EXPECT_EQ(Answer(probe), kProbeFrames);
}

Probe BuildWithDebugLink(const Scratch& scratch, const Words& command) {
  Probe probe = BuildProbe(scratch, command);
  RunIn(scratch, {"objcopy", "--only-keep-debug", "probe", "probe.debug"});
  RunIn(scratch,
        {"objcopy", "--strip-all", "--add-gnu-debuglink=probe.debug", "probe"});
  return probe;
}

TEST(SymbolizerTest, FindsDebugFilesByLinkAndByBuildId) {
  const Scratch scratch;
  const Probe probe =
      BuildWithDebugLink(scratch, {"gcc", "-g", "-Wl,--build-id=0xabcdef01"});
  EXPECT_EQ(Answer(probe), kProbeFrames);
  RunIn(scratch, {"mkdir", "-p", ".build-id/ab"});
  RunIn(scratch, {"mv", "probe.debug", ".build-id/ab/cdef01.debug"});
  EXPECT_EQ(Answer(probe), " :0; ");
  EXPECT_EQ(Answer(probe, {.debug_folder = scratch.folder()}), kProbeFrames);
}

TEST(SymbolizerTest, RefusesTheDebugFileOfAnotherBuild) {
  for (const char* id : {"-Wl,--build-id", "-Wl,--build-id=none"}) {
    const Scratch scratch;
    const Scratch other;
    const Probe probe = BuildWithDebugLink(scratch, {"gcc", "-g", id});
    EXPECT_EQ(Answer(probe), kProbeFrames);
    BuildWithDebugLink(other, {"gcc", "-g", "-O2", id});
    RunIn(scratch, {"cp", other.Path("probe.debug"), "."});
    EXPECT_EQ(Answer(probe),
              fmt::format(" :0; {0}: its debug file is not used ({0}.debug: "
                          "from another build, or damaged)",
                          probe.path));
  }
}

TEST(SymbolizerTest, ReadsWhatDwzMovedToASharedFile) {
  if (!IsInstalled("dwz")) GTEST_SKIP();
  for (const char* form : {"--no-import-optimize", "--dwarf-5"}) {
    SCOPED_TRACE(form);
    const Scratch scratch;
    const Probe probe = BuildProbe(scratch, {"gcc", "-g"});
    RunIn(scratch, {"cp", "probe", "twin"});
    RunIn(scratch, {"dwz", form, "-m", "shared.debug", "probe", "twin"});
    EXPECT_EQ(Answer(probe), kProbeFrames);
    RunIn(scratch, {"rm", "shared.debug"});
    EXPECT_TRUE(Answer(probe).ends_with(
        "outer probe.c:14; " + probe.path +
        ": its shared debug file shared.debug is missing"));
  }
}

// Optimised C++ has inlined calls in several pieces, and cold parts.
constexpr char kInliningSource[] = R"(#include <algorithm>
struct Tally { int sum = 0; void Add(int n) { if (n < 0) throw n; sum += n; } };
int NAME(int* begin, int* end) {
  std::sort(begin, end);
  Tally tally;
  std::for_each(begin, end, [&](int n) { tally.Add(n); });
  return tally.sum;
})";

// Builds two units, so that the second's tables do not start at 0.
std::string BuildInlining(const Scratch& scratch, Words command) {
  for (const std::string name : {"one", "two"}) {
    scratch.Write(name + ".cc",
                  fmt::format("#define NAME {}\n{}", name, kInliningSource));
  }
  command.insert(command.end(), {"-O2", "-fPIC", "-c", "one.cc", "two.cc"});
  RunIn(scratch, command);
  RunIn(scratch, {"gcc", "-shared", "-o", "lib.so", "one.o", "two.o"});
  return scratch.Path("lib.so");
}

std::string AllAnswers(const std::string& path) {
  const GElf_Shdr text = ElfFile::Open(path)->FindSection(".text")->header;
  Symbolizer symbolizer = *Symbolizer::Open(path);
  std::string answers;
  for (uint64_t at = 0; at < text.sh_size; ++at)
    answers += FramesAt(symbolizer, text.sh_addr + at) + "\n";
  return answers + symbolizer.damage();
}

TEST(SymbolizerTest, SplitAndSharedDwarfGiveTheAnswersOfPlainDwarf) {
  for (const std::string compiler : {"gcc", "clang"}) {
    if (!IsInstalled(compiler)) continue;
    for (const std::string version : {"-gdwarf-4", "-gdwarf-5"}) {
      SCOPED_TRACE(compiler + version);
      const Scratch scratch;
      const std::string path = BuildInlining(scratch, {compiler, version});
      const std::string plain = AllAnswers(path);
      ASSERT_NE(plain.find("Tally::Add(int) two.cc:3; "), std::string::npos);
      if (compiler == "gcc" && IsInstalled("dwz")) {
        RunIn(scratch, {"cp", "lib.so", "twin"});
        RunIn(scratch, {"dwz", "--dwarf-5", "-m", "shared", "lib.so", "twin"});
        EXPECT_TRUE(AllAnswers(path) == plain) << "dwz";
      }
      BuildInlining(scratch, {compiler, version,
                              compiler == "gcc" ? "-gsplit-dwarf"
                                                : "-gsplit-dwarf=single"});
      EXPECT_TRUE(AllAnswers(path) == plain) << "split";
      if (compiler != "gcc") continue;
      RunIn(scratch, {"objcopy", "--compress-debug-sections=zstd", "one.dwo"});
      RunIn(scratch,
            {"objcopy", "--compress-debug-sections=zlib-gnu", "two.dwo"});
      RunIn(scratch, {"objcopy", "--compress-debug-sections=zlib", "lib.so"});
      EXPECT_TRUE(AllAnswers(path) == plain) << "compressed";
      RunIn(scratch, {"cp", "one.dwo", "two.dwo"});
      EXPECT_TRUE(AllAnswers(path).ends_with(
          "two.dwo: from another build, or damaged)"));
    }
  }
}

TEST(SymbolizerTest, SurvivesRandomDamageToASplitUnit) {
  const Scratch scratch;
  const Probe probe = BuildProbe(scratch, {"gcc", "-g", "-gsplit-dwarf"});
  const std::string whole = *ReadFile(scratch.Path("probe.dwo"));
  std::mt19937_64 random(1);
  int intact = 0;
  for (int round = 0; round < 500; ++round) {
    std::string bytes = whole;
    bytes[random() % bytes.size()] = static_cast<char>(random());
    scratch.Write("probe.dwo", bytes);
    intact += Answer(probe) == kProbeFrames;
  }
  EXPECT_GT(intact, 0);
  EXPECT_LT(intact, 500);
}

TEST(SymbolizerTest, RefusesAChangedBinary) {
  const Scratch scratch;
  const Probe probe =
      BuildProbe(scratch, {"gcc", "-g", "-Wl,--build-id=0xabcdef01"});
  EXPECT_EQ(Answer(probe, {.build_id = "abcdef01"}), kProbeFrames);
  EXPECT_EQ(
      Answer(probe, {.build_id = "1234"}),
      probe.path +
          ": changed since it was recorded (build id abcdef01, was 1234)");
}

TEST(SymbolizerTest, LendsNoExportedNameToAStrippedFunction) {
  for (const char* style : {"-Wl,--hash-style=gnu", "-Wl,--hash-style=sysv"}) {
    const Scratch scratch;
    const Probe probe = BuildProbe(scratch, {"gcc", "-rdynamic", style});
    const uint64_t outer = AddressOfSymbol(probe.path, "outer");
    const uint64_t exported = AddressOfSymbol(probe.path, "exported");
    RunIn(scratch, {"strip", "probe"});
    Symbolizer symbolizer = *Symbolizer::Open(probe.path);
    EXPECT_EQ(FramesAt(symbolizer, exported + 1), "exported :0; ");
    EXPECT_EQ(FramesAt(symbolizer, probe.address), " :0; ");
    EXPECT_EQ(symbolizer.NameByAddress(probe.address),
              fmt::format("probe+{:#x}", outer));
    EXPECT_EQ(symbolizer.NameByAddress(0x7fff0000), "0x7fff0000");
  }
}

TEST(SymbolizerTest, NamesAssemblyWithoutASize) {
  const Scratch scratch;
  scratch.Write("bare.S",
                ".text\n.globl bare\nbare: nop; nop; nop; nop; ret\n");
  const Probe probe = BuildProbe(scratch, {"gcc", "-g", "bare.S"});
  EXPECT_EQ(Answer({probe.path, AddressOfSymbol(probe.path, "bare") + 4}),
            "bare bare.S:3; ");
}

TEST(SymbolizerTest, ATruncatedBinaryStillHasItsExportedNames) {
  const Scratch scratch;
  const Probe probe = BuildProbe(scratch, {"gcc", "-g", "-rdynamic"});
  const std::string bytes = *ReadFile(probe.path);
  const Probe cut = {scratch.Write("cut", bytes.substr(0, bytes.size() - 3000)),
                     AddressOfSymbol(probe.path, "exported")};
  EXPECT_EQ(Answer(cut),
            fmt::format("exported :0; {}: truncated: ends at byte {}, before "
                        "its section table",
                        cut.path, bytes.size() - 3000));
}

TEST(SymbolizerTest, DamageToOneSectionSparesTheOthers) {
  const Scratch scratch;
  const Probe probe = BuildProbe(scratch, {"gcc", "-g"});
  const ElfFile file = *ElfFile::Open(probe.path);
  const auto answer_without = [&](std::string_view section) {
    const GElf_Shdr& header = file.FindSection(section)->header;
    std::string bytes(file.bytes());
    bytes.replace(header.sh_offset, header.sh_size, header.sh_size, '\x7e');
    return Answer({scratch.Write("bad", bytes), probe.address});
  };
  const std::string damaged = scratch.Path("bad") + ": damaged: ";
  EXPECT_EQ(answer_without(".debug_aranges"),
            kProbeFrames + damaged + ".debug_aranges at byte 0");
  EXPECT_EQ(answer_without(".debug_line"),
            "inner :0; middle :10; outer probe.c:14; " + damaged +
                ".debug_line at byte 0");
  EXPECT_EQ(answer_without(".debug_info"),
            "outer probe.c:0; " + damaged + ".debug_info at byte 0");
}

TEST(SymbolizerTest, SurvivesRandomDamage) {
  for (const char* flag : {"-gdwarf-4", "-gdwarf-5", "-gz"}) {
    const Scratch scratch;
    const Probe probe = BuildProbe(scratch, {"gcc", "-g", flag});
    const std::string whole = *ReadFile(probe.path);
    std::mt19937_64 random(1);
    int intact = 0;
    for (int round = 0; round < 300; ++round) {
      std::string bytes = whole;
      for (int i = 0; i < 4; ++i) {  // Code and padding lie between the two.
        bytes[i == 0 ? random() % 1500 : bytes.size() - 1 - random() % 6000] =
            static_cast<char>(random());
      }
      if (round % 10 == 0) bytes.resize(random() % bytes.size());
      const Probe bad = {scratch.Write("bad", bytes), probe.address};
      const std::string answer = Answer(bad);
      ASSERT_EQ(answer, Answer(bad, {.force_linear_scan = true}))
          << flag << ", round " << round;
      intact += answer == kProbeFrames;
    }
    EXPECT_GT(intact, 0);
    EXPECT_LT(intact, 300);
  }
}

TEST(SymbolizerTest, NamesTheVdso) {
  void* vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
  void* function = vdso ? dlsym(vdso, "__vdso_clock_gettime") : nullptr;
  Dl_info info = {};
  if (function == nullptr || dladdr(function, &info) == 0) GTEST_SKIP();
  const uint64_t address =
      static_cast<char*>(function) - static_cast<char*>(info.dli_fbase);
  EXPECT_EQ(Symbolizer::Open("[vdso]")->Lookup(address).back().function,
            "clock_gettime");
}

TEST(DemangleTest, KnowsCxxAndBothFormsOfRust) {
  EXPECT_EQ(Demangle("_ZN2vm3RunEPKci"), "vm::Run(char const*, int)");
  EXPECT_EQ(Demangle("_ZN4core3fmt5write17h0123456789abcdefE"),
            "core::fmt::write");
  EXPECT_EQ(Demangle("_RNvNtCs1234_7mycrate3foo3bar"), "mycrate::foo::bar");
  EXPECT_EQ(Demangle("_Znot mangled"), "_Znot mangled");
  const std::string long_name(3000, 'a');
  EXPECT_EQ(Demangle("_Z3000" + long_name + "v"), long_name + "()");
  EXPECT_EQ(Demangle("_Z1f" + std::string(8000, 'P')).size(), 8004);
}

TEST(DemangleTest, JoinsCopiesOfAFunction) {
  EXPECT_EQ(Demangle("_ZN2vm3RunEv.cold"), "vm::Run()");
  EXPECT_EQ(Demangle("parse.constprop.0.isra.0"), "parse");
  EXPECT_EQ(Demangle("memcpy@@GLIBC_2.14"), "memcpy");
  EXPECT_EQ(Demangle("outer.__part.2"), "outer");
  EXPECT_EQ(Demangle("_ZN2vm3RunEv.__part.12"), "vm::Run()");
  EXPECT_EQ(Demangle("parse.part.0"), "parse.part.0");
  EXPECT_EQ(Demangle("main.coldStart"), "main.coldStart");
}

TEST(RangeMapTest, AgreesWithAScan) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    std::vector<AddressRange> ranges(random() % 12);
    for (AddressRange& range : ranges) {
      range = {random() % 30, random() % 40, random() % 100};
    }
    const RangeMap map(ranges);
    for (uint64_t address = 0; address < 42; ++address) {
      const AddressRange* best = nullptr;
      for (const AddressRange& range : ranges) {
        if (!range.Contains(address)) continue;
        if (best == nullptr || best->YieldsTo(range)) best = &range;
      }
      ASSERT_EQ(map.Find(address),
                best ? std::optional(best->value) : std::nullopt)
          << "seed " << seed << ", address " << address;
    }
  }
}

}  // namespace
}  // namespace tickwell::testing
