#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "profiler/base/files.h"
#include "profiler/model/tw_format.h"
#include "profiler/model/tw_reader.h"
#include "profiler/model/tw_writer.h"
#include "profiler/model/waits.h"
#include "tests/profiler/model/example_profiles.h"

namespace tickwell::testing {
namespace {

using namespace std::string_literals;

Profile ReadTw(std::string_view bytes) {
  Result<Profile> profile = DecodeTw(bytes, "a.tw");
  EXPECT_TRUE(profile) << profile.error().message;
  return profile.value();
}

std::string TwError(std::string_view bytes) {
  const Result<Profile> profile = DecodeTw(bytes, "a.tw");
  return profile ? "no error" : profile.error().message;
}

std::string Chunk(uint32_t type, const std::string& payload) {
  tw::ChunkHeader header = {tw::ChunkType{type},
                            static_cast<uint32_t>(payload.size()),
                            tw::Checksum(payload)};
  header.header_checksum = tw::Checksum(header);
  return std::string(reinterpret_cast<const char*>(&header), sizeof(header)) +
         payload;
}

std::string PartOf(const std::string& chunks) {
  std::string out;
  TwWriter().AppendHeader(out);
  return out + chunks + Chunk(6, "");
}

bool HasWarning(const Profile& profile, std::string_view part) {
  const std::vector<std::string>& warnings = profile.recording.warnings;
  return std::any_of(
      warnings.begin(), warnings.end(),
      [&](const std::string& w) { return w.find(part) != std::string::npos; });
}

size_t CountRows(const Profile& profile) {
  size_t rows = 0;
  for (const Thread& thread : profile.threads) rows += thread.samples.size();
  return rows;
}

TEST(TwFileTest, KeepsEverything) {
  EXPECT_EQ(Describe(ReadTw(EncodeTw(RichProfile()))), Describe(RichProfile()));
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const Profile profile = RandomProfile(seed);
    ASSERT_EQ(Describe(ReadTw(EncodeTw(profile))), Describe(profile)) << seed;
  }
}

TEST(TwFileTest, ReadsAFileOfVersion1) {
  const auto bytes = ReadFile("tests/profiler/model/testdata/version1.tw");
  // The file is a promise: it must never be written anew.
  EXPECT_EQ(tw::Checksum(bytes.value()), 0xa7b47789);
  EXPECT_EQ(Describe(ReadTw(bytes.value())), Describe(RichProfile()));
}

// Has all that release 0.2 added to version 1, and so must not change either.
Profile ProfileWithWaits() {
  Profile profile = RichProfile();
  const StackId caller = profile.stacks.Intern(
      StackId::kEmpty,
      profile.frames.Intern(
          {.function = profile.InternScriptFunction("serve", "app.js", 3),
           .line = 5,
           .column = 17}));
  profile.weight_types = {{"wall", "nanoseconds"}, {"tasks", "nanoseconds"}};
  profile.threads = {{"main", 10, 10, "vm"}};
  int64_t time_ns = 0;
  for (const WaitKind& kind : kWaitKinds) {
    const FrameId wait = InternWaitFrame(profile, kind.category);
    profile.threads[0].samples.Append(
        {profile.stacks.Intern(caller, wait), time_ns += 1000}, {{900, 400}});
  }
  profile.recording.mode = "wall,alloc";
  profile.recording.deoptimizations = {{"serve", "app.js", 3, 9, "type", 2}};
  return profile;
}

TEST(TwFileTest, ReadsAFileOfVersion1WithWaits) {
  const auto stored =
      ReadFile("tests/profiler/model/testdata/version1_waits.tw");
  EXPECT_EQ(tw::Checksum(stored.value()), 0xe078f5e5);
  const Profile expected = ProfileWithWaits();
  for (const std::string& bytes : {stored.value(), EncodeTw(expected)}) {
    const Profile read = ReadTw(bytes);
    EXPECT_EQ(Describe(read), Describe(expected));
    const StackId caller =
        read.stacks.parent(read.threads.at(0).samples.stacks.at(0));
    EXPECT_EQ(read.frames[read.stacks.frame(caller)].column, 17);
    ASSERT_EQ(read.recording.deoptimizations.size(), 1);
    EXPECT_EQ(read.recording.deoptimizations[0].key(),
              expected.recording.deoptimizations[0].key());
    EXPECT_EQ(read.recording.deoptimizations[0].count, 2);
  }
}

TEST(TwFileTest, WritesOnlyWhatIsNewAndTheLastDescriptionWins) {
  Profile profile = {.weight_types = {{"cpu", "nanoseconds"}}, .threads = {{}}};
  Thread& thread = profile.threads[0];
  TwWriter writer;
  std::string out;
  writer.AppendHeader(out);
  StackId stack = StackId::kEmpty;
  for (int flush = 0; flush < 100; ++flush) {
    const size_t before = out.size();
    thread.name = profile.recording.title = std::to_string(flush);
    stack = profile.stacks.Intern(
        stack,
        profile.frames.Intern({profile.InternNativeFunction(thread.name, "")}));
    thread.samples.Append({stack, flush * 10}, flush + 0.5);
    writer.AppendNewRows(profile, out);
    TwWriter::AppendSamples(77, thread.samples, flush, flush + 1, out);
    TwWriter::AppendThread(77, thread, out);
    TwWriter::AppendRecording(profile.recording, out);
    ASSERT_LT(out.size() - before, 200);
  }
  const size_t before = out.size();
  writer.AppendNewRows(profile, out);
  EXPECT_EQ(out.size(), before);
  EXPECT_EQ(ReadTw(out).recording.warnings.at(0), kUnfinishedWarning);
  TwWriter::AppendEnd(out);
  EXPECT_EQ(Describe(ReadTw(out)), Describe(profile));
}

TEST(TwFileTest, AThreadWithSomeRowsUntimedHasNoTimeline) {
  const Profile profile = RichProfile();
  TwWriter writer;
  std::string out;
  writer.AppendHeader(out);
  writer.AppendNewRows(profile, out);
  for (const int thread : {0, 1, 0}) {
    TwWriter::AppendSamples(0, profile.threads[thread].samples, 0, 1, out);
  }
  const Profile read = ReadTw(out);
  EXPECT_EQ(CountRows(read), 3);
  EXPECT_TRUE(read.threads[0].samples.times_ns.empty());
}

TEST(TwFileTest, ConcatenatedFilesReadAsTheirMerge) {
  StackWeights expected = WeighStacks(RandomProfile(1));
  for (const auto& [stack, weight] : WeighStacks(RandomProfile(2)))
    expected[stack] += weight;
  const Profile merged =
      ReadTw(EncodeTw(RandomProfile(1)) + EncodeTw(RandomProfile(2)));
  EXPECT_EQ(WeighStacks(merged), expected);
  EXPECT_TRUE(merged.recording.warnings.empty());
}

TEST(TwFileTest, ReadsUpToACutAnywhereEvenIfAnotherPartFollows) {
  const std::string whole = EncodeTw(RichProfile());
  size_t rows = 0;
  for (size_t length = 1; length < whole.size(); ++length) {
    SCOPED_TRACE(length);
    const Profile cut = ReadTw(whole.substr(0, length));
    ASSERT_EQ(FindFault(cut), "");
    ASSERT_TRUE(HasWarning(cut, kUnfinishedWarning));
    ASSERT_GE(CountRows(cut), rows);
    rows = CountRows(cut);
    if (length < tw::kMagic.size()) continue;
    ASSERT_EQ(CountRows(ReadTw(whole.substr(0, length) + whole)), rows + 3);
  }
  EXPECT_EQ(rows, 3);
  EXPECT_TRUE(
      HasWarning(ReadTw(whole.substr(0, 20)), "the 8 bytes at offset 12"));
}

TEST(TwFileTest, NoticesEveryFlippedByte) {
  const std::string whole = EncodeTw(RichProfile());
  for (size_t offset = 0; offset < whole.size(); ++offset) {
    std::string damaged = whole;
    damaged[offset] ^= 0x10;
    const std::string error = TwError(damaged);
    ASSERT_TRUE(error.starts_with("a.tw: offset ")) << offset << ": " << error;
    const size_t named = std::stoul(error.substr(13));
    ASSERT_LE(named, offset);
    ASSERT_LT(offset - named, 400);
  }
}

TEST(TwFileTest, SkipsUnknownChunksAndFieldsAndMapsRepeatedRows) {
  const std::string unknown = "\xF8\x01\x07\xF2\x01\x02xy";
  const std::string tables =
      unknown +
      "\x0A\x01"
      "f"
      "\x0A\x01"
      "f"                                             // Strings.
      "\x22\x02\x08\x01\x22\x02\x08\x02"              // Functions.
      "\x2A\x02\x08\x00\x2A\x05\x08\x01\xF8\x01\x07"  // Frames.
      "\x3A\x04\x01\x00\x02\x01"                      // Stacks.
      "\x42\x00"s;                                    // A weight type.
  const std::string samples =
      "\x12\x02\x01\x02\x3A\x04\x0A\x02\x03\x04" + unknown;
  const Profile profile = ReadTw(
      PartOf(Chunk(99, "\xFF\xFF") + Chunk(1, tables) + Chunk(3, samples)));
  EXPECT_EQ(WeighStacks(profile), (StackWeights{{"f", 7}}));
  EXPECT_EQ(profile.stacks.size(), 2);
}

TEST(TwFileTest, NamesTheCause) {
  const std::string place = "a.tw: offset 12: in a chunk of type ";
  EXPECT_EQ(TwError(PartOf(Chunk(1, "\x22\x02\x08\x05"))),
            place + "1: string 5 is out of range: there are 1");
  EXPECT_EQ(TwError(PartOf(Chunk(1, "\x3A\x02\x00\x00"s))),
            place + "1: the parent of stack 1 is not an earlier stack");
  EXPECT_EQ(TwError(PartOf(Chunk(3, "\x12\x02\x00\x00\x22\x01\x05"s))),
            place + "3: a column has 1 values for 2 samples");
  EXPECT_EQ(TwError(PartOf(Chunk(2, "\x10\x01"))),
            place + "2: field 2 has the wrong wire type");
  EXPECT_EQ(
      TwError(std::string(tw::kMagic) + "\x02\0\0\0"s),
      "a.tw: offset 0: the format is version 2, and this tickwell reads 1");
}

// Checksums stop random damage, so this damages payloads and seals them again.
TEST(TwFileTest, SurvivesMutatedPayloads) {
  const std::string whole = EncodeTw(RichProfile());
  std::mt19937_64 random(3);
  int accepted = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string mutant = whole.substr(0, tw::kPartHeaderBytes);
    while (mutant.size() < whole.size()) {
      tw::ChunkHeader header;
      std::memcpy(&header, &whole[mutant.size()], sizeof(header));
      std::string payload =
          whole.substr(mutant.size() + sizeof(header), header.payload_bytes);
      if (!payload.empty() && random() % 5 == 0) {
        payload[random() % payload.size()] =
            random() % 2 ? random() % 8 : random();
      }
      mutant += Chunk(Index(header.type), payload);
    }
    if (const Result<Profile> profile = DecodeTw(mutant + whole, "a.tw")) {
      ASSERT_EQ(FindFault(*profile), "") << round;
      ++accepted;
    }
  }
  EXPECT_GT(accepted, 100);
  EXPECT_LT(accepted, 1900);
}

}  // namespace
}  // namespace tickwell::testing
