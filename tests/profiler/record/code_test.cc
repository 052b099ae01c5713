#include <gtest/gtest.h>

#include <random>
#include <set>

#include "profiler/record/code/code_registry.h"

namespace tickwell {
namespace {

TEST(CodeEntryTest, IsTheSameByItsSharedIdOrElseByEveryField) {
  EntryTable table;
  const FunctionInfo base = {"get ", "f", "a.js", 3};
  const EntryRef entry = table.Intern(base, SharedId::kNone);
  EXPECT_EQ(table.Intern(base, SharedId::kNone), entry);
  for (const FunctionInfo& other :
       {FunctionInfo{"", "f", "a.js", 3}, FunctionInfo{"get ", "g", "a.js", 3},
        FunctionInfo{"get ", "f", "b.js", 3},
        FunctionInfo{"get ", "f", "a.js", 4},
        FunctionInfo{"get ", "f", "a.js", 3, CodeTag::kStub}}) {
    const EntryRef differing = table.Intern(other, SharedId::kNone);
    EXPECT_FALSE(differing->IsSameAs(*entry));
    EXPECT_NE(differing->GetCallUid(), entry->GetCallUid());
  }
  const EntryRef shared = table.Intern(base, SharedId{7});
  EXPECT_NE(shared, entry);
  EXPECT_EQ(table.Intern({"*", "other", "c.js", 9}, SharedId{7}), shared);
  EXPECT_NE(table.Intern(base, SharedId{8}), shared);
  EXPECT_NE(table.Intern({.name = "f", .tag = CodeTag::kBuiltin}, SharedId{7}),
            shared);
}

TEST(CodeEntryTest, ChunksNamedAfterTheirFileHashApart) {
  EntryTable table;
  std::vector<EntryRef> entries;
  std::set<uint64_t> hashes;
  for (int i = 0; i < 1000; ++i) {
    const std::string file = std::to_string(i) + ".lua";
    entries.push_back(table.Intern({"", file, file, 1}, SharedId::kNone));
    hashes.insert(entries.back()->GetCallUid());
  }
  EXPECT_EQ(hashes.size(), 1000U);
}

TEST(CodeMapTest, AgreesWithAByteForByteModel) {
  constexpr size_t kSpace = 200;
  constexpr VmId kVm{1};
  for (uint64_t seed = 0; seed < 10; ++seed) {
    std::mt19937_64 random(seed);
    CodeMap map;
    std::vector<std::shared_ptr<const Code>> model(kSpace + 32);
    const auto erase = [&](const Code* code) {
      for (auto& byte : model) {
        if (byte.get() == code) byte = nullptr;
      }
    };
    const auto place = [&](size_t start,
                           const std::shared_ptr<const Code>& code) {
      for (size_t i = 0; i < code->length; ++i) erase(model[start + i].get());
      std::fill_n(&model[start], code->length, code);
    };
    for (int step = 0; step < 200; ++step) {
      SCOPED_TRACE(::testing::Message()
                   << "seed " << seed << ", step " << step);
      const size_t at = 1 + random() % kSpace;
      const size_t to = 1 + random() % kSpace;
      const std::shared_ptr<const Code> there = model[at];
      const bool starts = there != nullptr && model[at - 1] != there;
      if (const int action = random() % 8; action == 0) {
        const auto code = std::make_shared<Code>(Code{kVm, 1 + random() % 16});
        map.Add(at, code);
        place(at, code);
      } else if (action < 6) {
        ASSERT_EQ(map.Move(kVm, at, to), starts);
        if (starts) erase(there.get());
        if (starts) place(to, there);
      } else {
        ASSERT_FALSE(map.Remove(VmId{2}, at));
        ASSERT_EQ(map.Remove(kVm, at), starts);
        if (starts) erase(there.get());
      }
      for (size_t address = 0; address < model.size(); ++address) {
        const CodeMap::Hit hit = map.Find(address);
        ASSERT_EQ(hit.code ? *hit.code : nullptr, model[address]) << address;
      }
    }
  }
}

TEST(CodeRegistryTest, GivesBackTheMemoryOfDeadCode) {
  CodeRegistry registry;
  const VmId vm{1};
  registry.Apply(vm, AddVm{});
  for (int i = 0; i < 1000; ++i) {
    registry.Apply(vm, AddCode{.start = 0x1000 + (i % 2) * 8U,
                               .length = 16,
                               .function = {"", std::to_string(i), "a.js"},
                               .inlined = {{{.name = "inner"}}}});
    registry.Apply(vm, DefineFunction{1, {.name = std::to_string(-i - 1)}});
  }
  EXPECT_EQ(registry.entries().entry_count(), 3U);
  registry.Apply(vm, RemoveCode{0x1008});
  registry.Apply(vm, RetireFunction{1});
  EXPECT_EQ(registry.entries().entry_count(), 0U);
  EXPECT_EQ(registry.entries().string_count(), 0U);
}

}  // namespace
}  // namespace tickwell
