// `new`, `delete` and strdup, for an allocator that has its own. Those of the
// standard libraries call malloc and free, where they are counted.

#include <dlfcn.h>

#include <cstring>

#include "runtime/preload/heap/watch.h"
#include "runtime/preload/imports.h"

#pragma weak strnlen

namespace tickwell::preload {
namespace {

// A few calls may stay bound to a wrapper that has been withdrawn. Those go on
// to malloc, which takes their samples.
template <typename... Arguments>
[[gnu::noinline, gnu::noclone]] void* SampleIfOwn(
    size_t bytes, void* (*allocate)(Arguments...), Arguments... arguments) {
  if (allocator_code.Contains(reinterpret_cast<uintptr_t>(allocate)))
    return AllocateAndSample(bytes, allocate, arguments...);
  Weigh(bytes);
  return allocate(arguments...);
}

template <typename... Arguments>
[[gnu::always_inline]] inline void* AllocateIfOwn(
    size_t bytes, void* (*allocate)(Arguments...), Arguments... arguments) {
  if (Skips(bytes)) [[likely]]
    return allocate(arguments...);
  return SampleIfOwn(bytes, allocate, arguments...);
}

}  // namespace
}  // namespace tickwell::preload

using namespace tickwell::preload;

// Under their mangled names, since the compiler assumes things of the real
// operators. Each argument after the first is a size, an alignment or a
// reference to std::nothrow, and so fits a word.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TW_FIND_AT_LOAD(name)                          \
  [[gnu::constructor(102)]] static void Find##name() { \
    if (dlsym != nullptr) TW_NEXT(name);               \
  }
#define TW_WRAP_NEW(name, parameters, ...)                   \
  extern "C" void* name parameters {                         \
    return AllocateIfOwn(bytes, TW_NEXT(name), __VA_ARGS__); \
  }                                                          \
  TW_FIND_AT_LOAD(name)
#define TW_WRAP_DELETE(name, parameters, ...)              \
  extern "C" void name parameters {                        \
    Free(block, TW_NEXT(name) __VA_OPT__(, ) __VA_ARGS__); \
  }                                                        \
  TW_FIND_AT_LOAD(name)

// NOLINTEND(bugprone-macro-parentheses)

#define TW_WRAP_OPERATORS(new_, delete_)                                  \
  TW_WRAP_NEW(new_##m, (size_t bytes), bytes)                             \
  TW_WRAP_NEW(new_##mRKSt9nothrow_t, (size_t bytes, size_t a), bytes, a)  \
  TW_WRAP_NEW(new_##mSt11align_val_t, (size_t bytes, size_t a), bytes, a) \
  TW_WRAP_NEW(new_##mSt11align_val_tRKSt9nothrow_t,                       \
              (size_t bytes, size_t a, size_t b), bytes, a, b)            \
  TW_WRAP_DELETE(delete_##Pv, (void* block))                              \
  TW_WRAP_DELETE(delete_##Pvm, (void* block, size_t a), a)                \
  TW_WRAP_DELETE(delete_##PvRKSt9nothrow_t, (void* block, size_t a), a)   \
  TW_WRAP_DELETE(delete_##PvSt11align_val_t, (void* block, size_t a), a)  \
  TW_WRAP_DELETE(delete_##PvmSt11align_val_t,                             \
                 (void* block, size_t a, size_t b), a, b)                 \
  TW_WRAP_DELETE(delete_##PvSt11align_val_tRKSt9nothrow_t,                \
                 (void* block, size_t a, size_t b), a, b)

// NOLINTBEGIN(readability-identifier-naming)
TW_WRAP_OPERATORS(_Znw, _Zdl)
TW_WRAP_OPERATORS(_Zna, _Zda)
TW_FIND_AT_LOAD(strdup)
TW_FIND_AT_LOAD(strndup)
// NOLINTEND(readability-identifier-naming)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

char* strdup(const char* text) noexcept {
  const auto next = reinterpret_cast<void* (*)(const char*)>(TW_NEXT(strdup));
  return static_cast<char*>(AllocateIfOwn(strlen(text) + 1, next, text));
}

char* strndup(const char* text, size_t most) noexcept {
  const auto next =
      reinterpret_cast<void* (*)(const char*, size_t)>(TW_NEXT(strndup));
  return static_cast<char*>(
      AllocateIfOwn(strnlen(text, most) + 1, next, text, most));
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
