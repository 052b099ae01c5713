#include "profiler/analysis/transform.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "profiler/analysis/filters.h"
#include "profiler/analysis/paths.h"
#include "profiler/analysis/transform_url.h"
#include "tests/profiler/analysis/letters.h"

namespace tickwell::testing {
namespace {

using enum TransformKind;
using enum Implementation;

bool IsOneOf(std::string_view letters, char letter) {
  return letters.find(letter) != std::string_view::npos;
}

bool ModelShows(Implementation implementation, char letter) {
  return implementation == kCombined ||
         IsOneOf(implementation == kScript ? "abcdpAC" : "mnpM", letter);
}

std::string Reversed(const std::string& text) {
  return {text.rbegin(), text.rend()};
}

// The place of the path's last function, or the stack's size.
size_t ModelMatch(const Transform& transform, const std::string& stack) {
  std::string wanted = LettersOf(transform.path);
  for (size_t i = 0; i < stack.size(); ++i) {
    if (stack[i] == wanted[0]) {
      wanted.erase(0, 1);
      if (wanted.empty()) return i;
    } else if (ModelShows(transform.implementation, stack[i])) {
      break;
    }
  }
  return stack.size();
}

std::string ModelCollapse(const Transform& transform, std::string_view members,
                          const std::string& stack) {
  const char collapsed = kLetters[Index(transform.function)];
  std::string result;
  for (const char letter : stack) {
    const bool is_member = IsOneOf(members, letter);
    const bool joins =
        is_member || !ModelShows(transform.implementation, letter);
    if (!joins || !result.ends_with(collapsed)) {
      result += is_member ? collapsed : letter;
    }
  }
  return result;
}

// What one stack becomes; empty if it is dropped.
std::string Model(const Transform& transform, std::string stack) {
  const char letter = kLetters[Index(transform.function)];
  const size_t first = std::min(stack.find(letter), stack.size());
  const bool has_letter = first < stack.size();
  switch (transform.kind) {
    case kFocusSubtree:
      return stack.substr(ModelMatch(transform, stack));
    case kFocusInvertedSubtree:
      return stack.substr(
          0, stack.size() - ModelMatch(transform, Reversed(stack)));
    case kFocusFunction:
      return stack.substr(first);
    case kMergeCallNode:
      while (ModelMatch(transform, stack) < stack.size()) {
        stack.erase(ModelMatch(transform, stack), 1);
      }
      return stack;
    case kMergeFunction:
      std::erase(stack, letter);
      return stack;
    case kDropFunction:
      return has_letter ? "" : stack;
    case kCollapseResource:
      return ModelCollapse(
          transform, letter == 'A' ? "abA" : (letter == 'C' ? "cdC" : "mnpM"),
          stack);
    case kCollapseDirectRecursion:
      return ModelCollapse(transform, {&letter, 1}, stack);
    case kCollapseRecursion:
      return has_letter ? stack.erase(first, stack.rfind(letter) - first)
                        : stack;
    case kCollapseFunctionSubtree:
      return stack.substr(0, first + 1);
  }
  return stack;
}

// Takes its functions from one of the stacks, so that it usually matches.
Transform RandomTransform(const Stacks& stacks, std::mt19937& random) {
  const TransformSyntax& syntax =
      AllTransformSyntax()[random() % AllTransformSyntax().size()];
  std::string stack =
      std::next(stacks.begin(), random() % stacks.size())->first;
  Transform transform = {.kind = syntax.kind};
  if (syntax.uses_implementation) {
    transform.implementation = static_cast<Implementation>(random() % 3);
  }
  if (syntax.operand == Operand::kFunction) {
    transform.function = Letter(stack[random() % stack.size()]);
  } else if (syntax.operand == Operand::kResource) {
    const uint32_t resource = random() % 3;
    transform.resource = ResourceId{resource + 1};
    transform.function = Letter("ACM"[resource]);
  } else {
    if (syntax.kind == kFocusInvertedSubtree) stack = Reversed(stack);
    std::erase_if(stack, [&](char letter) {
      return !ModelShows(transform.implementation, letter) && random() % 8 != 0;
    });
    transform.path =
        PathOf(stack.empty() ? "a" : stack.substr(0, 1 + random() % 3));
  }
  return transform;
}

TEST(TransformTest, ChainsAgreeWithAListOfStacks) {
  for (uint32_t seed = 0; seed < 1500; ++seed) {
    std::mt19937 random(seed);
    Stacks expected = RandomStacks(random);
    Profile profile = ProfileOf(expected);
    for (int step = 0; step < 3 && !expected.empty(); ++step) {
      const Transform transform = RandomTransform(expected, random);
      SCOPED_TRACE(
          fmt::format("seed {}, {}", seed, TransformUrl({&transform, 1})));
      Stacks next;
      for (const auto& [stack, weight] : expected) {
        const std::string result = Model(transform, stack);
        if (!result.empty()) next[result] += weight;
        const auto orient = [&](const std::string& letters) {
          return transform.kind == kFocusInvertedSubtree ? Reversed(letters)
                                                         : letters;
        };
        ASSERT_EQ(
            LettersOf(FollowPath(profile, transform, PathOf(orient(stack)))),
            orient(result));
      }
      expected = next;
      ApplyTransform(transform, profile);
      ASSERT_EQ(StacksOf(profile), expected);

      // Equal stacks must still share one row.
      const size_t rows = profile.stacks.size();
      for (uint32_t row = 1; row < rows; ++row) {
        const StackId stack{row};
        ASSERT_EQ(profile.stacks.Intern(profile.stacks.parent(stack),
                                        profile.stacks.frame(stack)),
                  stack);
      }
    }
  }
}

TEST(TransformTest, ImplementationFilterAgreesWithAListOfStacks) {
  for (uint32_t seed = 0; seed < 90; ++seed) {
    std::mt19937 random(seed);
    const auto implementation = static_cast<Implementation>(seed % 3);
    const Stacks stacks = RandomStacks(random);
    Stacks expected;
    for (const auto& [stack, weight] : stacks) {
      std::string shown = stack;
      std::erase_if(shown,
                    [&](char c) { return !ModelShows(implementation, c); });
      if (!shown.empty()) expected[shown] += weight;
    }
    Profile profile = ProfileOf(stacks);
    KeepImplementation(implementation, profile);
    ASSERT_EQ(StacksOf(profile), expected) << "seed " << seed;
  }
}

TEST(TransformTest, SamplesWithNoStackSurviveAllButFocusing) {
  Profile profile = ProfileOf({{"", 5}, {"a", 2}, {"ab", 1}});
  ApplyTransform({.kind = kMergeFunction, .function = Letter('a')}, profile);
  EXPECT_EQ(StacksOf(profile), (Stacks{{"", 5}, {"b", 1}}));
  ApplyTransform({.kind = kFocusFunction, .function = Letter('b')}, profile);
  EXPECT_EQ(StacksOf(profile), (Stacks{{"b", 1}}));
}

TEST(TransformTest, CollapsedRecursionKeepsTheRunningLineAndMergesCategories) {
  for (const TransformKind kind :
       {kCollapseRecursion, kCollapseDirectRecursion}) {
    Profile profile = ProfileOf({});
    const FrameId frames[] = {
        profile.frames.Intern({Letter('a'), 3, Category::kInterpreter}),
        profile.frames.Intern({Letter('a'), 7, Category::kJit})};
    Samples& samples = profile.threads[0].samples;
    samples.Append({profile.stacks.Intern(frames)}, 1);
    ApplyTransform({.kind = kind, .function = Letter('a')}, profile);
    EXPECT_EQ(profile.frames[profile.stacks.frame(samples.stacks[0])],
              (Frame{Letter('a'), 7, Category::kOther}));
  }
}

TEST(TransformTest, FoldingTheInterpreterNeverEmptiesAStack) {
  Profile profile = ProfileOf({});
  for (const std::string_view letters : {"mnambn", "mn", "ma"}) {
    StackId stack = StackId::kEmpty;
    for (const char letter : letters) {
      const Frame frame = {.function = Letter(letter),
                           .is_runtime_internal = IsOneOf("mn", letter)};
      stack = profile.stacks.Intern(stack, profile.frames.Intern(frame));
    }
    profile.threads[0].samples.Append({stack}, 1);
  }
  FoldInterpreterFrames(profile);
  EXPECT_EQ(StacksOf(profile), (Stacks{{"ab", 1}, {"mn", 1}, {"a", 1}}));
}

TEST(PathTest, InvertsAlongTheHeaviestBranchAndBack) {
  const Profile profile = ProfileOf({{"abcd", 5}, {"abm", 4}, {"ad", 1}});
  CallNodeTable upright(profile);
  InvertedCallTree inverted(profile);
  EXPECT_EQ(LettersOf(InvertPath(PathOf("ab"), upright)), "dcb");
  EXPECT_EQ(LettersOf(InvertPath(PathOf("dcb"), inverted)), "ab");
  EXPECT_EQ(LettersOf(InvertPath(PathOf("ac"), upright)), "");
}

TEST(PathTest, HidesAndRestoresFunctions) {
  const Profile profile = ProfileOf({{"manubm", 1}, {"acd", 1}});
  EXPECT_EQ(LettersOf(HideFunctions(profile, kScript, PathOf("manub"))), "ab");
  EXPECT_EQ(LettersOf(RestoreFunctions(profile, kScript, PathOf("ab"))),
            "manub");
  EXPECT_EQ(LettersOf(RestoreFunctions(profile, kScript, PathOf("ad"))), "");
  EXPECT_EQ(LettersOf(RestoreFunctions(profile, kScript, {})), "");
}

TEST(PathTest, DirectRecursionDependsOnTheFilter) {
  const Profile profile = ProfileOf({{"amabcb", 1}});
  EXPECT_TRUE(CallsItselfDirectly(profile, kScript, Letter('a')));
  EXPECT_FALSE(CallsItselfDirectly(profile, kCombined, Letter('a')));
  EXPECT_FALSE(CallsItselfDirectly(profile, kScript, Letter('b')));
}

TEST(UrlTest, RandomTransformsSurviveTheRoundTrip) {
  std::mt19937 random(1);
  const Stacks stacks = RandomStacks(random);
  Profile profile = ProfileOf(stacks);
  std::vector<Transform> transforms(200);
  for (Transform& each : transforms) each = RandomTransform(stacks, random);
  EXPECT_TRUE(ParseTransformUrl(TransformUrl(transforms), profile).value() ==
              transforms);
}

TEST(UrlTest, ReadsLongNumbersRunsAndOlderSpellings) {
  Profile profile;
  for (uint32_t line = 0; line <= 42297; ++line) {
    profile.functions.Intern({.line = line});
  }
  const auto parse = [&](std::string_view text) {
    return ParseTransformUrl(text, profile).value().at(0);
  };
  const Transform inverted = {
      kFocusInvertedSubtree, kScript, {FunctionId{42297}, FunctionId{25109}}};
  EXPECT_EQ(parse("f-js-xFFpUMl-i"), inverted);
  EXPECT_EQ(TransformUrl({&inverted, 1}), "f-js-xFFpUMl-i");
  EXPECT_EQ(parse("mcn-cpp-0w3w15"),
            (Transform{kMergeCallNode, kNative, PathOf("abcdcbn")}));
  EXPECT_EQ(parse("f-wasm-i"),
            (Transform{kFocusSubtree, kCombined, {FunctionId{18}}}));
  EXPECT_EQ(parse("rec-js-325"), parse("drec-js-325"));
  EXPECT_EQ(parse("rec-325").kind, kCollapseRecursion);
}

TEST(UrlTest, LaterEntriesKnowACollapsedResourceByItsNewIndex) {
  Profile profile = ProfileOf({});
  const auto transforms =
      ParseTransformUrl("cr-js-2-900~ff-900", profile).value();
  EXPECT_EQ(transforms.at(1).function, Letter('C'));
  EXPECT_EQ(Breadcrumb(profile, transforms[0]), "Collapse: two.lua");
}

TEST(UrlTest, AnErrorNamesItsEntryAndCause) {
  Profile profile = ProfileOf({});
  const std::pair<std::string, std::string> cases[] = {
      {"zz-1", "unknown key"},
      {"f-js-0x", "unfinished number"},
      {"mf-11", "outside the profile"},
      {"f-js-0w_____v", "outside the profile"},
      {"f-js-________0", "too large"},
      {"f-js-w3", "starts with the end of a run"},
      {"f-js-", "path is empty"},
      {"f-js-0!", "not a digit"},
      {"mf-1-2", "expected 2 fields"},
      {"mf-x", "expected a table index"},
      {"cr-js-4-11", "resource index 4"},
  };
  for (const auto& [entry, cause] : cases) {
    const auto parsed = ParseTransformUrl("mf-1~" + entry, profile);
    ASSERT_FALSE(parsed) << entry;
    const std::string& message = parsed.error().message;
    EXPECT_TRUE(message.starts_with("entry \"" + entry + "\": ")) << message;
    EXPECT_NE(message.find(cause), std::string::npos) << message;
  }
}

}  // namespace
}  // namespace tickwell::testing
