#include "profiler/record/outside/mapped_module.h"

#include <dwarf.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "profiler/symbolize/byte_reader.h"
#include "profiler/unwind/cfi_rows.h"

namespace tickwell {
namespace {

// These bound the work that garbage can cause.
constexpr size_t kMostSegments = 64;
constexpr size_t kMostDynamicEntries = 1024;
constexpr size_t kLongestHashChain = 4096;
constexpr size_t kMostFunctions = 1 << 21;

template <typename T>
T ReadOrZero(unwind::SafeReader& reader, uintptr_t address) {
  T value;
  return reader.Read(address, &value) ? value : T{};
}

}  // namespace

std::unique_ptr<MappedModule> MappedModule::Read(
    unwind::SafeReader& reader, const MappedRegion& start, uint32_t index,
    const std::string& program_file) {
  const auto header = ReadOrZero<Elf64_Ehdr>(reader, start.range.start);
  std::vector<Elf64_Phdr> segments(
      std::min<size_t>(header.e_phnum, kMostSegments));
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_ident[EI_CLASS] != ELFCLASS64 ||
      !reader.Copy(start.range.start + header.e_phoff, segments.data(),
                   segments.size() * sizeof(Elf64_Phdr))) {
    return nullptr;
  }
  const auto first = std::ranges::find(segments, PT_LOAD, &Elf64_Phdr::p_type);
  if (first == segments.end()) return nullptr;

  auto module = std::make_unique<MappedModule>();
  unwind::LoadedModule& loaded = module->loaded_;
  adapter::Binary& binary = module->binary_;
  module->inode_ = start.inode;
  loaded.path = module->path_ = start.path;
  loaded.index = index;
  loaded.bias = start.range.start - (first->p_vaddr & -unwind::kPageBytes);
  for (const Elf64_Phdr& segment : segments) {
    const uintptr_t address = loaded.bias + segment.p_vaddr;
    if (segment.p_type == PT_GNU_EH_FRAME) loaded.eh_frame_header = address;
    if (segment.p_type == PT_DYNAMIC) module->dynamic_ = address;
    if (segment.p_type != PT_LOAD) continue;
    if (segment.p_filesz != 0) module->file_segments_.push_back(segment);
    // Constants share a segment with the code only if there is no other.
    const bool is_code_alone =
        (segment.p_flags & PF_X) != 0 && segment.p_offset != 0 &&
        std::ranges::any_of(segments, [&](const Elf64_Phdr& other) {
          return other.p_type == PT_LOAD && other.p_flags == PF_R &&
                 other.p_vaddr > segment.p_vaddr;
        });
    if (is_code_alone) continue;
    ((segment.p_flags & PF_W) != 0 ? binary.variables : binary.constants)
        .push_back({address, address + segment.p_filesz});
  }
  for (const Elf64_Phdr& segment : segments) {
    constexpr size_t kMostNoteBytes = 1 << 16;
    if (segment.p_type != PT_NOTE || segment.p_memsz <= kMostNoteBytes)
      ReadSegment(segment, reader, loaded);
  }
  if (loaded.image.end <= loaded.image.start) return nullptr;
  binary.name = start.path.substr(start.path.rfind('/') + 1);
  binary.image = {loaded.image.start, loaded.image.end};
  binary.is_program = !program_file.empty();
  loaded.is_loader = binary.name.starts_with("ld-");
  if (binary.is_program) {
    if (Result<ElfCopy> file = ElfCopy::Read(start.path, program_file))
      module->file_ = std::move(*file);
    if (loaded.eh_frame_header == 0) module->MakeFrameIndex(reader);
  }
  return module;
}

bool MappedModule::IsWhollyMapped(
    const std::vector<MappedRegion>& regions) const {
  return std::ranges::all_of(file_segments_, [&](const Elf64_Phdr& segment) {
    // Its first page may be shared with the segment before it.
    const uint64_t last = segment.p_filesz - 1;
    const uintptr_t address = loaded_.bias + segment.p_vaddr + last;
    const MappedRegion* region = RegionAround(regions, address);
    // A program may have put a copy there, as on huge pages.
    return region != nullptr &&
           (region->inode != inode_ ||
            region->offset + (address - region->range.start) ==
                segment.p_offset + last);
  });
}

// A static link has no .eh_frame_hdr.
void MappedModule::MakeFrameIndex(unwind::SafeReader& reader) {
  const ElfSection* section = file_ ? file_->FindSection(".eh_frame") : nullptr;
  if (section == nullptr) return;
  const unwind::ByteSource source = {.reader = &reader};
  const uintptr_t start = loaded_.bias + section->header.sh_addr;
  std::vector<std::array<uintptr_t, 2>> rows;
  size_t records = 0;
  for (uintptr_t record = start; record - start < section->header.sh_size &&
                                 ++records < kMostFunctions;) {
    const auto body = unwind::RecordBody(source, record);
    if (!body) break;
    if (const auto fde = unwind::ParseFde(source, record))
      rows.push_back({fde->code.start, record});
    record = body->end;
  }
  std::ranges::sort(rows);
  // It goes just below the image, where it hides none of the records.
  constexpr size_t kHeaderWords = 3;
  const uintptr_t base =
      loaded_.image.start - (kHeaderWords + 2 * rows.size()) * sizeof(int32_t);
  frame_index_ = {1 | DW_EH_PE_udata4 << 8 | DW_EH_PE_udata4 << 16 |
                      (DW_EH_PE_datarel | DW_EH_PE_sdata4) << 24,
                  0, static_cast<int32_t>(rows.size())};
  for (const auto& row : rows) {
    for (const uintptr_t address : row)
      frame_index_.push_back(static_cast<int32_t>(address - base));
  }
  loaded_.eh_frame_header = base;
  loaded_.made_index = std::as_bytes(std::span(frame_index_));
}

MappedModule::DynamicTables MappedModule::ReadDynamicTables(
    unwind::SafeReader& reader) const {
  DynamicTables tables;
  for (size_t i = 0; dynamic_ != 0 && i < kMostDynamicEntries; ++i) {
    const auto entry =
        ReadOrZero<Elf64_Dyn>(reader, dynamic_ + i * sizeof(Elf64_Dyn));
    // glibc has relocated these, and musl has not.
    const uintptr_t address =
        entry.d_un.d_ptr +
        (loaded_.image.Contains(entry.d_un.d_ptr) ? 0 : loaded_.bias);
    if (entry.d_tag == DT_NULL) break;
    if (entry.d_tag == DT_SYMTAB) tables.symbols = address;
    if (entry.d_tag == DT_STRTAB) tables.names = address;
    if (entry.d_tag == DT_GNU_HASH) tables.gnu_hash = address;
  }
  return tables;
}

adapter::Range MappedModule::RangeOf(const Elf64_Sym& symbol) const {
  return {loaded_.bias + symbol.st_value,
          loaded_.bias + symbol.st_value + symbol.st_size};
}

adapter::Range MappedModule::FindExported(unwind::SafeReader& reader,
                                          std::string_view name) const {
  struct HashHeader {
    uint32_t bucket_count;
    uint32_t first_hashed;
    uint32_t filter_words;
    uint32_t filter_shift;
  };
  const DynamicTables tables = ReadDynamicTables(reader);
  const auto header = ReadOrZero<HashHeader>(reader, tables.gnu_hash);
  if (header.bucket_count == 0) return {};
  uint32_t hash = 5381;
  for (const unsigned char letter : name) hash = hash * 33 + letter;
  const uintptr_t buckets =
      tables.gnu_hash + sizeof(header) + uintptr_t{8} * header.filter_words;
  const uintptr_t chains =
      buckets + 4 * (uintptr_t{header.bucket_count} - header.first_hashed);
  const uintptr_t first = ReadOrZero<uint32_t>(
      reader, buckets + uintptr_t{4} * (hash % header.bucket_count));
  std::string found(name.size() + 1, '?');
  for (uintptr_t index = first; first != 0 && index - first < kLongestHashChain;
       ++index) {
    const auto link = ReadOrZero<uint32_t>(reader, chains + 4 * index);
    if (link >> 1 == hash >> 1) {
      const auto symbol = ReadOrZero<Elf64_Sym>(
          reader, tables.symbols + index * sizeof(Elf64_Sym));
      if (symbol.st_shndx != SHN_UNDEF &&
          reader.Copy(tables.names + symbol.st_name, found.data(),
                      found.size()) &&
          found.c_str() == name) {
        return RangeOf(symbol);
      }
    }
    if (link % 2 != 0 || link == 0) break;
  }
  return {};
}

adapter::Range MappedModule::FindInSymbolTable(std::string_view name) const {
  const ElfSection* symbols = file_ ? file_->FindSection(".symtab") : nullptr;
  const ElfSection* names = file_ ? file_->FindSection(".strtab") : nullptr;
  if (symbols == nullptr || names == nullptr) return {};
  for (ByteReader entries(symbols->bytes); !entries.empty();) {
    const auto symbol = entries.Read<Elf64_Sym>();
    const std::string_view text =
        ByteReader(names->bytes, symbol.st_name).Take(name.size() + 1);
    if (symbol.st_shndx != SHN_UNDEF && text.starts_with(name) &&
        text.back() == '\0')
      return RangeOf(symbol);
  }
  return {};
}

std::vector<adapter::NativeFunction> MappedModule::Functions(
    unwind::SafeReader& reader, size_t least_bytes) const {
  std::vector<adapter::NativeFunction> functions;
  const unwind::ByteSource source = loaded_.Bytes(reader);
  unwind::FdeIndex index(source, loaded_.eh_frame_header);
  for (uint32_t i = 0;
       i < std::min<size_t>(index.size(), kMostFunctions) && index.ok(); ++i) {
    const std::optional<unwind::Fde> fde = index.At(i);
    if (!fde || fde->code.end - fde->code.start < least_bytes) continue;
    unwind::CfiRows rows(source, *fde);
    const bool is_plain =
        rows.AdvanceTo(fde->code.start) && rows.rule().is_plain();
    functions.push_back({{fde->code.start, fde->code.end},
                         is_plain ? rows.rule().cfa_offset() : 0});
  }
  return functions;
}

}  // namespace tickwell
