#include "runtime/preload/call_filters.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <cstdarg>
#include <string_view>

#include "runtime/preload/imports.h"
#include "runtime/preload/recording.h"

namespace tickwell::preload {
namespace {

constinit std::atomic<bool> is_muted = false;

[[gnu::constructor]] void FindFilterFunctions() {
  if (dlsym == nullptr) return;
  TW_NEXT(syscall);
  TW_NEXT(prctl);
}

template <size_t kCount>
std::array<long, kCount> ArgumentsIn(va_list list) {
  std::array<long, kCount> arguments;
  for (long& argument : arguments) argument = va_arg(list, long);
  return arguments;
}

// A null `filter` is strict mode.
[[gnu::noinline]] void BeforeFilter(long filter) {
  const Hooks* hooks = TheHooks();
  if (hooks == nullptr ||
      hooks->before_call_filter(reinterpret_cast<sock_fprog*>(filter)))
    return;
  is_muted = true;
  PassOnMuting(environ);
}

void BeforePrctl(int option, int mode, long filter) {
  if (option != PR_SET_SECCOMP) [[likely]]
    return;
  if (mode == SECCOMP_MODE_STRICT) BeforeFilter(0);
  if (mode == SECCOMP_MODE_FILTER && filter != 0) BeforeFilter(filter);
}

// Libraries probe for support with arguments that must fail.
void BeforeSeccomp(unsigned operation, unsigned flags, long filter) {
  if (operation == SECCOMP_SET_MODE_STRICT && flags == 0) BeforeFilter(0);
  if (operation == SECCOMP_SET_MODE_FILTER && filter != 0) BeforeFilter(filter);
}

}  // namespace

void PassOnMuting(char* const environment[]) {
  constexpr size_t kLength = sizeof(kCollectorVariable) - 1;
  for (; is_muted && environment != nullptr && *environment != nullptr;
       ++environment) {
    const std::string_view entry = *environment;
    if (entry.size() > kLength + kKeyLength && entry[kLength] == '=' &&
        std::memcmp(entry.data(), kCollectorVariable, kLength) == 0) {
      (*environment)[kLength + 1] = kMutedMark;
    }
  }
}

}  // namespace tickwell::preload

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

long syscall(long number, ...) noexcept {
  using namespace tickwell::preload;
  va_list list;
  va_start(list, number);
  const auto [a, b, c, d, e, f] = ArgumentsIn<6>(list);
  va_end(list);
  if (number == SYS_seccomp) BeforeSeccomp(a, b, c);
  if (number == SYS_prctl) BeforePrctl(a, b, c);
  return TW_NEXT(syscall)(number, a, b, c, d, e, f);
}

int prctl(int option, ...) noexcept {
  using namespace tickwell::preload;
  va_list list;
  va_start(list, option);
  const auto [a, b, c, d] = ArgumentsIn<4>(list);
  va_end(list);
  BeforePrctl(option, a, b);
  return TW_NEXT(prctl)(option, a, b, c, d);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
