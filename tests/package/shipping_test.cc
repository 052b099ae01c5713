// What a runtime needs to ship the library to users who have no `tickwell`.

#include <fmt/core.h>

#include "tests/package/unpacked.h"
#include "tests/support/findings.h"

namespace tickwell::testing {
namespace {

class ShippingTest : public PackageTest {
 protected:
  void BuildSaver(std::string_view flags = "",
                  std::string_view library_flags = "") {
    scratch_.Write(
        "work.c",
        "void in_library(int (*sample)(void*, long)) { sample(0, 1000); }");
    Output(fmt::format(R"sh(
      cc -shared -fPIC work.c -o libwork.so {}
      cc -I "$ROOT/include" "$TESTS/hosts/saves.c" -o saves "$PWD/libwork.so" \
        "$ROOT/lib/libtickwell.a" -lz -lm {})sh",
                       library_flags, flags));
  }

  Findings RecordStaticRuntime(std::string_view link_flags,
                               std::string_view record_flags = "") {
    scratch_.Write("vm.c", R"(
      #include <tickwell/tickwell.h>
      #include <time.h>
      int main(void) {
        const tw_vm_options options = {sizeof(options)};
        const tw_function function = {sizeof(function), "scripted"};
        tw_vm* vm;
        tw_stack* stack;
        if (tw_vm_create(&options, &vm) || tw_function_define(vm, 1, &function) ||
            tw_stack_create(vm, NULL, &stack) || tw_stack_enter(stack)) return 1;
        tw_push(stack, 1);
        while (clock() < CLOCKS_PER_SEC / 5) for (volatile int i = 0; i < 100000; ++i) {}
        tw_pop(stack);
      })");
    Output(fmt::format(R"sh(
      cc -I "$ROOT/include" vm.c -o vm "$ROOT/lib/libtickwell.a" -lz -lm -s -Wl,--gc-sections {}
      "$ROOT/bin/tickwell" record {} -o out.tw -- ./vm)sh",
                       link_flags, record_flags));
    return Findings::OfFile(output_);
  }
};

TEST_F(ShippingTest, EveryLinkerTakesInOnlyTheWritersThatAreCalled) {
  for (const char* linker : {"bfd", "gold", "lld"}) {
    for (const char* flags : {"", "-O2 -Wl,--gc-sections"}) {
      SCOPED_TRACE(fmt::format("{} {}", linker, flags));
      BuildSaver(fmt::format("-DWANTS_PAGE -fuse-ld={} {}", linker, flags));
      EXPECT_EQ(
          Output("rm -f a.*; ./saves : a.html a.txt; ls a.*; head -1 a.html"),
          "tw_profile_save: the format text is not linked in; a static link "
          "takes it in if the program calls tw_format_text\n"
          "a.html\n<!doctype html>\n");
    }
  }
  BuildSaver();
  EXPECT_EQ(Output("grep -c doctype saves || true"), "0\n");
}

TEST_F(ShippingTest, RecordShowsAStaticRuntimesFramesOrSaysWhyNot) {
  for (const std::string linker : {"bfd", "gold", "lld"}) {
    SCOPED_TRACE(linker);
    const Findings hidden = RecordStaticRuntime("-fuse-ld=" + linker);
    EXPECT_EQ(hidden.Total("scripted"), 0);
    EXPECT_TRUE(hidden.Warns("vm has a private copy of libtickwell"));
    const Findings shown = RecordStaticRuntime("-rdynamic -fuse-ld=" + linker);
    EXPECT_GT(shown.Total("scripted"), 0.5) << shown.Dump();
    EXPECT_FALSE(shown.Warns("private copy"));
  }
}

TEST_F(ShippingTest, AskingForCrashReportsDoesNotHarmAStaticRuntime) {
  const Findings without = RecordStaticRuntime("-rdynamic", "--crash-report");
  EXPECT_GT(without.Total("scripted"), 0.5);
  EXPECT_TRUE(without.Warns("does not export the crash handler"));
  const Findings with = RecordStaticRuntime(
      "-rdynamic -u tw_crash_handler_install", "--crash-report");
  EXPECT_GT(with.Total("scripted"), 0.5);
  EXPECT_FALSE(with.Warns("crash handler"));
}

TEST_F(ShippingTest, ASharedLibraryThatHoldsTheArchiveExportsNothingElseOfIt) {
  EXPECT_EQ(Output(R"sh(
    cc -shared -o libvm.so -Wl,-z,defs,--whole-archive "$ROOT/lib/libtickwell.a" -Wl,--no-whole-archive -lz -lm
    nm -Dj --defined-only libvm.so | cut -c1-3 | sort -u)sh"),
            "tw_\n");
}

TEST_F(ShippingTest,
       AReplacedLibraryLendsNoNameAndAReplacedProgramKeepsItsOwn) {
  for (const char* flags : {"-Wl,--build-id", "-Wl,--build-id=none"}) {
    BuildSaver("", flags);
    const std::string folded = Output(fmt::format(R"sh(
      cc -shared -fPIC -Din_library=impostor work.c -o new.so {}
      ./saves 'mv new.so libwork.so; rm saves; echo >saves' a.folded; rm saves; cat a.folded)sh",
                                                  flags));
    EXPECT_TRUE(Has(folded, ";main;libwork.so+0x")) << folded;
  }
}

TEST_F(ShippingTest, ADamagedLibraryHarmsNobody) {
  BuildSaver();
  Output(R"sh(
    cp libwork.so whole.so
    size=$(stat -c %s whole.so)
    RANDOM=14
    for ((round = 0; round < 30; ++round)); do
      head -c $((round % 3 ? size : RANDOM % size)) whole.so >damaged.so
      for ((hit = 0; hit < 20; ++hit)); do
        printf '\377\377' | dd of=damaged.so conv=notrunc status=none bs=1 \
          seek=$((hit % 10 ? size - RANDOM % 3000 : RANDOM % 700))
      done
      rm libwork.so; cp whole.so libwork.so
      ./saves 'mv damaged.so libwork.so' a.folded
      grep -q ';main;' a.folded
    done)sh");
}

TEST_F(ShippingTest, ASavedFileGainsLinesFromItsBinariesAndNeedsNoneOfThem) {
  BuildSaver("", "-g");
  Output("./saves : a.tw");
  const std::string report = R"("$ROOT/bin/tickwell" report a.tw --lines 2>&1)";
  EXPECT_TRUE(Has(Output(report), "work.c:1  in_library"));
  const std::string without = Output("rm libwork.so; " + report);
  EXPECT_TRUE(Has(without, "in_library") && !Has(without, "libwork.so:"))
      << without;
}

TEST_F(ShippingTest, WithTickwellDisabledEveryCallCompilesAndNothingIsLinked) {
  EXPECT_EQ(
      Output(
          R"sh(bash "$TESTS/compile_disabled.sh" "$ROOT/include" cc c++ -O0 && ./disabled_c && ./disabled_cpp)sh"),
      "");
}

TEST_F(ShippingTest, RecordLoadsAnotherPersonsAdapter) {
  scratch_.Write("vm.c", R"c(
    #include <time.h>
    const char* volatile running_script = "first";
    static void work(long us) { while (clock() < us) for (volatile int i = 0; i < 20000; ++i); }
    int main(void) { work(100000), running_script = "described", work(400000); })c");
  Output(R"sh(
    cc -rdynamic vm.c -o vm
    cc -shared -fPIC -I "$ROOT/include" "$TESTS/hosts/adapter.c" -o toy.so -L "$ROOT/lib" -ltickwell
    "$ROOT/bin/tickwell" record -o out.tw --adapter toy.so --adapter ./toy.so -- sh -c 'cd /; "$OLDPWD/vm"')sh");
  const Findings found = Findings::OfFile(output_);
  EXPECT_NEAR(found.Total("listed"), 0.25, 0.1) << found.Dump();
  EXPECT_NEAR(found.Under({"main", "described"}), 0.75, 0.1) << found.Dump();
  EXPECT_EQ(found.Under({"listed", "listed"}), 0);
  EXPECT_TRUE(found.Warns("this adapter is a toy"));

  const auto complaint = [&](const char* flags) {
    return Shell(fmt::format(R"("$ROOT/bin/tickwell" record {} ./vm)", flags))
        .err;
  };
  EXPECT_TRUE(Has(complaint("--adapter toy.so --mode alloc"),
                  "this runtime has no allocator"));
  EXPECT_TRUE(Has(complaint("--adapter absent.so"), "cannot open absent.so"));
  EXPECT_TRUE(Has(complaint("--adapter vm.c"), "vm.c: not an ELF binary"));
  EXPECT_TRUE(Has(complaint("--adapter vm"), "exports tw_adapter_attach"));
}

}  // namespace
}  // namespace tickwell::testing
