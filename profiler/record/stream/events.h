// What a runtime reports through the API. Each event holds all of its data, so
// it can be replayed in another process, and after its own has died.
//
// `Fields` lists what is encoded. A type without it is copied byte for byte.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "profiler/record/stream/function_info.h"
#include "profiler/record/stream/tick.h"
#include "runtime/include/preload_protocol.h"
#include "tickwell/tickwell.h"

namespace tickwell {

using preload::Describer;

struct AddVm {
  Describer describer = Describer::kNone;
};
struct RemoveVm {
  static auto Fields(auto&) { return std::tie(); }
};
struct AddCode {
  struct Inlined {
    FunctionInfo function;
    uint32_t call_line = 0;
    uint32_t caller = 0;

    static auto Fields(auto& e) {
      return std::tie(e.function, e.call_line, e.caller);
    }
  };
  uintptr_t start = 0;
  size_t length = 0;
  FunctionInfo function;
  std::string tier;
  std::vector<tw_line> lines;
  std::vector<Inlined> inlined;
  std::vector<uint32_t> columns;  // One for each line, or none.

  static auto Fields(auto& e) {
    return std::tie(e.start, e.length, e.function, e.tier, e.lines, e.inlined,
                    e.columns);
  }
};
struct MoveCode {
  uintptr_t from;
  uintptr_t to;
};
struct RemoveCode {
  uintptr_t start;
};
struct DefineFunction {
  uint64_t id = 0;
  FunctionInfo function;
  // An answer of the VM's `describe`, which may be forgotten and asked again.
  bool is_described = false;

  static auto Fields(auto& e) {
    return std::tie(e.id, e.function, e.is_described);
  }
};
struct RetireFunction {
  uint64_t id;
};
struct MoveObject {
  uintptr_t from;
  uintptr_t to;  // Zero if it was freed.
};
// Nothing records any more, so the runtime may stop reporting.
struct ForgetCode {
  bool forgets_definitions = false;  // Besides the answers of `describe`.

  static auto Fields(auto& e) { return std::tie(e.forgets_definitions); }
};
// Until a VM has listed its code, it may move and remove code that is unknown.
struct SetListing {
  bool is_listing = false;

  static auto Fields(auto& e) { return std::tie(e.is_listing); }
};
using CodeEvent =
    std::variant<AddVm, RemoveVm, AddCode, MoveCode, RemoveCode, DefineFunction,
                 RetireFunction, MoveObject, ForgetCode, SetListing>;

inline constexpr uint32_t kMaxVmStates = 255;
// The names of TW_STATE_*.
inline constexpr const char* kStandardVmStates[] = {"", "script", "GC",
                                                    "compiler", "idle"};
struct DefineVmState {
  uint32_t state = 0;
  std::string name;

  static auto Fields(auto& e) { return std::tie(e.state, e.name); }
};
struct SetLabel {
  LabelOwner owner = {};
  std::optional<std::string> key;    // None for all of them.
  std::optional<std::string> value;  // None to remove it.

  static auto Fields(auto& e) { return std::tie(e.owner, e.key, e.value); }
};
struct NameThread {
  uint64_t serial = 0;
  std::string name;  // Empty for the system's.

  static auto Fields(auto& e) { return std::tie(e.serial, e.name); }
};
struct AddMarker {
  ThreadKey thread;
  std::string name;
  std::string detail;
  std::optional<int64_t> start_ns;  // None for an instant.
  int64_t end_ns = 0;

  static auto Fields(auto& e) {
    return std::tie(e.thread, e.name, e.detail, e.start_ns, e.end_ns);
  }
};
struct DeoptimizeCode {
  uintptr_t start = 0;
  std::string reason;
  ThreadKey thread;
  int64_t time_ns = 0;

  static auto Fields(auto& e) {
    return std::tie(e.start, e.reason, e.thread, e.time_ns);
  }
};

struct FreeBlock {
  uint64_t serial;
};
struct AddWarning {
  std::string text;

  static auto Fields(auto& e) { return std::tie(e.text); }
};
struct LogCode {
  preload::CodeLog log = {};
  std::string bytes;

  static auto Fields(auto& e) { return std::tie(e.log, e.bytes); }
};

struct Event {
  VmId vm = VmId::kNone;
  std::variant<CodeEvent, DefineVmState, SetLabel, NameThread, AddMarker,
               FreeBlock, AddWarning, LogCode, DeoptimizeCode>
      what;

  static auto Fields(auto& e) { return std::tie(e.vm, e.what); }
};

inline constexpr char kBadDescription[] =
    "describe: the function has no name, an unknown tag, or positions that are "
    "out of order";
// Empty if `function` is not a valid description.
std::optional<FunctionInfo> CopyFunction(const tw_function* given);

std::string EncodeEvent(const Event& event);
// Nothing unless `bytes` are an event that the API could have made.
std::optional<Event> DecodeEvent(std::span<const std::byte> bytes);

}  // namespace tickwell
