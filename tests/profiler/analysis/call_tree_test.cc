#include "profiler/analysis/call_tree.h"

#include <gtest/gtest.h>

#include "profiler/analysis/names.h"
#include "tests/profiler/analysis/letters.h"

namespace tickwell::testing {
namespace {

// Each node's total by its path. Checks the order of children on the way.
void CollectTotals(CallTree& tree, NodeId node, const std::string& path,
                   Stacks& totals, Stacks& selves) {
  double previous = tree[node].total.weight;
  for (const NodeId child : tree.Children(node)) {
    const CallNode row = tree[child];
    const std::string longer = path + kLetters[Index(row.function)];
    EXPECT_LE(row.total.weight, std::exchange(previous, row.total.weight));
    EXPECT_EQ(row.depth, longer.size());
    EXPECT_TRUE(totals.emplace(longer, row.total.weight).second) << longer;
    if (!row.self.empty()) selves[longer] = row.self.weight;
    CollectTotals(tree, child, longer, totals, selves);
  }
}

Stacks TotalsOfPrefixes(const Stacks& stacks) {
  Stacks totals;
  for (const auto& [stack, weight] : stacks) {
    for (size_t size = 1; size <= stack.size(); ++size) {
      totals[stack.substr(0, size)] += weight;
    }
  }
  return totals;
}

TEST(CallTreeTest, BothTreesAgreeWithAListOfStacks) {
  for (uint32_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const Stacks stacks = RandomStacks(random);
    const Profile profile = ProfileOf(stacks);

    Stacks totals;
    Stacks selves;
    CallNodeTable upright(profile);
    CollectTotals(upright, NodeId::kRoot, "", totals, selves);
    ASSERT_EQ(totals, TotalsOfPrefixes(stacks));
    ASSERT_EQ(selves, stacks);

    Stacks reversed;
    Stacks leaves;
    for (const auto& [stack, weight] : stacks) {
      reversed[{stack.rbegin(), stack.rend()}] = weight;
      leaves[{stack.back()}] += weight;
    }
    totals = selves = {};
    InvertedCallTree inverted(profile);
    CollectTotals(inverted, NodeId::kRoot, "", totals, selves);
    ASSERT_EQ(totals, TotalsOfPrefixes(reversed));
    ASSERT_EQ(selves, leaves);
  }
}

TEST(CallTreeTest, AnInvertedTreeGrowsOnlyWhereItIsOpened) {
  const Profile profile = ProfileOf({{"abcd", 2}, {"abcm", 1}});
  InvertedCallTree tree(profile);
  const std::vector<NodeId> leaves = tree.Children(NodeId::kRoot);
  EXPECT_EQ(tree.size(), 3U);
  EXPECT_TRUE(tree.HasChildren(leaves[0]));
  EXPECT_EQ(tree.Children(leaves[0]), tree.Children(leaves[0]));
  EXPECT_EQ(tree.size(), 4U);
}

TEST(CallTreeTest, MergedNodesKeepOnlyTheCategoryThatTheyShare) {
  Profile profile = ProfileOf({});
  const StringId fast = profile.strings.Intern("fast");
  const StringId slow = profile.strings.Intern("slow");
  for (const Frame& frame : {Frame{Letter('a'), 1, Category::kJit, 0, fast},
                             Frame{Letter('a'), 2, Category::kJit, 0, fast},
                             Frame{Letter('b'), 1, Category::kJit, 0, fast},
                             Frame{Letter('b'), 1, Category::kJit, 0, slow},
                             Frame{Letter('c'), 1, Category::kJit, 0, fast},
                             Frame{Letter('c'), 1, Category::kGc, 0, fast}}) {
    const FrameId id = profile.frames.Intern(frame);
    profile.threads[0].samples.Append({profile.stacks.Intern({&id, 1})}, 1);
  }
  const CallNodeTable table(profile);
  const auto category = [&](uint32_t stack) {
    const CallNode& node = table[table.NodeOf(StackId{stack})];
    return std::pair(node.category, node.subcategory);
  };
  EXPECT_EQ(category(1), std::pair(Category::kJit, fast));
  EXPECT_EQ(category(3), std::pair(Category::kJit, StringId::kEmpty));
  EXPECT_EQ(category(5), std::pair(Category::kOther, StringId::kEmpty));
}

TEST(CostsTest, TotalsCountEachSampleOnce) {
  for (uint32_t seed = 0; seed < 50; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const Stacks stacks = RandomStacks(random);
    const auto weight_with = [&](const std::string& part) {
      double sum = 0;
      for (const auto& [stack, weight] : stacks) {
        if ((stack + "$").find(part) != std::string::npos) sum += weight;
      }
      return sum;
    };
    const Profile profile = ProfileOf(stacks);
    const StackCosts costs(profile);
    const auto functions = costs.ByFunction();
    const auto callers = costs.CallersOf(Letter('a'));
    const auto callees = costs.CalleesOf(Letter('a'));
    std::vector<double> self_of_lines(kLetters.size());
    for (const LineCost& line : costs.ByLine()) {
      self_of_lines[Index(line.function)] += line.cost.self.weight;
      ASSERT_LE(line.cost.total.weight,
                functions[Index(line.function)].total.weight);
    }
    for (size_t id = 0; id < kLetters.size(); ++id) {
      const char letter = kLetters[id];
      ASSERT_EQ(functions[id].total.weight, weight_with({letter}));
      ASSERT_EQ(functions[id].self.weight, weight_with({letter, '$'}));
      ASSERT_EQ(self_of_lines[id], functions[id].self.weight);
      ASSERT_EQ(callers[id].total.weight, weight_with({letter, 'a'}));
      ASSERT_EQ(callees[id].total.weight, weight_with({'a', letter}));
    }
  }
}

TEST(NamesTest, EachSpellingThatAnErrorOffersFindsOneFunction) {
  Profile profile;
  const FunctionId first = profile.InternScriptFunction("f", "src/a.lua", 1);
  profile.InternScriptFunction("f", "src/a.lua", 9);
  profile.InternNativeFunction("f", "libx.so");
  Function twin = profile.functions[first];
  twin.column = 5;
  profile.functions.Intern(twin);
  twin.ordinal = 1;
  profile.functions.Intern(twin);

  EXPECT_EQ(FindFunction(profile, "f").error().message,
            "5 functions are called \"f\"; give one of \"f (src/a.lua:1:0)\", "
            "\"f (src/a.lua:9)\", \"f (libx.so)\", \"f #3\", \"f #4\"");
  uint32_t id = 0;
  for (const char* text :
       {"f (src/a.lua:1:0)", "f (a.lua:9)", "f (libx.so)", "f #3", " f #4 "}) {
    EXPECT_EQ(FindFunction(profile, text).value(), FunctionId{id++}) << text;
  }
}

TEST(NamesTest, ReadsPathsAndResources) {
  Profile profile;
  const FunctionId outer = profile.InternScriptFunction("f", "x/init.lua", 1);
  const FunctionId inner =
      profile.InternScriptFunction("[u8; 4]", "y/init.lua", 1);
  profile.InternScriptFunction("g", "y/util.lua", 1);
  EXPECT_EQ(FindPath(profile, "f; [u8\\; 4];f").value(),
            (Path{outer, inner, outer}));
  EXPECT_EQ(FindResource(profile, "y/init.lua").value(), ResourceId{2});
  EXPECT_EQ(FindResource(profile, "util.lua").value(), ResourceId{3});
  EXPECT_EQ(FindResource(profile, "init.lua").error().message,
            "several scripts or libraries are called \"init.lua\"; give one of "
            "\"x/init.lua\", \"y/init.lua\"");
}

}  // namespace
}  // namespace tickwell::testing
