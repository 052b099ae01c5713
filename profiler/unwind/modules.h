// The executable, libraries and vDSO of this process.
//
// Nothing needs starting, and the loader's lock is never taken. Whoever first
// meets an address in a module, usually a signal handler, writes the module
// down, and the record outlives the module. So a library that was loaded,
// sampled and replaced a moment ago still gets its own name.

#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "profiler/base/signal_safe.h"
#include "profiler/unwind/safe_reader.h"

namespace tickwell::unwind {

// An address of code, with in its top 16 bits which unloadable library was
// there at the time. Equal values mean the same module and offset for the life
// of the process, so what ModuleOf says of one may be cached for ever.
enum class CodeAddress : uint64_t {};

inline constexpr int kAddressBits = 48;

constexpr uintptr_t AddressOf(CodeAddress code) {
  return static_cast<uint64_t>(code) & ((uint64_t{1} << kAddressBits) - 1);
}

// One file at one address. Never changes and is never freed.
struct Module {
  uint32_t index = 0;                 // Small, and unique in this process.
  std::string_view path;              // Absolute, or "[vdso]".
  std::span<const uint8_t> build_id;  // Empty if it has none.
  uintptr_t bias = 0;                 // Run-time minus link-time address.
  AddressRange image;                 // All its segments.
  AddressRange text;                  // The executable ones.
  uint64_t text_file_offset = 0;      // Of text.start.
  // Loaded with the program, so it is never unloaded, and its addresses need no
  // tag. Others are checked in each walk that meets them.
  bool is_permanent = false;
};

inline constexpr uint32_t kMaxModules = 16383;

// How many have been written down. Each has an index below the limit.
SIGNAL_SAFE uint32_t CountKnownModules();
SIGNAL_SAFE uint32_t ModuleIndexLimit();
// Null unless that record is complete.
SIGNAL_SAFE const Module* KnownModule(uint32_t index);

// For an address that did not come from a walk: ties it to what is there now.
SIGNAL_SAFE CodeAddress IdentifyCode(uintptr_t address, SafeReader& reader);

// Null for code outside every module, such as a JIT's, and in modules met after
// the first kMaxModules.
SIGNAL_SAFE const Module* ModuleOf(CodeAddress code);

// The run-time address at which the function around `code` starts, by the
// module's unwind information. Zero if that has none, or has been unloaded.
// Threads: any. Not signal-safe.
uintptr_t FunctionStart(CodeAddress code);

}  // namespace tickwell::unwind
