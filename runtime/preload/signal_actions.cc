// Lets the program set its own action for the ticks' signal, and its own
// alternate stacks, without ending the sampling or being harmed by it.

#include "runtime/preload/imports.h"
#include "runtime/preload/recording.h"

namespace tickwell::preload {
namespace {

[[gnu::constructor]] void FindActionFunctions() {
  if (dlsym == nullptr) return;
  TW_NEXT(sigaction);
  TW_NEXT(signal);
  TW_NEXT(sigaltstack);
}

bool TakeSigaction(int number, const struct sigaction* action,
                   struct sigaction* old) {
  const Hooks* hooks = TheHooks();
  return hooks != nullptr && hooks->take_sigaction(number, action, old);
}

template <typename Next>
sighandler_t SetHandler(int number, sighandler_t handler, unsigned flags,
                        Next next) {
  struct sigaction action = {};
  struct sigaction old = {};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags);
  return handler != SIG_ERR && TakeSigaction(number, &action, &old)
             ? old.sa_handler
             : next(number, handler);
}

}  // namespace
}  // namespace tickwell::preload

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

int sigaction(int number, const struct sigaction* action,
              struct sigaction* old) noexcept {
  if (tickwell::preload::TakeSigaction(number, action, old)) return 0;
  return TW_NEXT(sigaction)(number, action, old);
}

sighandler_t signal(int number, sighandler_t handler) noexcept {
  return tickwell::preload::SetHandler(number, handler, SA_RESTART,
                                       TW_NEXT(signal));
}

// What `signal` means to a program compiled as strict ISO C.
sighandler_t __sysv_signal(int number, sighandler_t handler) noexcept {
  return tickwell::preload::SetHandler(
      number, handler, SA_RESETHAND | SA_NODEFER, TW_NEXT(__sysv_signal));
}

int sigaltstack(const stack_t* stack, stack_t* old) noexcept {
  const tickwell::preload::Hooks* hooks = tickwell::preload::TheHooks();
  if (hooks != nullptr && stack != nullptr &&
      (stack->ss_flags & SS_DISABLE) == 0) {
    hooks->before_alternate_stack(stack->ss_size);
  }
  return TW_NEXT(sigaltstack)(stack, old);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
