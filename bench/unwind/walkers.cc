#include "bench/unwind/walkers.h"

#include <dlfcn.h>
#include <unwind.h>

#include <cstdlib>

#include "profiler/unwind/walk.h"

extern "C" void* __libc_stack_end;

namespace tickwell::bench {
namespace {

constexpr int kFrameLimit = 1024;

unwind::WalkMemory walk_memory;
unwind::Frame our_frames[kFrameLimit];
void* peer_frames[kFrameLimit];
int (*unw_backtrace)(void**, int);

}  // namespace

int WalkWithTickwell(const ucontext_t& context) {
  unwind::SafeReader reader;
  reader.Trust({unwind::RegistersOf(context).sp,
                reinterpret_cast<uintptr_t>(__libc_stack_end)});
  const auto result = unwind::Walk(context, reader, walk_memory, our_frames);
  // A walk that stops early must not count as a fast one.
  if (result.end != unwind::WalkEnd::kRoot) std::abort();
  return static_cast<int>(result.depth);
}

int WalkWithLibgcc(const ucontext_t&) {
  int count = 0;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* argument) {
        int& depth = *static_cast<int*>(argument);
        peer_frames[depth++] = reinterpret_cast<void*>(_Unwind_GetIP(context));
        return depth < kFrameLimit ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &count);
  return count;
}

Walker* LibunwindWalker() {
  // Opened privately, since linking it would replace _Unwind_Backtrace.
  void* library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return nullptr;
  unw_backtrace = reinterpret_cast<decltype(unw_backtrace)>(
      dlsym(library, "unw_backtrace"));
  return
      [](const ucontext_t&) { return unw_backtrace(peer_frames, kFrameLimit); };
}

}  // namespace tickwell::bench
