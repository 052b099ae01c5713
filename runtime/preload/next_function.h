#pragma once

#include <dlfcn.h>

#include <atomic>

namespace tickwell::preload {

// The definition that one of ours hides. Looked up when the library loads,
// since some are called from signal handlers, or earlier if a constructor needs
// it.
template <auto kOurs>
auto Next(const char* name) {
  static constinit std::atomic<void*> next = nullptr;
  if (next == nullptr) next = dlsym(RTLD_NEXT, name);
  return reinterpret_cast<decltype(kOurs)>(next.load());
}

}  // namespace tickwell::preload

#define TW_NEXT(function) tickwell::preload::Next<function>(#function)
