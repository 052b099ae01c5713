// Attaches the first Lua state of a program that has not been changed for it.
//
// The stand-alone interpreter calls its own lua_newstate directly, so that
// cannot be interposed. But the state is the first block that Lua asks realloc
// for. Lua's slot for realloc in its global offset table is borrowed until
// then, which leaves later allocations, and all other code, as they were.

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <span>

#include "runtime/lua/adapter.h"
#include "runtime/lua/allocations.h"

namespace tickwell::lua {
namespace {

struct ImportSlot {
  void** place = nullptr;
  void* original = nullptr;
  bool is_read_only = false;
};
ImportSlot realloc_slot;

// Set if allocations are wanted.
void (*warn_of_allocations)(const char*) = nullptr;
pthread_t state_maker;

bool WriteSlot(const ImportSlot& slot, void* value) {
  const Address page_bytes = getpagesize();
  void* page = reinterpret_cast<void*>(reinterpret_cast<Address>(slot.place) /
                                       page_bytes * page_bytes);
  if (slot.is_read_only &&
      mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0) {
    return false;
  }
  __atomic_store_n(slot.place, value, __ATOMIC_RELEASE);
  if (slot.is_read_only) mprotect(page, page_bytes, PROT_READ);
  return true;
}

bool IsReadOnlyAfterRelocation(link_map* module, Address address) {
  const ElfW(Phdr)* segments = nullptr;
  const int count = dlinfo(module, RTLD_DI_PHDR, &segments);
  const Address page_bytes = getpagesize();
  for (const ElfW(Phdr) & segment :
       std::span(segments, count < 0 ? 0 : count)) {
    const Address start = module->l_addr + segment.p_vaddr;
    const Range locked = {start / page_bytes * page_bytes,
                          (start + segment.p_memsz) / page_bytes * page_bytes};
    if (segment.p_type == PT_GNU_RELRO && locked.Contains(address)) return true;
  }
  return false;
}

ImportSlot FindImport(link_map* module, const char* name) {
  // The loader has already relocated the addresses among these.
  Address dynamic[DT_NUM] = {};
  for (const ElfW(Dyn)* entry = module->l_ld; entry->d_tag != DT_NULL;
       ++entry) {
    if (entry->d_tag < DT_NUM) dynamic[entry->d_tag] = entry->d_un.d_ptr;
  }
  const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(dynamic[DT_SYMTAB]);
  const auto* names = reinterpret_cast<const char*>(dynamic[DT_STRTAB]);
  for (const auto& [table, bytes] :
       {std::pair(DT_JMPREL, DT_PLTRELSZ), std::pair(DT_RELA, DT_RELASZ)}) {
    for (const ElfW(Rela) & relocation :
         std::span(reinterpret_cast<const ElfW(Rela)*>(dynamic[table]),
                   dynamic[bytes] / sizeof(ElfW(Rela)))) {
      const ElfW(Sym)& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
      if (strcmp(names + symbol.st_name, name) != 0) continue;
      const Address address = module->l_addr + relocation.r_offset;
      void** place = reinterpret_cast<void**>(address);
      return {place, *place, IsReadOnlyAfterRelocation(module, address)};
    }
  }
  return {};
}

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

// For libtickwell_preload.so. Returns null, or why Lua's frames will be
// missing.
extern "C" const char* tickwell_lua_preload() {
  using namespace tickwell::lua;
  const Adapter* adapter = Adapter::Get();
  if (adapter == nullptr) return "out of memory";
  if (adapter->vm == nullptr) return adapter->interpreter.problem.c_str();
  dl_find_object lua = {};
  if (_dl_find_object(
          reinterpret_cast<void*>(adapter->interpreter.execute.start), &lua) ==
      0) {
    realloc_slot = FindImport(lua.dlfo_link_map, "realloc");
  }
  if (realloc_slot.place == nullptr ||
      !WriteSlot(realloc_slot, reinterpret_cast<void*>(WatchForState))) {
    return "cannot find this program's Lua state; have it call tw_lua_attach";
  }
  return nullptr;
}

// After that one, for an allocation profile.
extern "C" void tickwell_lua_preload_allocations(void (*warn)(const char*)) {
  tickwell::lua::warn_of_allocations = warn;
}
