// The unwinder's own view of a module.

#pragma once

#include <dlfcn.h>
#include <elf.h>

#include <atomic>
#include <cstdint>

#include "profiler/base/signal_safe.h"
#include "profiler/unwind/byte_cursor.h"
#include "profiler/unwind/modules.h"

namespace tickwell::unwind {

struct CompiledPages;

struct LoadedModule : Module {
  std::atomic<bool> is_complete = false;
  bool is_loader = false;
  uintptr_t eh_frame_header = 0;
  AddressRange eh_frame_segment;
  // For a program that has no .eh_frame_hdr: one that stands in for it, as if
  // it were at `eh_frame_header`.
  std::span<const std::byte> made_index;
  uintptr_t build_id_address = 0;
  uint8_t build_id_bytes[32] = {};
  // Tells it from another library that is loaded at the same address.
  uint64_t fingerprint = 0;

  const LoadedModule* next_in_bucket = nullptr;
  const LoadedModule* next_permanent = nullptr;
  mutable std::atomic<CompiledPages*> compiled = nullptr;

  ByteSource Bytes(SafeReader& reader) const {
    if (!made_index.empty()) {
      return {{eh_frame_header, eh_frame_header + made_index.size()},
              &reader,
              reinterpret_cast<uintptr_t>(made_index.data()) - eh_frame_header};
    }
    return {is_permanent ? eh_frame_segment : AddressRange{}, &reader};
  }

  CodeAddress Tag(uintptr_t address) const {
    const uint64_t tag = is_permanent ? 0 : index + 1;
    return CodeAddress{address | tag << kAddressBits};
  }
};

// The module that holds `address` now. Writes it down if it is new.
SIGNAL_SAFE const LoadedModule* FindModule(uintptr_t address,
                                           SafeReader& reader);
SIGNAL_SAFE const LoadedModule& ModuleAt(uint32_t index);

// Use a new reader, which remembers no pages.
SIGNAL_SAFE bool IsStillLoaded(const LoadedModule& module, SafeReader& reader);

// Fills in all but the index, the path and the links, from the ELF headers in
// memory. Returns false if they cannot be read.
SIGNAL_SAFE bool DescribeModule(const dl_find_object& object,
                                SafeReader& reader, LoadedModule& module);
// Adds what one program header says, given `bias` and `eh_frame_header`.
SIGNAL_SAFE void ReadSegment(const Elf64_Phdr& segment, SafeReader& reader,
                             LoadedModule& module);

// What `module.fingerprint` would be, if `object` were that module.
SIGNAL_SAFE uint64_t Fingerprint(const dl_find_object& object,
                                 const LoadedModule& module,
                                 SafeReader& reader);
// The absolute path, in storage that is never freed.
SIGNAL_SAFE std::string_view StoreModulePath(const dl_find_object& object,
                                             SafeReader& reader);

}  // namespace tickwell::unwind
