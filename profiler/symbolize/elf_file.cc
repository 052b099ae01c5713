#include "profiler/symbolize/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "profiler/symbolize/byte_reader.h"

namespace tickwell {
namespace {

std::string_view Clamped(std::string_view bytes, uint64_t offset,
                         uint64_t size) {
  return bytes.substr(std::min<uint64_t>(offset, bytes.size()), size);
}

std::vector<char> CopyVdso() {
  const auto* image = reinterpret_cast<const char*>(getauxval(AT_SYSINFO_EHDR));
  if (image == nullptr) return {};
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(image);
  return {image,
          image + header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr)};
}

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

Result<ElfFile> ElfFile::Open(const std::string& path, int open_fd) {
  ElfFile file;
  file.path_ = path;
  TW_RETURN_IF_ERROR(file.Map(open_fd));
  if (!file.elf_ || gelf_getehdr(file.elf(), &file.header_) == nullptr) {
    return Fail("{}: not an ELF binary, or cut short within its header", path);
  }
  if (file.header_.e_ident[EI_DATA] != ELFDATA2LSB) {
    return Fail("{}: big-endian binaries are not supported", path);
  }
  size_t size = 0;
  const char* bytes = elf_rawfile(file.elf(), &size);
  file.bytes_ = {bytes, size};
  const void* id = nullptr;
  const ssize_t id_size = dwelf_elf_gnu_build_id(file.elf(), &id);
  if (id_size > 0) file.build_id_ = HexOfBuildId(id, id_size);
  file.ReadSections();
  file.ReadSegments();
  file.FindCode();
  return file;
}

Status ElfFile::Map(int open_fd) {
  elf_version(EV_CURRENT);
  if (path_ == kVdsoPath) {
    vdso_copy_ = CopyVdso();
    if (vdso_copy_.empty()) return Fail("{}: this kernel has none", path_);
    elf_.reset(elf_memory(vdso_copy_.data(), vdso_copy_.size()));
    return {};
  }
  // Without O_NONBLOCK, opening a pipe would wait for its writer.
  const int fd = open_fd >= 0
                     ? fcntl(open_fd, F_DUPFD_CLOEXEC, 0)
                     : open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) return FailWithErrno("open", path_);
  const absl::Cleanup closer = [fd] { close(fd); };
  struct stat status = {};
  if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
    return Fail("{}: not a regular file", path_);
  }
  elf_.reset(elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, nullptr));
  if (elf_) elf_cntl(elf(), ELF_C_FDREAD);  // The descriptor is about to close.
  return {};
}

void ElfFile::ReadSections() {
  size_t names = 0;
  size_t count = 0;
  if (elf_getshdrnum(elf(), &count) != 0) return;
  if (elf_getshdrstrndx(elf(), &names) != 0) return;
  sections_.resize(count);
  for (size_t i = 1; i < count; ++i) {
    ElfSection& section = sections_[i];
    const GElf_Shdr& header = section.header;
    if (!gelf_getshdr(elf_getscn(elf(), i), &section.header)) continue;
    const char* name = elf_strptr(elf(), names, header.sh_name);
    if (name != nullptr) section.name = name;
    if (header.sh_type == SHT_NOBITS) continue;
    section.bytes = Clamped(bytes_, header.sh_offset, header.sh_size);
  }
}

void ElfFile::ReadSegments() {
  GElf_Phdr segment;
  for (int i = 0; i < header_.e_phnum; ++i) {
    if (gelf_getphdr(elf(), i, &segment)) segments_.push_back(segment);
  }
}

void ElfFile::FindCode() {
  std::vector<AddressRange> code;
  for (const ElfSection& section : sections_) {
    const GElf_Shdr& header = section.header;
    if ((header.sh_flags & SHF_EXECINSTR) == 0) continue;
    code.push_back(
        {header.sh_addr, header.sh_addr + header.sh_size, code.size()});
  }
  const bool has_code_sections = !code.empty();
  for (const GElf_Phdr& segment : segments_) {
    if (has_code_sections || segment.p_type != PT_LOAD) continue;
    if ((segment.p_flags & PF_X) == 0) continue;
    code.push_back(
        {segment.p_vaddr, segment.p_vaddr + segment.p_memsz, code.size()});
  }
  code_ = RangeMap(std::move(code));
}

void ElfFile::CheckIsWhole(Damage& damage) const {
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

const ElfSection* ElfFile::FindSection(std::string_view name) const {
  for (const ElfSection& section : sections_) {
    if (section.name == name && !section.bytes.empty()) return &section;
  }
  return nullptr;
}

const GElf_Phdr* ElfFile::FindSegment(uint32_t type) const {
  for (const GElf_Phdr& segment : segments_) {
    if (segment.p_type == type) return &segment;
  }
  return nullptr;
}

std::string_view ElfFile::BytesAt(uint64_t address) const {
  for (const GElf_Phdr& segment : segments_) {
    const uint64_t offset = address - segment.p_vaddr;
    if (segment.p_type != PT_LOAD || offset >= segment.p_filesz) continue;
    return Clamped(bytes_, segment.p_offset + offset,
                   segment.p_filesz - offset);
  }
  return {};
}

std::optional<uint64_t> ElfFile::FunctionStart(uint64_t address) const {
  const GElf_Phdr* segment = FindSegment(PT_GNU_EH_FRAME);
  if (segment == nullptr) return std::nullopt;
  const uint64_t base = segment->p_vaddr;
  ByteReader index(BytesAt(base));
  const auto header = index.Read<FrameIndexHeader>();
  if (header.version != 1 || header.count_encoding != DW_EH_PE_udata4 ||
      header.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4)) {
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
