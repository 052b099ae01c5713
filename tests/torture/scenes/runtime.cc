// Runtimes that lean on the API.

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "tests/torture/scenes/scene.h"

namespace tickwell::torture {
namespace {

// Counts its argument down to zero, with no frame.
#ifdef __x86_64__
constexpr unsigned char kCountDown[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
constexpr uint32_t kUnwind = TW_UNWIND_FIXED_SIZE;
#else
constexpr uint32_t kCountDown[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
constexpr uint32_t kUnwind = TW_UNWIND_FRAME_POINTER;
#endif

char* EmitCountDown() {
  auto* code = static_cast<char*>(mmap(nullptr, getpagesize(),
                                       PROT_READ | PROT_WRITE | PROT_EXEC,
                                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  Require(code != MAP_FAILED, "code is mapped");
  memcpy(code, kCountDown, sizeof(kCountDown));
  __builtin___clear_cache(code, code + sizeof(kCountDown));
  return code;
}

uint64_t JitRound(uint64_t seed) {
  return CompileAndRun(tw::CreateVm().get(), seed);
}

uint64_t ChurnUnder(uint64_t seed, tw_vm_options options) {
  const tw::Vm vm = tw::CreateVm(options);
  const tw::Stack stack = tw::CreateStack(vm.get(), {.context = &seed});
  if (options.flags == 0) tw_stack_enter(stack.get());
  for (int i = 0; i < 100; ++i) {
    seed = Churn(seed, 50);
    if (options.flags == 0) tw_safepoint(stack.get());
  }
  return seed;
}

uint64_t SlowWalkerRound(uint64_t seed) {
  const auto walk = [](void*, void*, tw_walk*) {
    for (const uint64_t end = tw_now_ns() + 5'000'000; tw_now_ns() < end;)
      close(-1);
    return TW_WALK_DONE;
  };
  return ChurnUnder(seed, {.walk = walk});
}

// Takes whatever is on the native stack for pointers, ids and frames.
tw_walk_result WalkGarbage(void*, void*, tw_walk* walk) {
  uintptr_t address =
      walk->native_count != 0 ? walk->native[0].stack_address : 8;
  uintptr_t word = 0;
  for (int i = 0; i < 16; ++i) {
    tw_walk_read(walk, address + 8 * i, &word, sizeof(word));
    tw_walk_read(walk, word, &word, sizeof(word));
    if (tw_walk_wants_note(walk, word % 1000) != 0)
      tw_walk_note(walk, word % 1000, &word, sizeof(word));
    tw_walk_frame(walk, word % 1000, i, word);
    tw_walk_coroutine(walk, word);
  }
  const tw_native_frame invented = {word, address + word % 256};
  tw_walk_resume_native(walk, word % 4, &invented);
  tw_walk_fold_native(walk, word % 8, word);
  return static_cast<tw_walk_result>(tw_now_ns() / 64 % 3);
}

uint64_t GarbageWalkerRound(uint64_t seed) {
  const auto describe = [](void*, uint64_t id, const void*, size_t,
                           tw_function* function) {
    function->name = "garbage";
    return static_cast<int>(id % 2);
  };
  return ChurnUnder(seed, {.walk = WalkGarbage,
                           .describe = describe,
                           .flags = static_cast<uint32_t>(seed % 2)});
}

void UseLittleMemory(tw_profile_options& options) {
  options.memory_limit_mb = 4;
}

uint64_t StartAndStopRound(uint64_t seed) {
  const std::string path =
      scratch_folder + "/own" + std::to_string(gettid()) + ".tw";
  const tw::Heap heap = tw::CreateHeap();
  const tw::Profile profile = tw::StartProfile(
      {.path = path.c_str(),
       .mode = static_cast<uint32_t>(seed % 3),
       .frequency_hz = 100 + static_cast<uint32_t>(seed) * 1000,
       .rotate_ms = seed % 2 == 0 ? 100U : 0U});
  for (int i = 0; i < 10; ++i) {
    tw_allocated(heap.get(), &seed + i, 100'000);
    seed = Churn(seed, 200);
    tw_freed(heap.get(), &seed + i / 2);
  }
  tw_profile* snapshot = nullptr;
  tw_profile_snapshot(profile.get(), &snapshot);
  tw_profile_free(snapshot);
  return seed;
}

}  // namespace

uint64_t CompileAndRun(tw_vm* vm, uint64_t seed) {
  for (int i = 0; i < kFunctionsCompiledAtOnce; ++i) {
    const std::string name = "jit" + std::to_string(seed = Churn(seed, 1));
    const tw_function function = {
        .size = sizeof(function), .name = name.c_str(), .object = seed | 1};
    char* const first = EmitCountDown();
    char* const moved = EmitCountDown();
    const auto from = reinterpret_cast<uintptr_t>(first);
    const auto to = reinterpret_cast<uintptr_t>(moved);
    const tw_code code = {.size = sizeof(code),
                          .start = from,
                          .length = sizeof(kCountDown),
                          .function = &function,
                          .unwind = kUnwind,
                          .frame_size = 8};
    tw_code_add(vm, &code);
    reinterpret_cast<void (*)(uint64_t)>(first)(50'000);
    tw_code_move(vm, from, to, code.length);
    munmap(first, getpagesize());
    reinterpret_cast<void (*)(uint64_t)>(moved)(50'000);
    tw_code_remove(vm, to);
    tw_object_remove(vm, function.object);
    munmap(moved, getpagesize());
  }
  return seed;
}

uint64_t BusyRuntimeRound(uint64_t seed) {
  return JitRound(seed) + GarbageWalkerRound(seed) + StartAndStopRound(seed);
}

std::vector<Scene> RuntimeScenes() {
  return {{"jit", JitRound},
          {"slow_walker", SlowWalkerRound},
          {"garbage_walker", GarbageWalkerRound, UseLittleMemory},
          {"start_and_stop", StartAndStopRound}};
}

}  // namespace tickwell::torture
