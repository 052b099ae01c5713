#include "profiler/unwind/safe_reader.h"

#include <gtest/gtest.h>

#include <cstring>
#include <memory>
#include <random>

#include "tests/profiler/unwind/capture.h"

namespace tickwell::unwind {
namespace {

void ExpectReadsExactlyWhatIsMapped(SafeReader& reader) {
  constexpr size_t kSize = 128 * kPageBytes;
  const GuardedPages pages(kSize);
  std::mt19937_64 random(1);
  for (size_t i = 0; i < kSize; ++i) pages.data()[i] = random();
  for (int step = 0; step < 20000; ++step) {
    // Near the edges of pages, from one below the mapping to one above it.
    const auto offset = static_cast<int64_t>((random() % 131 - 1) * kPageBytes +
                                             random() % 24) -
                        12;
    uint64_t word = 0;
    const bool is_mapped = offset >= 0 && offset + sizeof(word) <= kSize;
    ASSERT_EQ(reader.Read(pages.range().start + offset, &word), is_mapped)
        << offset;
    ASSERT_TRUE(!is_mapped || memcmp(&word, pages.data() + offset, 8) == 0);
  }
  for (const uintptr_t wild : {0UL, 8UL, 1UL << 63, ~0UL, ~0UL - 3, ~0UL - 7}) {
    uint64_t word;
    EXPECT_FALSE(reader.Read(wild, &word)) << wild;
  }
}

TEST(SafeReaderTest, ReadsInPlaceExactlyWhatIsMapped) {
  SafeReader reader;
  ExpectReadsExactlyWhatIsMapped(reader);
}

TEST(SafeReaderTest, CopiesExactlyWhatIsMapped) {
  const auto copies = std::make_unique<PageCopies>();
  SafeReader reader(copies.get());
  ExpectReadsExactlyWhatIsMapped(reader);
}

TEST(SafeReaderTest, ASampleReadsExactlyWhatIsMapped) {
  const auto copies = std::make_unique<PageCopies>();
  SafeReader reader = SafeReader::ForSample(copies.get());
  ExpectReadsExactlyWhatIsMapped(reader);
}

TEST(SafeReaderTest, MakesOneSystemCallForEachUntrustedPage) {
  const GuardedPages pages(16 * kPageBytes);
  const AddressRange range = pages.range();
  SafeReader reader;
  reader.Trust({range.start, range.start + 6 * kPageBytes});
  for (uintptr_t at = range.start; at < range.end; at += 64) {
    uint64_t word;
    ASSERT_TRUE(reader.Read(at, &word));
  }
  EXPECT_EQ(reader.system_calls(), 10);
}

TEST(SafeReaderTest, ACopyingReaderOutlivesTheMemory) {
  const auto copies = std::make_unique<PageCopies>();
  SafeReader reader(copies.get());
  auto pages = std::make_unique<GuardedPages>(16 * kPageBytes);
  const AddressRange range = pages->range();
  reader.Trust(range);
  uint64_t word;
  EXPECT_TRUE(reader.Read(range.start, &word));
  pages.reset();
  EXPECT_TRUE(reader.Read(range.start + 8, &word));
  EXPECT_FALSE(reader.Read(range.start + kPageBytes, &word));
}

}  // namespace
}  // namespace tickwell::unwind
