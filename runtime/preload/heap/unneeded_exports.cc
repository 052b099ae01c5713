// Withdraws the exports of allocator_extras.cc that have nothing to do.
//
// In a C program, ours would be the only `new` in the global scope. A plugin
// that it loads later would then get ours in place of its own.

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include <cerrno>
#include <span>

#include "runtime/preload/heap/watch.h"
#include "runtime/preload/imports.h"

#pragma weak mprotect

extern "C" [[gnu::visibility("hidden")]] char __ehdr_start[];

namespace tickwell::preload {
namespace {

// Some loaders add the file's address to these, and some do not.
template <typename Table>
Table* OwnTable(ElfW(Sxword) tag) {
  const auto base = reinterpret_cast<uintptr_t>(__ehdr_start);
  const ElfW(Dyn)* entry = _DYNAMIC;
  while (entry->d_tag != tag) ++entry;
  const uintptr_t address = entry->d_un.d_ptr;
  return reinterpret_cast<Table*>(address < base ? base + address : address);
}

bool IsUnneeded(const char* name) {
  const bool is_extra =
      (name[0] == '_' && name[1] == 'Z') || (name[0] == 's' && name[1] == 't');
  return is_extra && !allocator_code.Contains(
                         reinterpret_cast<uintptr_t>(dlsym(RTLD_NEXT, name)));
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
  dlerror();  // The program must not find our failures there.
  errno = saved_errno;
}

}  // namespace
}  // namespace tickwell::preload
