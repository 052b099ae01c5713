// A preloaded file names no library, not even libc, and every symbol that it
// takes from the process is weak and has no version. So it loads under any
// dynamic loader, and brings nothing into the global scope.

#pragma once

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#pragma weak __errno_location
#pragma weak dladdr
#pragma weak dlerror
#pragma weak dlopen
#pragma weak dlsym
#pragma weak environ
#pragma weak getenv
#pragma weak gnu_get_libc_version
#pragma weak program_invocation_short_name
#pragma weak pthread_attr_destroy
#pragma weak pthread_attr_getstacksize
#pragma weak pthread_attr_init
#pragma weak sigaddset
#pragma weak sigdelset
// The compiler may add calls of these.
asm(".weak memchr, memcmp, memcpy, memmove, memset, strlen");

namespace tickwell::preload {

template <size_t kBytes>
struct SymbolName {
  char text[kBytes];
};

// The definition that one of ours hides. It is looked up when this file loads,
// since some are called from signal handlers, or earlier if need be.
template <SymbolName kName, typename Function>
[[gnu::always_inline]] inline Function* Next(Function* /*ours*/) {
  static constinit std::atomic<void*> next = nullptr;
  void* known = next.load(std::memory_order_relaxed);
  if (known == nullptr) [[unlikely]]
    next = known = dlsym(RTLD_NEXT, kName.text);
  return reinterpret_cast<Function*>(known);
}

}  // namespace tickwell::preload

#define TW_NEXT(function)                                                   \
  tickwell::preload::Next<tickwell::preload::SymbolName<sizeof(#function)>{ \
      #function}>(function)
