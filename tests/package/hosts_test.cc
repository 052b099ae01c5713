// Other people's programs, built outside the checkout with their own tools.

#include "tests/package/unpacked.h"
#include "tests/support/findings.h"

namespace tickwell::testing {
namespace {

class HostsTest : public PackageTest {
 protected:
  void ExpectProfilesItself(const std::string& host, std::string_view says) {
    SCOPED_TRACE(host);
    EXPECT_EQ(Output("rm -f out.tw; " + host), says);
    Output(R"("$ROOT/bin/tickwell" convert out.tw -o out.tw)");
    const Findings found = Findings::OfFile(output_);
    EXPECT_GT(found.Under({"main", "count_remainders"}), 0.5) << found.Dump();
  }

  bool LoadsTheLibrary(const std::string& host) {
    return Has(Output("readelf -d " + host), "libtickwell.so");
  }
};

TEST_F(HostsTest, ACProgramIsBuiltWithPkgConfig) {
  // pkg-config escapes the space in the path, for make or eval to read.
  Output(R"sh(
    eval "cc -c \"\$TESTS/hosts/host.c\" $(pkg-config --cflags tickwell)"
    eval "c++ -std=c++20 -c \"\$TESTS/hosts/table.cc\" $(pkg-config --cflags tickwell)"
    for name in tickwell tickwell-static; do
      eval "cc host.o table.o -o $name $(pkg-config --libs $name) -lstdc++ -lm"
      eval "cc -O2 -DNDEBUG -Wl,--gc-sections \"\$TESTS/hosts/host.c\" table.o -o $name-fast \
        $(pkg-config --cflags --libs $name) -lstdc++ -lm"
    done)sh");
  ExpectProfilesItself("./tickwell-fast", "505 remainders\n");
  ExpectProfilesItself("./tickwell-static-fast", "505 remainders\n");
  ExpectProfilesItself("./tickwell", "505 remainders\n");
  ExpectProfilesItself("./tickwell-static", "505 remainders\n");
  EXPECT_TRUE(LoadsTheLibrary("tickwell"));
  EXPECT_FALSE(LoadsTheLibrary("tickwell-static"));
  EXPECT_EQ("tickwell " + Output("pkg-config --modversion tickwell-lua"),
            Output(R"("$ROOT/bin/tickwell" --version)"));
}

TEST_F(HostsTest, ACppProgramWithItsOwnAllocatorIsBuiltWithCMake) {
  Output(R"sh(
    for type in Debug Release; do
      cmake -S "$TESTS/hosts" -B $type -DCMAKE_BUILD_TYPE=$type "-DCMAKE_PREFIX_PATH=$ROOT"
      cmake --build $type -j2
    done)sh");
  for (const char* host : {"Debug/shared_host", "Debug/static_host",
                           "Release/shared_host", "Release/static_host"}) {
    ExpectProfilesItself(
        host,
        "505 remainders\n"
        "tw_profile_save: cannot write no/out.tw: No such file or directory\n"
        "0 allocations by Tickwell\n");
  }
  EXPECT_FALSE(LoadsTheLibrary("Debug/static_host"));
}

TEST_F(HostsTest, TheStaticLibraryCatchesItsOwnExceptionsInACProgram) {
  EXPECT_EQ(Output(R"sh(
    cc -I "$ROOT/include" "$TESTS/hosts/out_of_memory.c" "$ROOT/lib/libtickwell.a" -lz -lm
    ./a.out)sh"),
            "tw_function_define: out of memory\n");
}

TEST_F(HostsTest, BothLibrariesDefineOnlyTheApiAndNeedNoCppLibrary) {
  EXPECT_EQ(Output(R"sh(
    cd "$ROOT/lib"
    diff <(nm -gj --defined-only libtickwell.a | grep . | grep -Ev ':$|[.]tickwell$' | sort) <(nm -Dj --defined-only libtickwell.so | sort)
    nm -Dj --defined-only libtickwell.so | cut -c1-3 | sort -u
    nm -uj libtickwell.a | grep -E '^(_Zn|_Zd|_Unwind|__cxa_throw)' || true)sh"),
            "tw_\n");
}

}  // namespace
}  // namespace tickwell::testing
