#include "runtime/imports/import_slot.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

namespace tickwell {
namespace {

bool IsReadOnlyAfterRelocation(link_map* module, uintptr_t address) {
  const ElfW(Phdr)* segments = nullptr;
  const int count = dlinfo(module, RTLD_DI_PHDR, &segments);
  const uintptr_t page_bytes = getpagesize();
  for (const ElfW(Phdr) & segment :
       std::span(segments, count < 0 ? 0 : count)) {
    const uintptr_t start = module->l_addr + segment.p_vaddr;
    const uintptr_t end = (start + segment.p_memsz) / page_bytes * page_bytes;
    if (segment.p_type == PT_GNU_RELRO && address >= start && address < end) {
      return true;
    }
  }
  return false;
}

}  // namespace

ImportSlot FindImport(const void* address, const char* name) {
  dl_find_object found = {};
  if (_dl_find_object(const_cast<void*>(address), &found) != 0) return {};
  link_map* module = found.dlfo_link_map;
  // The loader has already relocated the addresses among these.
  uintptr_t dynamic[DT_NUM] = {};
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
      const uintptr_t slot = module->l_addr + relocation.r_offset;
      void** place = reinterpret_cast<void**>(slot);
      return {place, *place, IsReadOnlyAfterRelocation(module, slot)};
    }
  }
  return {};
}

bool WriteSlot(const ImportSlot& slot, void* value) {
  if (slot.place == nullptr) return false;
  const uintptr_t page_bytes = getpagesize();
  void* page = reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(slot.place) /
                                       page_bytes * page_bytes);
  if (slot.is_read_only &&
      mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0) {
    return false;
  }
  __atomic_store_n(slot.place, value, __ATOMIC_RELEASE);
  if (slot.is_read_only) mprotect(page, page_bytes, PROT_READ);
  return true;
}

}  // namespace tickwell
