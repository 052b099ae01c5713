#include "profiler/symbolize/elf_image.h"

#include <sys/auxv.h>

#include <algorithm>

#include "profiler/symbolize/byte_reader.h"

namespace tickwell {
namespace {

std::string_view Clamped(std::string_view bytes, uint64_t offset,
                         uint64_t size) {
  return bytes.substr(std::min<uint64_t>(offset, bytes.size()), size);
}

Elf64_Ehdr Widened(const Elf32_Ehdr& old) {
  Elf64_Ehdr header = {
      {},           old.e_type,      old.e_machine, old.e_version,
      old.e_entry,  old.e_phoff,     old.e_shoff,   old.e_flags,
      old.e_ehsize, old.e_phentsize, old.e_phnum,   old.e_shentsize,
      old.e_shnum,  old.e_shstrndx};
  std::copy_n(old.e_ident, EI_NIDENT, header.e_ident);
  return header;
}

Elf64_Shdr Widened(const Elf32_Shdr& old) {
  return {old.sh_name,      old.sh_type,   old.sh_flags, old.sh_addr,
          old.sh_offset,    old.sh_size,   old.sh_link,  old.sh_info,
          old.sh_addralign, old.sh_entsize};
}

Elf64_Phdr Widened(const Elf32_Phdr& old) {
  return {old.p_type,  old.p_flags,  old.p_offset, old.p_vaddr,
          old.p_paddr, old.p_filesz, old.p_memsz,  old.p_align};
}

// Gives nothing unless all `count` rows are there.
template <typename Narrow, typename Fetch>
auto ReadRows(const ElfImage& image, uint64_t offset, uint64_t count,
              Fetch fetch) {
  using Wide = decltype(Widened(Narrow{}));
  const size_t row_size = image.is_64_bit() ? sizeof(Wide) : sizeof(Narrow);
  const std::string_view table =
      Clamped(image.bytes(), offset, count * row_size);
  std::vector<Wide> rows;
  if (table.size() / row_size != count) return rows;
  fetch(table);
  for (ByteReader reader(table); !reader.empty();) {
    rows.push_back(image.is_64_bit() ? reader.Read<Wide>()
                                     : Widened(reader.Read<Narrow>()));
  }
  return rows;
}

std::string BuildIdIn(std::string_view notes, uint64_t alignment) {
  const uint64_t mask = alignment == 8 ? 7 : 3;
  ByteReader reader(notes);
  const auto take_padded = [&](uint64_t size) {
    const std::string_view taken = reader.Take(size);
    const uint64_t padding = (reader.rest().size() - notes.size()) & mask;
    reader.Take(std::min<uint64_t>(padding, reader.rest().size()));
    return taken;
  };
  while (!reader.empty()) {
    const auto note = reader.Read<Elf64_Nhdr>();
    const std::string_view owner = take_padded(note.n_namesz);
    const std::string_view id = take_padded(note.n_descsz);
    if (note.n_type == NT_GNU_BUILD_ID &&
        owner == std::string_view(ELF_NOTE_GNU, sizeof ELF_NOTE_GNU)) {
      return HexOfBuildId(id.data(), id.size());
    }
  }
  return "";
}

// DW_EH_PE_udata4, and DW_EH_PE_datarel with DW_EH_PE_sdata4.
constexpr uint8_t kCountEncoding = 0x03;
constexpr uint8_t kTableEncoding = 0x3b;

// The form of .eh_frame_hdr that bfd, gold, lld and mold all write.
struct FrameIndexHeader {
  uint8_t version;
  uint8_t pointer_encoding;
  uint8_t count_encoding;
  uint8_t table_encoding;
  int32_t eh_frame;
  uint32_t count;
};
struct FrameIndexRow {  // Both count from the header's address.
  int32_t function;
  int32_t entry;
};
struct FrameEntry {
  uint32_t length;
  uint32_t common_entry;
  int32_t function;  // Counts from this field's address.
  uint32_t function_size;
};

}  // namespace

std::string HexOfBuildId(const void* bytes, size_t size) {
  std::string hex;
  for (size_t i = 0; i < size; ++i) {
    hex += fmt::format("{:02x}", static_cast<const uint8_t*>(bytes)[i]);
  }
  return hex;
}

std::string_view VdsoBytes() {
  const auto* image = reinterpret_cast<const char*>(getauxval(AT_SYSINFO_EHDR));
  if (image == nullptr) return {};
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(image);
  return {image, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr)};
}

Status ElfImage::Parse(const std::string& path, std::string_view bytes,
                       Fetch fetch) {
  path_ = path;
  bytes_ = bytes;
  fetch(bytes.substr(0, EI_NIDENT));
  bytes.copy(reinterpret_cast<char*>(header_.e_ident), EI_NIDENT);
  const bool is_elf = bytes.starts_with(ELFMAG) &&
                      (is_64_bit() || header_.e_ident[EI_CLASS] == ELFCLASS32);
  const auto headers = ReadRows<Elf32_Ehdr>(*this, 0, is_elf ? 1 : 0, fetch);
  if (headers.empty()) {
    return Fail("{}: not an ELF binary, or cut short within its header", path);
  }
  header_ = headers.front();
  if (header_.e_ident[EI_DATA] != ELFDATA2LSB) {
    return Fail("{}: big-endian binaries are not supported", path);
  }
  ReadSections(fetch);
  ReadSegments(fetch);
  FindBuildId(fetch);
  FindCode();
  return {};
}

void ElfImage::ReadSections(Fetch fetch) {
  const auto first = ReadRows<Elf32_Shdr>(*this, header_.e_shoff, 1, fetch);
  if (header_.e_shoff == 0 || first.empty()) return;
  // The first row holds the numbers that are too large for the header.
  const uint64_t count =
      header_.e_shnum != 0 ? header_.e_shnum : first[0].sh_size;
  const uint64_t names =
      header_.e_shstrndx != SHN_XINDEX ? header_.e_shstrndx : first[0].sh_link;
  for (const Elf64_Shdr& header :
       ReadRows<Elf32_Shdr>(*this, header_.e_shoff, count, fetch)) {
    ElfSection& section = sections_.emplace_back();
    if (sections_.size() == 1) continue;
    section.header = header;
    if (header.sh_type == SHT_NOBITS) continue;
    section.bytes = Clamped(bytes_, header.sh_offset, header.sh_size);
  }
  if (names >= sections_.size()) return;
  fetch(sections_[names].bytes);
  for (ElfSection& section : sections_) {
    section.name =
        ByteReader(sections_[names].bytes, section.header.sh_name).ReadString();
  }
}

void ElfImage::ReadSegments(Fetch fetch) {
  segments_ =
      ReadRows<Elf32_Phdr>(*this, header_.e_phoff, header_.e_phnum, fetch);
}

void ElfImage::FindBuildId(Fetch fetch) {
  const auto search = [&](std::string_view notes, uint64_t alignment) {
    if (!build_id_.empty()) return;
    fetch(notes);
    build_id_ = BuildIdIn(notes, alignment);
  };
  for (const ElfSection& section : sections_) {
    if (section.header.sh_type == SHT_NOTE)
      search(section.bytes, section.header.sh_addralign);
  }
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type == PT_NOTE)
      search(Clamped(bytes_, segment.p_offset, segment.p_filesz),
             segment.p_align);
  }
}

Status ElfImage::CheckIsAsRecorded(const std::string& recorded_build_id) const {
  if (header_.e_type != ET_EXEC && header_.e_type != ET_DYN) {
    return Fail("{}: not a linked program or shared library", path_);
  }
  if (recorded_build_id.empty() || build_id_ == recorded_build_id) return {};
  return Fail("{}: changed since it was recorded (build id {}, was {})", path_,
              build_id_.empty() ? "missing" : build_id_, recorded_build_id);
}

void ElfImage::FindCode() {
  std::vector<AddressRange> code;
  for (const ElfSection& section : sections_) {
    const Elf64_Shdr& header = section.header;
    if ((header.sh_flags & SHF_EXECINSTR) == 0) continue;
    code.push_back(
        {header.sh_addr, header.sh_addr + header.sh_size, code.size()});
  }
  const bool has_code_sections = !code.empty();
  for (const Elf64_Phdr& segment : segments_) {
    if (has_code_sections || segment.p_type != PT_LOAD) continue;
    if ((segment.p_flags & PF_X) == 0) continue;
    code.push_back(
        {segment.p_vaddr, segment.p_vaddr + segment.p_memsz, code.size()});
  }
  code_ = RangeMap(std::move(code));
}

void ElfImage::CheckIsWhole(Damage& damage) const {
  const uint64_t table_size = uint64_t{header_.e_shnum} * header_.e_shentsize;
  if (Clamped(bytes_, header_.e_shoff, table_size).size() != table_size) {
    damage.Note(path_, "truncated: ends at byte {}, before its section table",
                bytes_.size());
  }
  for (size_t i = 1; i < sections_.size(); ++i) {
    const ElfSection& section = sections_[i];
    const uint32_t type = section.header.sh_type;
    if (type == SHT_NULL || type == SHT_NOBITS) continue;
    if (section.name.empty()) {
      damage.Note(path_, "damaged: section {} has no name", i);
    } else if (section.bytes.size() != section.header.sh_size) {
      damage.Note(path_, "damaged: section {} runs past the end, at byte {}", i,
                  bytes_.size());
    }
  }
}

const ElfSection* ElfImage::FindSection(std::string_view name) const {
  for (const ElfSection& section : sections_) {
    if (section.name == name && !section.bytes.empty()) return &section;
  }
  return nullptr;
}

const Elf64_Phdr* ElfImage::FindSegment(uint32_t type) const {
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type == type) return &segment;
  }
  return nullptr;
}

std::string_view ElfImage::BytesAt(uint64_t address) const {
  for (const Elf64_Phdr& segment : segments_) {
    const uint64_t offset = address - segment.p_vaddr;
    if (segment.p_type != PT_LOAD || offset >= segment.p_filesz) continue;
    return Clamped(bytes_, segment.p_offset + offset,
                   segment.p_filesz - offset);
  }
  return {};
}

std::optional<uint64_t> ElfImage::FunctionStart(uint64_t address) const {
  const Elf64_Phdr* segment = FindSegment(PT_GNU_EH_FRAME);
  if (segment == nullptr) return std::nullopt;
  const uint64_t base = segment->p_vaddr;
  ByteReader index(BytesAt(base));
  const auto header = index.Read<FrameIndexHeader>();
  if (header.version != 1 || header.count_encoding != kCountEncoding ||
      header.table_encoding != kTableEncoding) {
    return std::nullopt;
  }
  const auto row_at = [&](uint64_t row) {
    return ByteReader(index.rest(), row * sizeof(FrameIndexRow))
        .Read<FrameIndexRow>();
  };
  uint64_t low = 0;
  for (uint64_t high = header.count; high - low > 1;) {
    const uint64_t middle = (low + high) / 2;
    (base + row_at(middle).function <= address ? low : high) = middle;
  }
  const uint64_t start = base + row_at(low).function;
  const uint64_t entry_address = base + row_at(low).entry;
  const auto entry = ByteReader(BytesAt(entry_address)).Read<FrameEntry>();
  const bool has_usual_encoding =
      entry_address + offsetof(FrameEntry, function) + entry.function == start;
  if (!has_usual_encoding || address - start >= entry.function_size) {
    return std::nullopt;
  }
  return start;
}

}  // namespace tickwell
