// Shows the Lua of a program that has not been changed for it.
//
// Its states are found from each thread's stack. Only allocations need a state
// from its start. The stand-alone interpreter calls its own lua_newstate
// directly, so that cannot be interposed. But the state is the first block that
// Lua asks realloc for. Lua's slot for realloc in its global offset table is
// borrowed until then, which leaves all other code as it was.

#include <pthread.h>

#include <cstdlib>

#include "runtime/adapter/this_process.h"
#include "runtime/imports/import_slot.h"
#include "runtime/lua/adapter.h"
#include "runtime/lua/allocations.h"
#include "runtime/lua/discovery.h"
#include "runtime/lua/lua_api.h"
#include "runtime/lua/main_heap.h"
#include "runtime/lua/releases.h"
#include "tickwell/adapter.h"

namespace tickwell::lua {
namespace {

ImportSlot realloc_slot;
void (*warn_of_allocations)(const char*) = nullptr;
constinit std::atomic<void*> first_state = nullptr;
pthread_t state_maker;

// The next block is the new state's stack. By then it has its allocator.
void* WatchForStack(void* old_block, size_t bytes) {
  if (pthread_equal(pthread_self(), state_maker) != 0) {
    WriteSlot(realloc_slot, realloc_slot.original);
    auto* state = static_cast<lua_State*>(first_state.load());
    const char* problem = TrackAllocations(state, {.ignores_closing = true});
    if (problem != nullptr) warn_of_allocations(problem);
  }
  return realloc(old_block, bytes);
}

void* WatchForState(void* old_block, size_t bytes) {
  const Interpreter& interpreter = Adapter::Get()->interpreter;
  const bool is_state =
      old_block == nullptr && bytes == interpreter.state_block_bytes;
  char* block = static_cast<char*>(realloc(old_block, bytes));
  void* none = nullptr;
  if (is_state && block != nullptr &&
      first_state.compare_exchange_strong(none,
                                          block + interpreter.state_offset)) {
    state_maker = pthread_self();
    WriteSlot(realloc_slot, reinterpret_cast<void*>(WatchForStack));
  }
  return block;
}

const char* AttachToLinkedVersion(const tw_recording& recording) {
  const Adapter* adapter = Adapter::Get(TW_VM_EVERY_THREAD);
  if (adapter == nullptr) return "out of memory";
  if (adapter->vm == nullptr) return adapter->interpreter.problem.c_str();
  if (recording.mode != TW_MODE_ALLOC) return nullptr;
  warn_of_allocations = recording.warn;
  realloc_slot = FindImport(
      reinterpret_cast<void*>(adapter->interpreter.execute.start), "realloc");
  return WriteSlot(realloc_slot, reinterpret_cast<void*>(WatchForState))
             ? nullptr
             : "cannot find this program's Lua state; have it call "
               "tw_lua_track_allocations";
}

// No probe can run, since each version has another C interface.
const char* AttachToOtherVersion(const std::string& release) {
  adapter::ThisProcess process(reinterpret_cast<Address>(lua_pushcclosure));
  // Samples may be taken until the process ends.
  static Interpreter& found = *new Interpreter(
      DiscoverInterpreter(process, process.binary())
          .value_or(Interpreter{.problem = UnknownRelease(release)}));
  found.heap_start = FindMainHeapStart();
  return CreateVm(found, TW_VM_EVERY_THREAD) != nullptr ? nullptr
                                                        : found.problem.c_str();
}

}  // namespace
}  // namespace tickwell::lua

const char* tw_adapter_attach(const tw_recording* recording) try {
  using namespace tickwell::lua;
  const std::string release = ReleaseIn(lua_ident != nullptr ? lua_ident : "");
  return DialectOfRelease(release) == &kLinkedDialect
             ? AttachToLinkedVersion(*recording)
             : AttachToOtherVersion(release);
} catch (const std::bad_alloc&) {
  return "out of memory";
}
