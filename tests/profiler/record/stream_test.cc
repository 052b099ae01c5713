#include <gtest/gtest.h>
#include <linux/seccomp.h>

#include <deque>
#include <random>
#include <thread>

#include "profiler/record/os/call_filter.h"
#include "profiler/record/stream/events.h"
#include "tests/profiler/record/scripted_stream.h"

namespace tickwell {
namespace {

std::string TextOf(const RingRecord& record) {
  return {reinterpret_cast<const char*>(record.payload.data()),
          record.payload.size()};
}

bool PushText(const Ring& ring, std::string_view text) {
  return PushFixed(ring, RecordKind::kEvent, '>', text);
}

std::vector<std::string> ReadRound(RingReader& reader,
                                   bool writers_are_gone = false) {
  std::vector<std::string> texts;
  reader.BeginRound(writers_are_gone);
  while (const std::optional<RingRecord> record = reader.Next())
    texts.push_back(TextOf(*record));
  return texts;
}

TEST(RingTest, AgreesWithAQueue) {
  for (uint64_t seed = 0; seed < 10; ++seed) {
    std::mt19937_64 random(seed);
    // The larger one starts again whenever it is empty.
    const size_t bytes = seed % 2 == 0 ? 2048 : 1 << 20;
    ScriptedStream stream(bytes);
    std::deque<std::string> model;
    int refused = 0;
    for (int step = 0; step < 1000; ++step) {
      SCOPED_TRACE(::testing::Message()
                   << "seed " << seed << ", step " << step);
      if (random() % 2 == 0) {
        const std::string text(random() % (bytes / 3), static_cast<char>(step));
        const bool is_pushed = PushText(stream.ring, text);
        if (is_pushed) model.push_back('>' + text);
        refused += !is_pushed;
        continue;
      }
      stream.reader.BeginRound();
      const std::optional<RingRecord> record = stream.reader.Next();
      ASSERT_EQ(record.has_value(), !model.empty());
      if (!record) continue;
      ASSERT_TRUE(TextOf(*record) == model.front());
      model.pop_front();
    }
    EXPECT_GT(refused, 0);
    EXPECT_EQ(stream.reader.TakeDamage(), 0U);
  }
}

TEST(RingTest, KeepsEachWritersRecordsWholeAndInOrder) {
  constexpr int kWriters = 3;
  constexpr int kRecords = 5000;
  ScriptedStream stream(1 << 19);
  std::vector<std::jthread> writers;
  for (char writer = 0; writer < kWriters; ++writer) {
    writers.emplace_back([&stream, writer] {
      for (int i = 0; i < kRecords; ++i) {
        const std::string text =
            writer + std::to_string(i) + std::string(i % 500, writer);
        while (!PushText(stream.ring, text)) std::this_thread::yield();
      }
    });
  }
  int next[kWriters] = {};
  for (int left = kWriters * kRecords; left > 0;) {
    for (const std::string& text : ReadRound(stream.reader)) {
      const char writer = text[1];
      const int i = next[int{writer}]++;
      EXPECT_EQ(text.substr(2),
                std::to_string(i) + std::string(i % 500, writer));
      --left;
    }
  }
}

TEST(RingTest, ARecordThatIsNeverFinishedCostsOnlyItself) {
  ScriptedStream stream(4096);
  PushText(stream.ring, "before");
  stream.header.ends.head += 128;
  PushText(stream.ring, "after");
  EXPECT_EQ(ReadRound(stream.reader), std::vector<std::string>{">before"});
  EXPECT_TRUE(stream.reader.is_held_up());
  EXPECT_EQ(ReadRound(stream.reader, true), std::vector<std::string>{">after"});
  EXPECT_EQ(stream.reader.TakeDamage(), 1U);
}

TEST(RingTest, AnImpossibleHeadEndsTheReadingAndIsCountedOnce) {
  ScriptedStream stream(4096);
  PushText(stream.ring, "lost");
  stream.header.ends.head += 1 << 20;
  for (int i = 0; i < 2; ++i)
    EXPECT_TRUE(ReadRound(stream.reader, true).empty());
  EXPECT_EQ(stream.reader.TakeDamage(), 1U);
}

TEST(RingTest, ARecordLargerThanTheRingComesWholeAmongOthers) {
  ScriptedStream stream(4096);
  std::string large(50'000, ' ');
  for (size_t i = 0; i < large.size(); ++i)
    large[i] = static_cast<char>(i % 251);
  std::vector<std::string> texts;
  const auto drain = [&] {
    PushText(stream.ring, "tick");
    for (std::string& text : ReadRound(stream.reader))
      texts.push_back(std::move(text));
    return true;
  };
  // One that is given up leaves nothing in the next.
  EXPECT_FALSE(PushPatiently(stream.ring, RecordKind::kEvent, large,
                             [] { return false; }));
  EXPECT_TRUE(PushPatiently(stream.ring, RecordKind::kEvent, large, drain));
  drain();
  EXPECT_GT(std::erase(texts, ">tick"), 10U);
  EXPECT_TRUE(texts == std::vector{large});
}

TEST(RingTest, TicksThatOutrunTheReaderDoNotStarveAPatientRecord) {
  for (const size_t bytes : {1, 512, 5000, 100'000}) {
    ScriptedStream stream(64 << 10);
    const std::string event(bytes, 'e');
    std::vector<std::string> texts;
    const auto flood = [&] {
      while (PushTick(stream.ring, {})) continue;
    };
    int rounds = 0;
    const auto drain = [&] {
      for (std::string& text : ReadRound(stream.reader))
        texts.push_back(std::move(text));
      flood();
      return ++rounds < 300;
    };
    flood();
    EXPECT_TRUE(PushPatiently(stream.ring, RecordKind::kEvent, event, drain));
    drain();
    EXPECT_EQ(std::ranges::count(texts, event), 1) << bytes;
  }
}

TEST(EventsTest, EachComesBackAsItWasAndNoPartOfOneIsTaken) {
  for (const Event& event : ExampleEvents()) {
    const std::string bytes = EncodeEvent(event);
    const auto span = std::as_bytes(std::span(bytes));
    const std::optional<Event> decoded = DecodeEvent(span);
    ASSERT_TRUE(decoded);
    EXPECT_EQ(decoded->what.index(), event.what.index());
    EXPECT_EQ(EncodeEvent(*decoded), bytes);
    for (size_t size = 0; size < bytes.size(); ++size)
      EXPECT_FALSE(DecodeEvent(span.first(size)));
  }
  const std::string looped = EncodeEvent(
      {VmId{1}, CodeEvent(AddCode{
                    .start = 1, .length = 1, .inlined = {{.caller = 1}}})});
  EXPECT_FALSE(DecodeEvent(std::as_bytes(std::span(looped))));
}

TEST(CallFilterTest, GivesTheWorstFateOverAllArguments) {
  const sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 12345, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, 10, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | 1),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 5, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 5, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  EXPECT_EQ(FateOfCall(filter, 4), CallFate::kAllowed);
  EXPECT_EQ(FateOfCall(filter, 5), CallFate::kKills);
  EXPECT_EQ(FateOfCall(filter, 10), CallFate::kFails);
}

}  // namespace
}  // namespace tickwell
