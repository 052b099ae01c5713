// The collector's side of a stream, which a recorded process can write anything
// to.

#include <cstring>

#include "profiler/model/tw_reader.h"
#include "runtime/cpython/describe.h"
#include "runtime/lua/describe.h"
#include "runtime/luajit/describe.h"
#include "tests/fuzz/targets.h"
#include "tests/profiler/record/scripted_stream.h"

namespace tickwell::fuzz {
namespace {

constexpr size_t kFuzzedRingBytes = 1 << 16;

class AdaptersOnly final : public HostAccess {
  bool Describe(VmId, Describer describer, uint64_t id,
                std::span<const std::byte> note,
                tw_function& function) override {
    const auto describe = describer == Describer::kLua ? lua::DescribeFunction
                          : describer == Describer::kLuaJit
                              ? luajit::DescribeFunction
                              : cpython::DescribeCode;
    return describe(nullptr, id, note.data(), note.size(), &function) != 0;
  }
};

// The input is the ring's memory.
bool ReplayStream(std::string_view input) {
  ScriptedStream stream(kFuzzedRingBytes);
  stream.header.ends.head =
      input.copy(reinterpret_cast<char*>(stream.memory.data()),
                 kFuzzedRingBytes) &
      -sizeof(RecordHeader);
  AdaptersOnly host;
  Replayer replayer(host);
  replayer.LimitMemory(1 << 20);
  const std::unique_ptr<Session> sessions[] = {
      replayer.MakeSession(
          {.modes = {.wall = true, .alloc = true, .lock = true, .tasks = true},
           .logs_updates = true,
           .max_depth = 8}),
      replayer.MakeSession(
          {.modes = {.alloc = true}, .timeline = false, .logs_updates = true})};
  for (const auto& session : sessions) replayer.AddSession(session.get());
  stream.reader.BeginRound(/*writers_are_gone=*/true);
  replayer.Replay(stream.reader);
  replayer.Settle(stream.header.counts, /*is_final=*/true);
  replayer.Repeat([](const Event&) {});

  // What the collector writes, it must be able to read back.
  for (const auto& session : sessions) {
    session->Update(0, 0);
    std::string file;
    TwWriter().AppendHeader(file);
    TwWriter::AppendUpdate(session->TakeUpdate(), file);
    const Result<Profile> read = DecodeTw(file, "the live file");
    RequireNo(read ? "" : read.error().message);
  }
  return sessions[0]->counts()[Count::kDamagedRecords] == 0;
}

Seeds StreamSeeds() {
  Seeds seeds;
  for (const Describer describer :
       {Describer::kLua, Describer::kLuaJit, Describer::kCPython}) {
    ScriptedStream stream(kFuzzedRingBytes);
    constexpr VmId kVm{1};
    const TickFrame frames[] = {{{0x2008}, 1},
                                {{5, 1, kVm, FrameKind::kScript}, 2},
                                {{6, 1, kVm, FrameKind::kScript}, 3},
                                {{0x5010}, 4}};
    const struct {
      NoteHeader header = {6, sizeof(text), kVm};
      char text[400] = "\1\1\1\1name\0file";
    } note = {};
    const LabelOwner owner = {LabelOwner::kStack, 1};
    PushFixed(stream.ring, RecordKind::kModule,
              ModuleRecord{0, 1, 0, 0, 0x5000, 0x6000}, "/lib");
    PushFixed(stream.ring, RecordKind::kThreadStart, ThreadRecord{{1, 1}});
    std::vector<Event> events = ExampleEvents();
    events[0].what = CodeEvent(AddVm{describer});
    uint32_t count = 0;
    for (const Event& event : events) {
      stream.Post(event);
      const auto source = static_cast<TickSource>(
          count++ % (Index(TickSource::kSafepoint) + 1));
      PushTick(stream.ring,
               {{.time_ns = count,
                 .weight_ns = 1,
                 .thread = {1, 1},
                 .safepoint_stack = count % 3 == 1,
                 .block = {count | (count % 2 * SampledBlock::kMapBit), 8, 64},
                 .subject = count % 3,
                 .vm_state = 9,
                 .source = source},
                frames,
                std::as_bytes(std::span(&note, count == 1 ? 1 : 0)),
                {&owner, 1}});
      PushFixed(stream.ring, RecordKind::kTask,
                TaskRecord{TaskRecord::Change{count % 3},
                           count % 4,
                           count % 5,
                           {1, 1},
                           count});
    }
    PushFixed(stream.ring, RecordKind::kRemap, RemapRecord{3, 4, 32, 16});
    PushFixed(stream.ring, RecordKind::kBlockFreed, uint64_t{2});
    PushFixed(stream.ring, RecordKind::kThreadEnd,
              ThreadRecord{{1, 1}, "name"});
    seeds.emplace_back(reinterpret_cast<const char*>(stream.memory.data()),
                       stream.header.ends.head);
  }
  return seeds;
}

}  // namespace

std::vector<Target> StreamTargets() {
  return {{"stream", StreamSeeds, ReplayStream}};
}

}  // namespace tickwell::fuzz
