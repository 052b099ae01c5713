#include "runtime/lua/state_finder.h"

namespace tickwell::lua {
namespace {

// From the outermost call of the loop up, since those frames hold the state.
Range OutermostOwnFrames(const Interpreter& interpreter, const tw_walk& walk,
                         Range stack) {
  constexpr size_t kMostBytes = 4096;
  for (size_t i = walk.native_count; i-- > 0;) {
    if (!interpreter.code.Contains(walk.native[i].address)) continue;
    size_t loop = i;
    while (loop > 0 && !interpreter.execute.Contains(walk.native[loop].address))
      --loop;
    const Address start = walk.native[loop].stack_address;
    return {start, std::min(start + kMostBytes, stack.end)};
  }
  return {};
}

}  // namespace

Address FindRunningState(const Interpreter& interpreter, const Heap& heap,
                         const adapter::OtherThread& thread, tw_walk* walk) {
  const Range words =
      thread.is_running ? thread.stack
                        : OutermostOwnFrames(interpreter, *walk, thread.stack);
  State state = {};
  // Dead stack frames hold pointers too, so a state must point back.
  const auto runs = [&](Address address) {
    if (address == 0 || !heap.ReadState(address, state) || !state.has_calls())
      return false;
    const Address jump = heap.Get(address + heap.dialect().state_error_jump);
    return jump != 0 ? thread.stack.Contains(jump)
                     : !thread.is_running && words.end != 0 &&
                           heap.MainStateOf(state.globals) == address;
  };
  Address found = thread.hints.state;
  if (!runs(found)) {
    if (thread.is_running && !thread.MaySearch()) return 0;
    found = SearchStack(walk, thread, words, runs);
    if (found == 0) return 0;
  }
  const Address main = heap.MainStateOf(state.globals);
  return thread.hints.state = main == found || runs(main) ? main : found;
}

}  // namespace tickwell::lua
