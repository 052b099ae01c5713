#include "runtime/node/flag_hash.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <span>
#include <string_view>

namespace tickwell::node {
namespace {

constexpr std::string_view kSetFlags[] = {"perf_prof",
                                          "interpreted_frames_native_stack"};
constexpr std::string_view kImpliedFlags[] = {
    "compact_code_space", "write_protect_code_memory", "log", "log_code",
    "perf_prof_unwinding_info"};

// The middle of a row of V8's table of flags.
struct FlagRow {
  const char* name;
  const char* value;
  const char* default_value;
};

// The variables that stay writable.
std::span<char> DataOf(link_map* module) {
  const ElfW(Phdr)* first = nullptr;
  const int count = dlinfo(module, RTLD_DI_PHDR, &first);
  uintptr_t start = 0;
  uintptr_t end = 0;
  for (const ElfW(Phdr) & segment : std::span(first, std::max(count, 0))) {
    if (segment.p_type == PT_GNU_RELRO)
      start = std::max(start, segment.p_vaddr + segment.p_memsz);
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0) {
      start = std::max(start, segment.p_vaddr);
      end = segment.p_vaddr + segment.p_filesz;
    }
  }
  start = (start + alignof(FlagRow) - 1) & -alignof(FlagRow);
  return {reinterpret_cast<char*>(module->l_addr + start),
          std::max(start, end) - start};
}

}  // namespace

bool HideOurFlagsFromHash(void* v8_function) {
  dl_find_object module = {};
  if (_dl_find_object(v8_function, &module) != 0) return false;
  const auto is_in_module = [&](const void* address) {
    dl_find_object other = {};
    return _dl_find_object(const_cast<void*>(address), &other) == 0 &&
           other.dlfo_link_map == module.dlfo_link_map;
  };
  size_t hidden = 0;
  const std::span<char> data = DataOf(module.dlfo_link_map);
  const auto is_variable = [&](const char* address) {
    return address >= data.data() && address < data.data() + data.size();
  };
  for (size_t at = 0; at + sizeof(FlagRow) <= data.size();
       at += alignof(FlagRow)) {
    auto& row = *reinterpret_cast<FlagRow*>(&data[at]);
    if (!is_variable(row.value) || row.name >= data.data() ||
        row.default_value >= data.data() || !is_in_module(row.name) ||
        !is_in_module(row.default_value))
      continue;
    const bool is_set = std::ranges::count(kSetFlags, row.name) != 0;
    hidden += is_set;
    // A flag that is its own default always counts as unchanged.
    if (is_set || std::ranges::count(kImpliedFlags, row.name) != 0)
      row.default_value = row.value;
  }
  return hidden == std::size(kSetFlags);
}

}  // namespace tickwell::node
