// Samples that are taken at chosen places, so that each has one right answer.

#include <map>

#include "tests/runtime/cpython/python.h"

namespace tickwell::testing {
namespace {

using StackCounts = std::map<std::string, int>;

// As traced.py prints them, which is without its own tracing function.
StackCounts PythonStacks(const Profile& profile) {
  StackCounts counts;
  for (const Thread& thread : profile.threads) {
    for (size_t i = 0; i < thread.samples.size(); ++i) {
      std::string text;
      for (StackId stack = thread.samples.stacks[i]; stack != StackId::kEmpty;
           stack = profile.stacks.parent(stack)) {
        const Frame& frame = profile.frames[profile.stacks.frame(stack)];
        const std::string name(
            profile.strings[profile.functions[frame.function].name]);
        if (frame.category != Category::kInterpreter || name == "trace") {
          continue;
        }
        text.insert(0, name + ":" + std::to_string(frame.line) + ";");
      }
      counts[text] += thread.samples.ticks[i];
    }
  }
  return counts;
}

TEST_F(PythonModuleTest, NamesAndLinesAgreeWithPythonsOwn) {
  const Outcome run = Python({Program("programs/traced.py")});
  StackCounts expected;
  std::istringstream lines(run.out);
  for (std::string line; getline(lines, line);) ++expected[line];
  ASSERT_GT(expected.size(), 1000) << run.err;
  StackCounts found = PythonStacks(Found(run).profile());
  for (const auto& [stack, count] : expected) {
    ASSERT_EQ(found[stack], count) << stack;
  }
  EXPECT_EQ(found.size(), expected.size());
}

TEST_F(PythonModuleTest, KeepsApartFunctionsThatReuseAnAddress) {
  const Outcome run = Script(R"(
import by_hand
addresses = set()
with by_hand.profile():
    for i in range(10, 60):
        names = {"take": by_hand.take}
        exec("\n" * i + f"def f{i}(): take(None, 1)\nf{i}()\n", names)
        addresses.add(id(names[f"f{i}"].__code__))
        names.clear()
assert len(addresses) < 25
)");
  const Findings found = Found(run);
  const StackCounts stacks = PythonStacks(found.profile());
  for (int i = 10; i < 60; ++i) {
    EXPECT_TRUE(stacks.contains("<module>:7;<module>:" + std::to_string(i + 2) +
                                ";f" + std::to_string(i) + ":" +
                                std::to_string(i + 1) + ";"))
        << i << found.Dump();
  }
}

TEST_F(PythonModuleTest, ReadsNamesInEveryFormOfString) {
  const Findings found = Found(Script(R"(
import by_hand
class Text(str): pass
def f(): by_hand.take(None, 1)
with by_hand.profile():
    for name in "größe", "变量", "𠀀", Text("sub"), "a\udcff\0", "é" * 5000:
        f.__code__ = f.__code__.replace(co_qualname=name, co_filename="é.py")
        f()
)"));
  std::string cut;
  while (cut.size() < 1020) cut += "é";
  for (const char* name :
       {"größe", "变量", "𠀀", "sub", "a\ufffd\ufffd", cut.c_str()}) {
    EXPECT_DOUBLE_EQ(found.Total(name), 1.0 / 6) << name << found.Dump();
  }
}

TEST_F(PythonModuleTest, SurvivesGarbageInFrames) {
  const Findings found = Found(Python({Program("programs/damaged.py")}));
  EXPECT_EQ(found.weight(), 3000);
  EXPECT_GT(found.Under({"<module>", "descend", "damage"}), 0.4);
  EXPECT_GT(found.Count("walker_declined"), 300);
}

TEST_F(PythonModuleTest, KeepsTheLeafEndOfADeepStack) {
  const Findings found = Found(Script(R"(
import by_hand, sys
sys.setrecursionlimit(30000)
def bottom(): by_hand.take(None, 1)
def down(n): return down(n - 1) if n else bottom()
with by_hand.profile():
    down(20000)
)"));
  EXPECT_NE(found.rows().at(0).leaf_category, Category::kInterpreter);
  EXPECT_EQ(found.Under({"[truncated]", "down", "bottom"}), 1) << found.Dump();
}

}  // namespace
}  // namespace tickwell::testing
