// Withdraws the exports of allocator_extras.cc that have nothing to do.
//
// In a C program, ours would be the only `new` in the global scope. A plugin
// that it loads later would then get ours in place of its own. In a C++
// program, ours would only add a jump to each call.

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include <cerrno>
#include <span>

#include "runtime/preload/heap/watch.h"
#include "runtime/preload/imports.h"

#pragma weak mprotect
#pragma weak __libc_single_threaded
#pragma weak dl_iterate_phdr
#pragma weak getpagesize

extern "C" [[gnu::visibility("hidden")]] char __ehdr_start[];

namespace tickwell::preload {
namespace {

// Zero if there is no such entry.
uintptr_t DynamicValue(const ElfW(Dyn) * entry, ElfW(Sxword) tag) {
  while (entry->d_tag != tag && entry->d_tag != DT_NULL) ++entry;
  return entry->d_tag == tag ? entry->d_un.d_ptr : 0;
}

// Some loaders add the file's address to these, and some do not.
template <typename Table>
Table* DynamicTable(const ElfW(Dyn) * dynamic, uintptr_t base,
                    ElfW(Sxword) tag) {
  const uintptr_t address = DynamicValue(dynamic, tag);
  return reinterpret_cast<Table*>(address < base ? base + address : address);
}

template <typename Table>
Table* OwnTable(ElfW(Sxword) tag) {
  return DynamicTable<Table>(_DYNAMIC,
                             reinterpret_cast<uintptr_t>(__ehdr_start), tag);
}

void FindAllocator() {
  const CodeRange code = BinaryAround(dlsym(RTLD_NEXT, "malloc"));
  if (!code.Contains(reinterpret_cast<uintptr_t>(gnu_get_libc_version)))
    allocator_code = code;
}

bool IsUnneeded(const char* name) {
  const bool is_extra =
      (name[0] == '_' && name[1] == 'Z') || (name[0] == 's' && name[1] == 't');
  return is_extra && !allocator_code.Contains(
                         reinterpret_cast<uintptr_t>(dlsym(RTLD_NEXT, name)));
}

// Points a binary's calls that are bound to an unneeded wrapper past it. This
// cannot use runtime/imports, which needs glibc, since any program loads this
// file.
int RebindCalls(dl_phdr_info* binary, size_t, void*) {
  const uintptr_t base = binary->dlpi_addr;
  const uintptr_t page = getpagesize();
  const ElfW(Dyn)* dynamic = nullptr;
  CodeRange read_only = {};
  for (const ElfW(Phdr) & segment :
       std::span(binary->dlpi_phdr, binary->dlpi_phnum)) {
    const uintptr_t start = base + segment.p_vaddr;
    if (segment.p_type == PT_DYNAMIC)
      dynamic = reinterpret_cast<const ElfW(Dyn)*>(start);
    if (segment.p_type == PT_GNU_RELRO)
      read_only = {start & -page,
                   ((start + segment.p_memsz) & -page) - (start & -page)};
  }
  if (dynamic == nullptr) return 0;
  const CodeRange ours = BinaryAround(__ehdr_start);
  const auto* symbols = DynamicTable<const ElfW(Sym)>(dynamic, base, DT_SYMTAB);
  const char* names = DynamicTable<const char>(dynamic, base, DT_STRTAB);
  for (const ElfW(Rela) & call :
       std::span(DynamicTable<const ElfW(Rela)>(dynamic, base, DT_JMPREL),
                 DynamicValue(dynamic, DT_PLTRELSZ) / sizeof(ElfW(Rela)))) {
    const uintptr_t slot = base + call.r_offset;
    void*& target = *reinterpret_cast<void**>(slot);
    if (!ours.Contains(reinterpret_cast<uintptr_t>(target))) continue;
    const char* name = names + symbols[ELF64_R_SYM(call.r_info)].st_name;
    void* next = IsUnneeded(name) ? dlsym(RTLD_NEXT, name) : nullptr;
    void* slots_page = reinterpret_cast<void*>(slot & -page);
    if (next == nullptr ||
        mprotect(slots_page, page, PROT_READ | PROT_WRITE) != 0)
      continue;
    target = next;
    if (read_only.Contains(slot)) mprotect(slots_page, page, PROT_READ);
  }
  return 0;
}

// It runs last, and clears the errors of the lookups before it too.
[[gnu::constructor]] void WithdrawUnneededExports() {
  // A program may use the loader and no C library, as Go's can.
  if (dlsym == nullptr) return;
  const int saved_errno = errno;
  FindAllocator();
  const std::span symbols(OwnTable<ElfW(Sym)>(DT_SYMTAB),
                          OwnTable<const Elf32_Word>(DT_HASH)[1]);
  const char* names = OwnTable<const char>(DT_STRTAB);
  const size_t bytes =
      reinterpret_cast<char*>(symbols.data() + symbols.size()) - __ehdr_start;
  if (mprotect(__ehdr_start, bytes, PROT_READ | PROT_WRITE) == 0) {
    // A loader passes over a symbol that has no value.
    for (ElfW(Sym) & symbol : symbols) {
      if (symbol.st_value != 0 && IsUnneeded(names + symbol.st_name))
        symbol.st_value = 0;
    }
    mprotect(__ehdr_start, bytes, PROT_READ);
  }
  // Otherwise another thread may be in the loader.
  if (&__libc_single_threaded != nullptr && __libc_single_threaded != 0)
    dl_iterate_phdr(RebindCalls, nullptr);
  dlerror();  // The program must not find our failures there.
  errno = saved_errno;
  countdowns = {};
  has_loaded = true;
}

}  // namespace
}  // namespace tickwell::preload
