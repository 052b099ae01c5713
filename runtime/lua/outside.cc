#include "runtime/lua/outside.h"

#include <span>

#include "runtime/lua/interpreter.h"
#include "runtime/lua/releases.h"
#include "runtime/lua/walker.h"

namespace tickwell::lua {
namespace {

using adapter::Binary;
using adapter::OtherProcess;
using adapter::OtherThread;

std::string IdentOf(OtherProcess& process, const Binary& binary) {
  const Range ident = process.FindSymbol(binary, "lua_ident");
  if (ident.start != 0) return process.Copy(ident);
  return binary.is_program
             ? process.FindConstant(binary, "$LuaVersion: Lua ", 40)
             : "";
}

// The bytecode loop has no symbol, but a table with a label for each opcode.
// The standard libraries' tables follow that, and show where Lua's code ends.
void FindLoop(OtherProcess& process, const Binary& binary, Interpreter& found) {
  constexpr ptrdiff_t kOpcodes = 83;
  constexpr size_t kLeastLoopBytes = 6000;
  constexpr ptrdiff_t kWordsOfTables = 512;
  constexpr size_t kMostBytesAfterLoop = 192 << 10;
  const auto functions = process.FunctionsOf(binary, kLeastLoopBytes);
  for (const auto& segments : {binary.variables, binary.constants}) {
    for (const Range segment : segments) {
      const std::string bytes =
          process.Copy({segment.start & -sizeof(Address), segment.end});
      std::vector<Address> words(bytes.size() / sizeof(Address));
      bytes.copy(reinterpret_cast<char*>(words.data()),
                 words.size() * sizeof(Address));
      for (auto word = words.begin(), end = word; word != words.end();
           word = end) {
        end = word + 1;
        if (!binary.image.Contains(*word)) continue;
        const auto loop = std::ranges::partition_point(
            functions,
            [&](const auto& function) { return function.code.end <= *word; });
        if (loop == functions.end() || !loop->code.Contains(*word)) continue;
        while (end != words.end() && loop->code.Contains(*end)) ++end;
        if (end - word != kOpcodes) continue;
        found.code = found.execute = loop->code;
        for (const Address later :
             std::span(end, std::min(kWordsOfTables, words.end() - end))) {
          if (later - loop->code.end < kMostBytesAfterLoop)
            found.code.end = std::max(found.code.end, later + 1);
        }
        return;
      }
    }
  }
}

class StateFinder {
 public:
  StateFinder(const Interpreter& interpreter, const OtherThread& thread,
              tw_walk* walk)
      : interpreter_(interpreter),
        thread_(thread),
        walk_(walk),
        memory_(walk) {}

  // The outermost state that the thread is running, or zero.
  Address Find() const {
    const Range words =
        thread_.is_running ? thread_.stack : OutermostOwnFrames();
    if (words.end == 0) return 0;
    Address state = thread_.hints.state;
    if (!Runs(state)) {
      if (thread_.is_running && !thread_.MaySearch()) return 0;
      state = SearchStack(walk_, thread_, words,
                          [this](Address word) { return Runs(word); });
      if (state == 0) return 0;
    }
    const Address main = MainStateOf(state);
    return thread_.hints.state = Runs(main) ? main : state;
  }

 private:
  Address MainStateOf(Address state) const {
    return memory_.Get(memory_.Get(state + offsetof(State, globals)) +
                       Globals::kMainStateOffset);
  }

  // Dead stack frames hold pointers too, so a state must point back.
  bool Runs(Address address) const {
    State state;
    if (!memory_.ReadObject(address, state) || state.status != 0 ||
        state.call == address + State::kBaseCallOffset) {
      return false;
    }
    const Address jump = memory_.Get(address + State::kErrorJumpOffset);
    return jump != 0 ? thread_.stack.Contains(jump)
                     : !thread_.is_running && MainStateOf(address) == address;
  }

  // From the outermost call of the loop up, since those frames hold the state.
  Range OutermostOwnFrames() const {
    constexpr size_t kMostBytes = 4096;
    for (size_t i = walk_->native_count; i-- > 0;) {
      if (!interpreter_.code.Contains(walk_->native[i].address)) continue;
      size_t loop = i;
      while (loop > 0 &&
             !interpreter_.execute.Contains(walk_->native[loop].address))
        --loop;
      const Address start = walk_->native[loop].stack_address;
      return {start, std::min(start + kMostBytes, thread_.stack.end)};
    }
    return {};
  }

  const Interpreter& interpreter_;
  const OtherThread& thread_;
  tw_walk* walk_;
  const Memory memory_;
};

tw_walk_result WalkOtherThread(void* user, void* context, tw_walk* walk) {
  const Address state =
      StateFinder(*static_cast<const Interpreter*>(user),
                  *static_cast<const OtherThread*>(context), walk)
          .Find();
  return state != 0 ? WalkState(user, reinterpret_cast<void*>(state), walk)
                    : TW_WALK_DONE;
}

}  // namespace

std::optional<adapter::FoundRuntime> FindFromOutside(OtherProcess& process,
                                                     const Binary& binary) {
  const std::string ident = IdentOf(process, binary);
  if (ident.empty()) return std::nullopt;
  const std::string release = ReleaseIn(ident);
  if (std::string problem = CheckRelease(release); !problem.empty())
    return {{std::move(problem)}};
  auto interpreter = std::make_shared<Interpreter>();
  FindLoop(process, binary, *interpreter);
  if (interpreter->execute.start == 0) {
    return {{"cannot find the bytecode loop of this build of " + release +
             ", so its functions cannot be shown"}};
  }
  Range& code = interpreter->code;
  if (IsNameOfLuaAlone(binary.name)) {
    code = binary.image;
  } else if (const Address first =
                 process.FindSymbol(binary, "lua_checkstack").start) {
    code.start = std::min(code.start, first);
  }
  return {{.walk = WalkOtherThread, .user = std::move(interpreter)}};
}

}  // namespace tickwell::lua
