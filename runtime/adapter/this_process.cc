#include "runtime/adapter/this_process.h"

#include <dlfcn.h>
#include <link.h>

#include <cerrno>
#include <cstring>
#include <span>

namespace tickwell::adapter {

ThisProcess::ThisProcess(Address inside_binary) {
  dl_find_object found = {};
  if (_dl_find_object(reinterpret_cast<void*>(inside_binary), &found) != 0)
    return;
  link_map* module = found.dlfo_link_map;
  binary_.is_program = *module->l_name == '\0';
  binary_.name = binary_.is_program ? program_invocation_short_name
                                    : basename(module->l_name);
  frame_index_ = static_cast<const int32_t*>(found.dlfo_eh_frame);
  const ElfW(Phdr)* first = nullptr;
  const int count = dlinfo(module, RTLD_DI_PHDR, &first);
  for (const ElfW(Phdr) & segment : std::span(first, std::max(count, 0))) {
    if (segment.p_type != PT_LOAD) continue;
    const Address start = module->l_addr + segment.p_vaddr;
    binary_.image = {binary_.image.end != 0 ? binary_.image.start : start,
                     start + segment.p_memsz};
    ((segment.p_flags & PF_W) != 0 ? binary_.variables : binary_.constants)
        .push_back({start, start + segment.p_filesz});
  }
  // Tables are seldom in the first segments, which have symbols and code.
  std::ranges::reverse(binary_.constants);
}

Range ThisProcess::FindSymbol(const Binary&, std::string_view name) {
  void* start = dlsym(RTLD_DEFAULT, std::string(name).c_str());
  const auto address = reinterpret_cast<Address>(start);
  Dl_info info = {};
  void* symbol = nullptr;
  if (!binary_.image.Contains(address) ||
      dladdr1(start, &info, &symbol, RTLD_DL_SYMENT) == 0 || symbol == nullptr)
    return {};
  return {address, address + static_cast<const ElfW(Sym)*>(symbol)->st_size};
}

std::vector<NativeFunction> ThisProcess::FunctionsOf(const Binary&,
                                                     size_t least_bytes) {
  // Version 1, with 32-bit numbers throughout, as every linker writes it.
  constexpr int32_t kUsualEncoding = 0x3b031b01;
  std::vector<NativeFunction> functions;
  if (frame_index_ == nullptr || frame_index_[0] != kUsualEncoding)
    return functions;
  const auto start_of = [&](int32_t row) {
    return reinterpret_cast<Address>(frame_index_) + frame_index_[3 + 2 * row];
  };
  for (int32_t row = 0; row + 1 < frame_index_[2]; ++row) {
    if (start_of(row + 1) - start_of(row) >= least_bytes)
      functions.push_back({{start_of(row), start_of(row + 1)}});
  }
  return functions;
}

std::string ThisProcess::Copy(Range range) {
  constexpr size_t kMostBytes = 64 << 20;
  const size_t size = range.end - range.start;
  const auto holds_it = [&](Range segment) {
    return segment.Contains(range.start, size);
  };
  if (size > kMostBytes || (std::ranges::none_of(binary_.constants, holds_it) &&
                            std::ranges::none_of(binary_.variables, holds_it)))
    return "";
  return {reinterpret_cast<const char*>(range.start), size};
}

uint32_t ThisProcess::DefineVmState(const char* name) {
  uint32_t state = TW_STATE_OTHER;
  tw_vm_state_define(name, &state);
  return state;
}

}  // namespace tickwell::adapter
