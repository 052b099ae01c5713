// Tables and their statistics, in programs built against the package.

#include "tests/package/unpacked.h"
#include "tests/support/manual.h"

namespace tickwell::testing {
namespace {

class PackagedTablesTest : public PackageTest {
 protected:
  static constexpr char kStrictC[] =
      R"(cc -std=c99 -pedantic -Wall -Wextra -Wshadow -Wconversion -Werror -I "$ROOT/include" )";
  static constexpr char kShared[] =
      R"( -L "$ROOT/lib" "-Wl,-rpath,$ROOT/lib" -ltickwell)";

  void Build(const std::string& arguments) { Output(kStrictC + arguments); }
};

TEST_F(PackagedTablesTest, TheTableInCNeedsNoLibraryWithoutStatistics) {
  scratch_.Write("host.c", ExamplesIn("docs/hash-table-c.md", "c").at(0));
  Build("-O2 -DNDEBUG host.c");
  EXPECT_EQ(Output("./a.out x y x"), "x 2\ny 1\n");
  Build(std::string("host.c") + kShared);
  EXPECT_TRUE(Has(Output("TICKWELL_STATS=1 ./a.out $(seq 100) 2>&1"),
                  "table \"symbols\" (1 destroyed): probes are close"));
}

TEST_F(PackagedTablesTest,
       TheCallsOfAnOwnTableCompileToNothingWithoutStatistics) {
  const std::string source =
      ExamplesIn("docs/hash-table-statistics.md", "c").at(0);
  scratch_.Write("host.c", source);
  Build(std::string("host.c") + kShared);
  EXPECT_TRUE(Has(Output("TICKWELL_STATS=1 ./a.out 2>&1"),
                  "some low bits of the hash never change"));
  Output(R"(sed -E '/tw_stats_|passed;/d' host.c >bare.c)");
  Build("-O2 -DNDEBUG -S host.c");
  Output(R"(cc -std=c99 -I "$ROOT/include" -O2 -DNDEBUG -S bare.c)");
  EXPECT_EQ(
      Output("diff <(grep -v '^\\s*[.]' host.s) <(grep -v '^\\s*[.]' bare.s)"),
      "");
}

TEST_F(PackagedTablesTest, ADebugHostMakesTheLibrarysTablesCount) {
  scratch_.Write("host.c", R"(
    #include <stdio.h>
    #include <tickwell/stats.h>
    static void print(void* file, const char* text, size_t size) { fwrite(text, 1, size, file); }
    int main(void) {
      tw_vm* vm;
      return tw_vm_create(NULL, &vm) ||
             tw_function_define(vm, 1, &(tw_function){.size = sizeof(tw_function), .name = "f"}) ||
             tw_drain() || tw_stats_dump(TW_STATS_TEXT, print, stdout);
    })");
  for (const std::string library :
       {kShared, R"( "$ROOT/lib/libtickwell.a" -lz -lm)"}) {
    Build("host.c" + library);
    EXPECT_TRUE(Has(Output("./a.out"), "table \"code entries\"")) << library;
  }
#if defined(NDEBUG) && !defined(TICKWELL_STATS)  // As the library then is.
  Build(std::string("-DNDEBUG host.c") + kShared);
  EXPECT_TRUE(Has(Output("./a.out"), "no table has statistics"));
#endif
}

TEST_F(PackagedTablesTest, OneDumpShowsAHostAndTheStaticLibraryInIt) {
  scratch_.Write("host.c", R"(
    #include <tickwell/stats.h>
    int count_remainders(int divisor);
    int main(void) {
      tw_stats_close(tw_stats_open("own", TW_STATS_LINEAR));
      return count_remainders(7) != 4;
    })");
  Output(R"(c++ -std=c++20 -I "$ROOT/include" -c "$TESTS/hosts/table.cc")");
  Build(R"(host.c table.o "$ROOT/lib/libtickwell.a" -lstdc++ -lz -lm)");
  EXPECT_EQ(Output("TICKWELL_STATS=1 ./a.out 2>&1 | grep -oP '^table "
                   "\"\\K(own|unnamed: int)'"),
            "own\nunnamed: int\n");
}

}  // namespace
}  // namespace tickwell::testing
