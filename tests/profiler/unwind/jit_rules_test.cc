#include "profiler/unwind/jit_rules.h"

#include <dwarf.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <thread>

#include "profiler/unwind/jit_ranges.h"
#include "tests/profiler/unwind/capture.h"
#include "tests/profiler/unwind/subjects.h"

namespace tickwell::unwind {
namespace {

uintptr_t generated_entry;

void CallEntry() {
  reinterpret_cast<void (*)(Callback*)>(generated_entry)(CaptureHere);
  generated_entry = 0;  // Rules out a tail call.
}

class GeneratedCode {
 public:
  GeneratedCode(const uint8_t* start, const uint8_t* end)
      : pages_(1 << 16, true), size_(end - start) {
    std::copy(start, end, pages_.data());
    auto* bytes = reinterpret_cast<char*>(pages_.data());
    __builtin___clear_cache(bytes, bytes + size_);
  }
  ~GeneratedCode() { RemoveJitRules(range()); }

  AddressRange range() const {
    return {pages_.range().start, pages_.range().start + size_};
  }

  // Whether a walk from a callee finds this code, its callers and the root.
  bool Unwinds() const {
    generated_entry = range().start;
    Recurse(4, CallEntry);
    const Stack stack = LastStack();
    const auto frame = std::ranges::find_if(stack.frames, [&](Frame each) {
      return range().Contains(AddressOf(each.code));
    });
    return stack.end == WalkEnd::kRoot && frame != stack.frames.end() &&
           stack.CountIn(reinterpret_cast<void*>(Recurse)) == 4 &&
           FunctionStart(frame[1].code) == Address(CallEntry);
  }

 private:
  GuardedPages pages_;
  size_t size_;
};

// One CIE and one FDE that describe kFixedFrameCode at `start`.
std::vector<uint8_t> FixedFrameEhFrame(uintptr_t start) {
  std::vector<uint8_t> bytes = {
      // Length, id, version, no augmentation, alignments 1 and -8.
      14, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0x78, kReturnRegister, DW_CFA_def_cfa,
      kSpRegister, 8, DW_CFA_offset | kReturnRegister, 1,
      // Length, and the distance back to the CIE.
      23, 0, 0, 0, 22, 0, 0, 0};
  const uint64_t range[] = {
      start, static_cast<uint64_t>(kFixedFrameCodeEnd - kFixedFrameCode)};
  const auto* raw = reinterpret_cast<const uint8_t*>(range);
  bytes.insert(bytes.end(), raw, raw + sizeof(range));
  bytes.insert(bytes.end(), {DW_CFA_advance_loc | 4, DW_CFA_def_cfa_offset,
                             kFixedFrameBytes});
  return bytes;
}

TEST(JitRulesTest, UnknownCodeIsUnwoundByFramePointer) {
  EXPECT_TRUE(GeneratedCode(kFramePointerCode, kFramePointerCodeEnd).Unwinds());
}

TEST(JitRulesTest, AFixedFrameRuleFollowsItsCode) {
  const GeneratedCode code(kFixedFrameCode, kFixedFrameCodeEnd);
  const GeneratedCode copy(kFixedFrameCode, kFixedFrameCodeEnd);
  EXPECT_FALSE(code.Unwinds());
  ASSERT_TRUE(AddFixedFrameRule(code.range(), kFixedFrameBytes));
  EXPECT_FALSE(AddFixedFrameRule(code.range(), 13));
  EXPECT_FALSE(AddFixedFrameRule(code.range(), 1 << 30));
  EXPECT_TRUE(code.Unwinds());
  MoveJitRules(code.range(), copy.range().start);
  EXPECT_FALSE(code.Unwinds());
  EXPECT_TRUE(copy.Unwinds());
}

TEST(JitRulesTest, AnEhFrameServesInPlaceOrAsACopy) {
  for (const uintptr_t error : {0, 0x123450}) {
    const GeneratedCode code(kFixedFrameCode, kFixedFrameCodeEnd);
    ASSERT_TRUE(AddEhFrameRules(code.range(),
                                FixedFrameEhFrame(code.range().start + error)));
    EXPECT_TRUE(code.Unwinds());
    EXPECT_EQ(FindJitRule(code.range().start).cfa_offset(), 8);
  }
}

TEST(JitRulesTest, ADamagedEhFrameIsNeverReadPastItsEnd) {
  const AddressRange code = {0x20000, 0x20100};
  const std::vector<uint8_t> whole = FixedFrameEhFrame(code.start);
  const GuardedPages pages(1 << 16);
  const auto add = [&](std::span<const uint8_t> bytes) {
    uint8_t* start = pages.data() + (1 << 16) - bytes.size();
    std::ranges::copy(bytes, start);
    return AddEhFrameRules(code, {start, bytes.size()});
  };
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_FALSE(add({whole.data(), size})) << size;
  }
  EXPECT_EQ(FindJitRule(code.start).kind(), Rule::kNoInformation);

  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 20000; ++round) {
    std::vector<uint8_t> bytes = whole;
    for (int i = 0; i <= round % 3; ++i)
      bytes[random() % bytes.size()] = random();
    refused += !add(bytes);
  }
  EXPECT_GT(refused, 5000);
  RemoveJitRules(code);
}

TEST(JitRulesTest, AgreesWithAPlainListWhileBeingSearched) {
  constexpr uintptr_t kBase = 0x100000;
  constexpr uintptr_t kSpan = 4000;
  // Lies beyond the churn, so every search passes through it.
  constexpr AddressRange kSteady = {kBase + 2 * kSpan, kBase + 3 * kSpan};
  AddFixedFrameRule(kSteady, 64);
  int misses = 0;
  std::jthread searcher([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      misses += FindJitRule(kSteady.start).cfa_offset() != 64;
    }
  });

  std::vector<std::pair<AddressRange, uint32_t>> model;
  const auto erase = [&](AddressRange range) {
    std::erase_if(model, [&](const auto& entry) {
      return entry.first.start < range.end && range.start < entry.first.end;
    });
  };
  std::mt19937_64 random(1);
  for (int step = 0; step < 10000; ++step) {
    const uintptr_t start = kBase + random() % kSpan;
    const AddressRange range = {start, start + 1 + random() % 40};
    const uint32_t size = 8 + 8 * (random() % 100);
    if (step % 4 < 2) {
      AddFixedFrameRule(range, size);
      erase(range);
      model.emplace_back(range, size);
    } else if (step % 4 == 2) {
      RemoveJitRules(range);
      erase(range);
    } else if (!model.empty()) {
      const auto [from, moved_size] = model[random() % model.size()];
      const AddressRange to = {start, start + from.end - from.start};
      MoveJitRules(from, start);
      erase(from);
      erase(to);
      model.emplace_back(to, moved_size);
    }
    const uintptr_t address = kBase + random() % kSpan;
    const auto found = std::ranges::find_if(model, [&](const auto& entry) {
      return entry.first.Contains(address);
    });
    ASSERT_EQ(FindJitRule(address).cfa_offset(),
              found == model.end() ? 0 : found->second)
        << "step " << step;
  }
  searcher = {};
  EXPECT_EQ(misses, 0);
  RemoveJitRules({kBase, kSteady.end});
}

}  // namespace
}  // namespace tickwell::unwind
