// Reads what the loader and the ELF headers in memory say of a module.

#include <elf.h>
#include <link.h>
#include <sys/auxv.h>

#include <algorithm>

#include "profiler/unwind/loaded_module.h"

namespace tickwell::unwind {
namespace {

SIGNAL_SAFE uintptr_t MainLinkMap() {
  dl_find_object object;
  void* headers = reinterpret_cast<void*>(getauxval(AT_PHDR));
  if (_dl_find_object(headers, &object) != 0) return 0;
  return reinterpret_cast<uintptr_t>(object.dlfo_link_map);
}

// The loader lists the program first and appends what dlopen brings. So all up
// to the loader's own entry came with the program, and that part never changes.
SIGNAL_SAFE bool CameWithProgram(const link_map* wanted) {
  const uintptr_t loader = getauxval(AT_BASE);
  const auto* entry = reinterpret_cast<const link_map*>(MainLinkMap());
  for (; entry != nullptr; entry = entry->l_next) {
    if (entry == wanted) return true;
    if (loader == 0 || entry->l_addr == loader) break;
  }
  return false;
}

SIGNAL_SAFE void ReadBuildId(AddressRange notes, uintptr_t alignment,
                             SafeReader& reader, LoadedModule& module) {
  const auto align = [&](uintptr_t n) {
    return (n + alignment - 1) & -alignment;
  };
  constexpr uint32_t kGnu = 'G' | 'N' << 8 | 'U' << 16;
  struct {
    Elf64_Nhdr header;
    uint32_t name;
  } note;
  for (uintptr_t at = notes.start; at < notes.end && reader.Read(at, &note);) {
    const uintptr_t contents =
        align(at + sizeof(Elf64_Nhdr) + note.header.n_namesz);
    const size_t size = note.header.n_descsz;
    if (note.header.n_type == NT_GNU_BUILD_ID && note.name == kGnu &&
        size <= sizeof(module.build_id_bytes) &&
        reader.Copy(contents, module.build_id_bytes, size)) {
      module.build_id = {module.build_id_bytes, size};
      module.build_id_address = contents;
      return;
    }
    at = align(contents + size);
  }
}

}  // namespace

void ReadSegment(const Elf64_Phdr& segment, SafeReader& reader,
                 LoadedModule& module) {
  const uintptr_t start = module.bias + segment.p_vaddr;
  const AddressRange range = {start, start + segment.p_memsz};
  if (segment.p_type == PT_NOTE) {
    ReadBuildId(range, segment.p_align == 8 ? 8 : 4, reader, module);
  }
  if (segment.p_type != PT_LOAD) return;

  // Segments are in order of address.
  if (module.image.end == 0) module.image.start = start & -kPageBytes;
  module.image.end = range.end;
  if (range.Contains(module.eh_frame_header)) module.eh_frame_segment = range;
  if ((segment.p_flags & PF_X) == 0) return;
  if (module.text.end == 0) {
    module.text.start = start;
    module.text_file_offset = segment.p_offset;
  }
  module.text.end = range.end;
}

bool DescribeModule(const dl_find_object& object, SafeReader& reader,
                    LoadedModule& module) {
  const auto map = reinterpret_cast<uintptr_t>(object.dlfo_link_map);
  if (!reader.Read(map + offsetof(link_map, l_addr), &module.bias)) {
    return false;
  }
  module.eh_frame_header = reinterpret_cast<uintptr_t>(object.dlfo_eh_frame);

  // For a program with gaps, `object` has the bounds of one segment only.
  uintptr_t segments = getauxval(AT_PHDR);
  size_t count = getauxval(AT_PHNUM);
  if (map != MainLinkMap()) {
    const auto start = reinterpret_cast<uintptr_t>(object.dlfo_map_start);
    Elf64_Ehdr header;
    if (!reader.Read(start, &header) ||
        !std::equal(header.e_ident, header.e_ident + SELFMAG, ELFMAG)) {
      return false;
    }
    segments = start + header.e_phoff;
    count = header.e_phnum;
  }
  for (size_t i = 0; i < count; ++i) {
    Elf64_Phdr segment;
    if (!reader.Read(segments + i * sizeof(segment), &segment)) return false;
    ReadSegment(segment, reader, module);
  }

  module.is_permanent = CameWithProgram(object.dlfo_link_map);
  module.is_loader = module.bias != 0 && module.bias == getauxval(AT_BASE);
  module.fingerprint = Fingerprint(object, module, reader);
  return true;
}

uint64_t Fingerprint(const dl_find_object& object, const LoadedModule& module,
                     SafeReader& reader) {
  uint64_t hash = 0;
  const auto mix = [&](uint64_t word) {
    hash = (hash ^ word ^ hash >> 29) * 0x9e3779b97f4a7c15;
  };
  const auto mix_memory = [&](uintptr_t start, size_t words) {
    uint64_t word;
    for (size_t i = 0; i < words && reader.Read(start + 8 * i, &word); ++i) {
      mix(word);
    }
  };
  mix(reinterpret_cast<uintptr_t>(object.dlfo_map_start));
  mix(reinterpret_cast<uintptr_t>(object.dlfo_map_end));
  if (module.build_id.size() >= 8) {
    mix_memory(module.build_id_address, module.build_id.size() / 8);
    return hash;
  }

  // Without a build id: the name, and where the first functions lie.
  uintptr_t name = 0;
  reader.Read(reinterpret_cast<uintptr_t>(object.dlfo_link_map) +
                  offsetof(link_map, l_name),
              &name);
  for (uint8_t letter; reader.Read(name, &letter) && letter != 0; ++name) {
    mix(letter);
  }
  const uintptr_t room = module.eh_frame_segment.end - module.eh_frame_header;
  mix_memory(module.eh_frame_header, std::min<uintptr_t>(room / 8, 32));
  return hash;
}

}  // namespace tickwell::unwind
