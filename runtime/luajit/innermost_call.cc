#include "runtime/luajit/innermost_call.h"

#include <ucontext.h>

#include <algorithm>
#include <span>
#include <string_view>

namespace tickwell::luajit {
namespace {

// As the interpreter uses them.
struct Registers {
  Address base = 0;
  Address pc = 0;          // Callee-saved.
  Address spare_base = 0;  // Callee-saved.
};

#if defined(__x86_64__)
Registers RegistersIn(const ucontext_t& context) {
  const auto read = [&context](int name) {
    return static_cast<Address>(context.uc_mcontext.gregs[name]);
  };
  return {read(REG_RDX), read(REG_RBX), read(REG_RBP)};
}
#else
// No other processor's LuaJIT passes the probe.
Registers RegistersIn(const ucontext_t&) { return {}; }
#endif

constexpr std::string_view kRestoreBaseFromSpare = "\x48\x89\xea";

// Tries the places where the base may be, and takes the first that bears out.
class CallSearch {
 public:
  CallSearch(const Memory& memory, const tw_walk& walk, const Entry& entry)
      : memory_(memory), walk_(walk), entry_(entry) {
    if (walk.ucontext != nullptr) {
      registers_ = RegistersIn(*static_cast<const ucontext_t*>(walk.ucontext));
    }
  }

  const CallCursor& found() const { return found_; }

  bool TryTrace(const RunningTrace& trace) {
    return Try({memory_, entry_.state, trace.top_base(), trace.pc(), &trace});
  }

  // For an interpreter that was interrupted, perhaps halfway through a call or
  // a return: the base is then the callee's, and the pc the caller's.
  bool TryRegisters() {
    const auto [base, pc, spare_base] = registers_;
    Instruction call;
    return TryExactly(base, pc) ||
           (memory_.Read(pc - sizeof(call), call) &&
            TryExactly(base - call.frame_bytes(), pc)) ||
           TryExactly(spare_base, pc) || TryExactly(entry_.state.base, pc) ||
           Try({memory_, entry_.state, base, 0});
  }

  // For a helper such as pow or the length of a table, across which the base
  // and pc stay in registers. The helper may since have pushed them.
  bool TrySavedRegisters() {
    char next_code[12];
    if (!memory_.Read(entry_.running.address + 1, next_code) ||
        std::string_view(next_code, sizeof(next_code))
                .find(kRestoreBaseFromSpare) == std::string_view::npos) {
      return false;
    }
    constexpr size_t kMaxPushed = 48;
    Address words[kMaxPushed + 2] = {};
    const size_t count =
        std::min(kMaxPushed, (entry_.address - walk_.native[0].stack_address) /
                                 sizeof(Address));
    memory_.Copy(entry_.address - count * sizeof(Address), words,
                 count * sizeof(Address));
    words[count] = registers_.pc;
    words[count + 1] = registers_.spare_base;
    const std::span saved(words, count + 2);
    std::ranges::reverse(saved);

    for (const Address base : saved) {
      if (!Try({memory_, entry_.state, base, 0})) continue;
      const auto pc = std::ranges::find_if(
          saved, [this](Address word) { return call_.Holds(word); });
      if (pc != saved.end()) found_.SuggestPc(*pc);
      return true;
    }
    return false;
  }

 private:
  bool Try(CallCursor cursor) {
    found_ = cursor;
    Call caller;
    return cursor.Next(call_) == CallCursor::Step::kFound &&
           cursor.Next(caller) != CallCursor::Step::kTorn;
  }

  bool TryExactly(Address base, Address pc) {
    return Try({memory_, entry_.state, base, pc}) &&
           (call_.kind != Call::Kind::kLua || call_.pc != 0);
  }

  const Memory& memory_;
  const tw_walk& walk_;
  const Entry& entry_;
  Registers registers_;
  CallCursor found_;
  Call call_;
};

}  // namespace

CallCursor FindInnermostCall(const Build& build, const Memory& memory,
                             const tw_walk& walk, const Entry& entry,
                             std::optional<RunningTrace>& trace) {
  const State& state = entry.state;
  const tw_native_frame& native = entry.running;
  const bool is_in_interpreter = build.interpreter.Contains(native.address);
  const bool was_interrupted = is_in_interpreter && entry.native_index == 0;
  CallSearch search(memory, walk, entry);

  Running running = {};
  memory.Read(state.globals + memory.dialect().running, running);
  if (running.trace_base != 0 && running.state == entry.frame.state) {
    trace.emplace(memory, state.globals, running.trace_base);
    const Range native_stack = {native.stack_address, entry.address};
    if ((trace->Locate(native.address,
                       is_in_interpreter ? native_stack : Range()) &&
         search.TryTrace(*trace)) ||
        (was_interrupted && search.TryRegisters())) {
      return search.found();
    }
    trace.emplace(memory, state.globals, running.trace_base);
    return {memory, state, running.trace_base, 0, &*trace};
  }
  if (was_interrupted ? search.TryRegisters()
                      : is_in_interpreter && search.TrySavedRegisters()) {
    return search.found();
  }
  return {memory, state, state.base, entry.frame.saved_pc};
}

}  // namespace tickwell::luajit
