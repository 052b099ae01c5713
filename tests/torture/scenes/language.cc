// What C and C++ programs do to the allocator, the unwinder and the loader.

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include <csetjmp>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <stdexcept>

#include "tests/torture/scenes/scene.h"

namespace tickwell::torture {
namespace {

constexpr int kPlugins = 100;

uint64_t AllocateRound(uint64_t seed) {
  std::vector<std::string> blocks(64);
  for (int i = 0; i < 2000; ++i) {
    seed = seed * 6364136223846793005 + 1;
    std::string& block = blocks[seed >> 58];
    seed += block.empty() ? 0 : block.back();
    block = std::string((seed >> 20) % (i % 100 == 0 ? 400'000 : 900),
                        'a' + i % 26);
  }
  return seed;
}

[[gnu::noinline]] void ThrowFrom(int depth, uint64_t seed) {
  const std::string unwound(40, 'x');
  if (depth == 0) throw std::runtime_error(std::to_string(seed));
  ThrowFrom(depth - 1, seed + unwound.size());
}

uint64_t ThrowRound(uint64_t seed) {
  for (int i = 0; i < 100; ++i) {
    try {
      ThrowFrom(i % 10, seed);
    } catch (const std::runtime_error& error) {
      seed = std::stoull(error.what()) * 3;
    }
    void* frames[32];
    Require(backtrace(frames, 32) > 2, "backtrace works");
    dl_iterate_phdr([](dl_phdr_info*, size_t, void*) { return 0; }, nullptr);
  }
  return seed;
}

[[gnu::noinline]] void JumpFrom(int depth, tw_stack* stack, sigjmp_buf target) {
  tw_push(stack, depth);
  if (depth > 0) JumpFrom(depth - 1, stack, target);
  if (depth == 0) siglongjmp(target, 1);
}

[[gnu::noinline]] void JumpBack(int depth, bool saves_mask, tw_stack* stack) {
  sigjmp_buf target;
  if (sigsetjmp(target, saves_mask) == 0) JumpFrom(depth, stack, target);
}

uint64_t JumpRound(uint64_t seed) {
  const tw::Vm vm = tw::CreateVm();
  const tw::Stack stack = tw::CreateStack(vm.get(), {.shadow_capacity = 8});
  tw_stack_enter(stack.get());
  for (int i = 0; i < 5000; ++i) {
    JumpBack(i % 12, i % 16 == 0, stack.get());
    seed = seed * 7 + stack->depth;
    tw_pop_to(stack.get(), 0);
  }
  return seed;
}

std::string PluginPath(uint64_t number) {
  return scratch_folder + "/plugin" + std::to_string(number % kPlugins) + ".so";
}

void CopyPlugins(tw_profile_options&) {
  for (int i = 0; i < kPlugins; ++i) {
    std::filesystem::copy_file("tests/torture/plugin.so", PluginPath(i));
  }
}

// So many at once make every thread's table of TLS blocks grow.
uint64_t LoadRound(uint64_t seed) {
  std::vector<void*> libraries;
  const int count = seed == 0 ? kPlugins : 10;
  for (int i = 0; i < count; ++i) {
    void* library = dlopen(PluginPath(seed * 7 + i).c_str(), RTLD_NOW);
    Require(library != nullptr, "dlopen works");
    libraries.push_back(library);
  }
  for (void* library : libraries) {
    seed = reinterpret_cast<uint64_t (*)(uint64_t)>(
        dlsym(library, "plugin_work"))(seed);
    dlclose(library);
  }
  return seed;
}

}  // namespace

std::vector<Scene> LanguageScenes() {
  return {{"allocate", AllocateRound},
          {"throw", ThrowRound},
          {"longjmp", JumpRound},
          {"dlopen", LoadRound, CopyPlugins}};
}

}  // namespace tickwell::torture
