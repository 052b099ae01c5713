#include "runtime/lua/outside.h"

#include "runtime/lua/discovery.h"
#include "runtime/lua/state_finder.h"
#include "runtime/lua/walker.h"

namespace tickwell::lua {
namespace {

tw_walk_result WalkOtherThread(void* user, void* context, tw_walk* walk) {
  const auto& interpreter = *static_cast<const Interpreter*>(user);
  const Address state = FindRunningState(
      interpreter, Heap(*interpreter.dialect, walk),
      *static_cast<const adapter::OtherThread*>(context), walk);
  return state != 0 ? WalkState(user, reinterpret_cast<void*>(state), walk)
                    : TW_WALK_DONE;
}

}  // namespace

std::optional<adapter::FoundRuntime> FindFromOutside(
    adapter::OtherProcess& process, const adapter::Binary& binary) {
  std::optional<Interpreter> found = DiscoverInterpreter(process, binary);
  if (!found) return std::nullopt;
  if (!found->problem.empty()) return {{found->problem}};
  return {{.walk = WalkOtherThread,
           .user = std::make_shared<Interpreter>(std::move(*found))}};
}

}  // namespace tickwell::lua
