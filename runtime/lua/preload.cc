// Attaches the first Lua state of a program that has not been changed for it.
//
// The stand-alone interpreter calls its own lua_newstate directly, so that
// cannot be interposed. But the state is the first block that Lua asks realloc
// for. Lua's slot for realloc in its global offset table is borrowed until
// then, which leaves later allocations, and all other code, as they were.

#include <pthread.h>

#include <cstdlib>
#include <cstring>

#include "runtime/imports/import_slot.h"
#include "runtime/lua/adapter.h"
#include "runtime/lua/allocations.h"
#include "tickwell/adapter.h"

namespace tickwell::lua {
namespace {

ImportSlot realloc_slot;

// Set if allocations are wanted.
void (*warn_of_allocations)(const char*) = nullptr;
pthread_t state_maker;

// The next block is the new state's stack. By then it has its allocator.
void* WatchForStack(void* old_block, size_t bytes) {
  if (pthread_equal(pthread_self(), state_maker) != 0) {
    WriteSlot(realloc_slot, realloc_slot.original);
    auto* state =
        static_cast<lua_State*>(Adapter::Get()->preloaded_state.load());
    const char* problem = TrackAllocations(state, {.ignores_closing = true});
    if (problem != nullptr) warn_of_allocations(problem);
  }
  return realloc(old_block, bytes);
}

void* WatchForState(void* old_block, size_t bytes) {
  Adapter& adapter = *Adapter::Get();
  const bool is_state =
      old_block == nullptr && bytes == adapter.interpreter.state_block_bytes;
  char* block = static_cast<char*>(realloc(old_block, bytes));
  if (!is_state || block == nullptr) return block;
  void* state = block + adapter.interpreter.state_offset;
  void* none = nullptr;
  if (adapter.preloaded_state.compare_exchange_strong(none, state)) {
    state_maker = pthread_self();
    WriteSlot(realloc_slot, warn_of_allocations != nullptr
                                ? reinterpret_cast<void*>(WatchForStack)
                                : realloc_slot.original);
    memset(block, 0, bytes);  // A tick may come before Lua has filled it in.
    adapter.preloaded_stack = adapter.Enter(state);
  }
  return block;
}

}  // namespace
}  // namespace tickwell::lua

const char* tw_adapter_attach(const tw_recording* recording) {
  using namespace tickwell::lua;
  const Adapter* adapter = Adapter::Get();
  if (adapter == nullptr) return "out of memory";
  if (adapter->vm == nullptr) return adapter->interpreter.problem.c_str();
  if (recording->mode == TW_MODE_ALLOC) warn_of_allocations = recording->warn;
  realloc_slot = tickwell::FindImport(
      reinterpret_cast<void*>(adapter->interpreter.execute.start), "realloc");
  if (!WriteSlot(realloc_slot, reinterpret_cast<void*>(WatchForState))) {
    return "cannot find this program's Lua state; have it call tw_lua_attach";
  }
  return nullptr;
}
