// The records of one program or shared library, and the way to all the others.
//
// The tables are header-only, so each module has a registry of its own, and
// libtickwell.so exports none of its C++. Each module therefore points to its
// registry from an ELF note, which any other can find through the loader,
// however and in whatever order they were loaded.
//
// Memory comes from calloc, so that a table's own allocator sees the same calls
// with statistics as without.

#pragma once

#include <link.h>
#include <sched.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "tickwell/stats/internal/record.h"

namespace tickwell::stats_internal {

// Has no constructor or destructor, so it works before main and after exit.
struct Registry {
  // A forked child takes over a lock that its parent held. Locking around the
  // fork instead would deadlock with any earlier pthread_atfork handler whose
  // own lock guards a table.
  void Lock() {
    const pid_t self = getpid();
    pid_t previous = 0;
    while ((previous = __atomic_exchange_n(&holder, self, __ATOMIC_ACQUIRE)) ==
           self) {
      sched_yield();
    }
    if (previous != 0) MendBackLinks();
  }
  void Unlock() { __atomic_store_n(&holder, 0, __ATOMIC_RELEASE); }

  // The forward links are whole at every instant.
  void MendBackLinks() const {
    Record* before = nullptr;
    for (Record* record = live; record != nullptr; record = record->next) {
      record->previous = before;
      before = record;
    }
  }

  void Enter(Record* record) {
    record->registry = this;
    Lock();
    record->next = live;
    if (live != nullptr) live->previous = record;
    __atomic_store_n(&live, record, __ATOMIC_RELEASE);
    Unlock();
  }

  // Adds the record to the destroyed tables of its name, and frees it.
  void Retire(Record* record) {
    const Reading last(*record);
    Lock();
    (record->previous ? record->previous->next : live) = record->next;
    if (record->next != nullptr) record->next->previous = record->previous;
    last.AddTo(destroyed);
    Unlock();
    std::free(record);
  }

  Record* live;
  Record* destroyed;
  pid_t holder;      // The process in which it was locked, or 0.
  bool awaits_exit;  // Its module's exit handler has yet to run.
};

extern "C" {
[[gnu::visibility("hidden"),
  gnu::used]] inline Registry tickwell_stats_registry;
}

// The note's type is the version of Registry's and Record's layout. Its content
// is the distance to the registry, which needs no relocation.
inline constexpr uint32_t kNoteType = 2;
inline constexpr char kNoteName[] = "Tickwell";

[[gnu::visibility("hidden"), gnu::noinline]] inline Registry& OwnRegistry() {
  asm(".pushsection .note.tickwell, \"a\", %note\n"
      ".balign 4\n"
      ".long 9, 4, 2\n"
      ".asciz \"Tickwell\"\n"
      ".balign 4\n"
      ".long tickwell_stats_registry - .\n"
      ".popsection");
  return tickwell_stats_registry;
}

// Calls found(registry, version) for each of our notes.
template <typename Found>
void ReadNotes(const char* notes, size_t size, size_t alignment, Found found) {
  const auto align = [alignment](size_t offset) {
    return (offset + alignment - 1) & ~(alignment - 1);
  };
  for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
    const auto* note = reinterpret_cast<const ElfW(Nhdr)*>(notes + at);
    const size_t content = align(at + sizeof *note + note->n_namesz);
    at = align(content + note->n_descsz);
    if (at <= size && note->n_type <= kNoteType &&
        note->n_namesz == sizeof kNoteName &&
        std::memcmp(note + 1, kNoteName, sizeof kNoteName) == 0) {
      int32_t distance;
      std::memcpy(&distance, notes + content, sizeof distance);
      found(reinterpret_cast<Registry*>(
                reinterpret_cast<intptr_t>(notes + content) + distance),
            note->n_type);
    }
  }
}

// Calls visit(registry, are_records_whole) with each registry, locked.
template <typename Visit>
void ForEachRegistry(Visit visit) {
  const auto in_module = [](dl_phdr_info* module, size_t, void* context) {
    // Many notes point to a module's own registry. libtickwell.a brings
    // another.
    Registry* seen[4] = {};
    const auto once = [&](Registry* registry, uint32_t version) {
      for (Registry*& known : seen) {
        if (known == registry) return;
        if (known != nullptr) continue;
        known = registry;
        registry->Lock();
        (*static_cast<Visit*>(context))(*registry, version == kNoteType);
        return registry->Unlock();
      }
    };
    for (int i = 0; i < module->dlpi_phnum; ++i) {
      const ElfW(Phdr)& segment = module->dlpi_phdr[i];
      if (segment.p_type != PT_NOTE) continue;
      ReadNotes(
          reinterpret_cast<const char*>(module->dlpi_addr + segment.p_vaddr),
          segment.p_memsz, segment.p_align == 8 ? 8 : 4, once);
    }
    return 0;
  };
  dl_iterate_phdr(in_module, &visit);
}

}  // namespace tickwell::stats_internal
