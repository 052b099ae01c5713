// A stream that a test writes, with no clock, signal or second process.

#pragma once

#include <vector>

#include "profiler/record/replay/replayer.h"

namespace tickwell {

struct ScriptedStream {
  explicit ScriptedStream(size_t bytes)
      : memory(bytes / sizeof(Unit)),
        ring(header.ends, std::as_writable_bytes(std::span(memory))),
        reader(ring) {}

  bool Post(const Event& event) const {
    return PushPatiently(ring, RecordKind::kEvent, EncodeEvent(event),
                         [] { return false; });
  }

  struct alignas(RecordHeader) Unit {
    std::byte bytes[sizeof(RecordHeader)];
  };
  StreamHeader header = {};
  std::vector<Unit> memory;
  Ring ring;
  RingReader reader;
};

// One of each kind, for VM 1.
inline std::vector<Event> ExampleEvents() {
  constexpr VmId kVm{1};
  const FunctionInfo function = {"get ", "f", "a.js", 3, CodeTag::kBuiltin,
                                 0x40};
  return {{kVm, CodeEvent(AddVm{Describer::kLua})},
          {kVm, CodeEvent(AddCode{0x1000,
                                  64,
                                  function,
                                  "tier",
                                  {{0, 1, 0}, {8, 2, 1}},
                                  {{function, 7, 0}}})},
          {kVm, CodeEvent(MoveCode{0x1000, 0x2000})},
          {kVm, CodeEvent(DefineFunction{5, function})},
          {kVm, CodeEvent(MoveObject{0x40, 0x80})},
          {{}, DefineVmState{9, "parsing"}},
          {{}, SetLabel{{LabelOwner::kThread, 1}, "key", "value"}},
          {{}, NameThread{1, "main"}},
          {{}, AddMarker{{1, 1}, "name", "detail", 1, 2}},
          {{}, FreeBlock{1}},
          {{}, AddWarning{"text"}},
          {{}, LogCode{preload::CodeLog::kCopies, "bytes"}},
          {kVm, CodeEvent(RetireFunction{5})},
          {kVm, CodeEvent(RemoveCode{0x2000})},
          {kVm, CodeEvent(RemoveVm{})}};
}

}  // namespace tickwell
