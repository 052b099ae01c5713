#include "profiler/symbolize/dwarf_file.h"

#include <libdeflate.h>
#include <sys/mman.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <string>

#include "profiler/symbolize/byte_reader.h"

namespace tickwell {

// The values of ELF's ch_type.
enum class Compression : uint32_t { kNone = 0, kZlib = 1, kZstd = 2 };

struct StoredSection {
  std::string_view name;
  std::string_view payload;
  Compression compression = Compression::kNone;
  uint64_t size = 0;  // Once inflated.
};

namespace {

constexpr std::string_view kNeededSections[] = {
    ".debug_abbrev",      ".debug_addr",      ".debug_aranges",
    ".debug_info",        ".debug_line",      ".debug_line_str",
    ".debug_ranges",      ".debug_rnglists",  ".debug_str",
    ".debug_str_offsets", ".gnu_debugaltlink"};
constexpr uint64_t kMaxSectionBytes = uint64_t{16} << 30;

// libdw refuses a file that has neither units nor lines.
constexpr StoredSection kPlaceholderSection = {".debug_line", " ",
                                               Compression::kNone, 1};

template <typename Header>
StoredSection ReadCompressed(std::string_view name, std::string_view bytes) {
  ByteReader reader(bytes);
  const auto header = reader.Read<Header>();
  return {name, reader.rest(), Compression{header.ch_type}, header.ch_size};
}

// GCC gives each type unit of a .dwo file a section, before the code's unit.
const ElfSection* FindLast(const ElfFile& file, std::string_view name) {
  const ElfSection* last = file.FindSection(name);
  if (last == nullptr || !name.ends_with(".dwo")) return last;
  for (const ElfSection& section : file.sections()) {
    if (section.name == name) last = &section;
  }
  return last;
}

std::optional<StoredSection> FindStored(const ElfFile& file,
                                        std::string_view name,
                                        std::string_view suffix = "") {
  if (const ElfSection* section =
          FindLast(file, fmt::format("{}{}", name, suffix))) {
    const std::string_view bytes = section->bytes;
    if ((section->header.sh_flags & SHF_COMPRESSED) == 0) {
      return StoredSection{name, bytes, Compression::kNone, bytes.size()};
    }
    return gelf_getclass(file.elf()) == ELFCLASS64
               ? ReadCompressed<Elf64_Chdr>(name, bytes)
               : ReadCompressed<Elf32_Chdr>(name, bytes);
  }
  // The older form: ".zdebug_info" holds "ZLIB" and a big-endian size.
  const ElfSection* old =
      FindLast(file, fmt::format(".z{}{}", name.substr(1), suffix));
  if (old == nullptr) return std::nullopt;
  ByteReader reader(old->bytes, std::strlen("ZLIB"));
  const uint64_t size = __builtin_bswap64(reader.Read<uint64_t>());
  return StoredSection{name, reader.rest(), Compression::kZlib, size};
}

bool Inflate(const StoredSection& section, char* out) {
  const std::string_view in = section.payload;
  switch (section.compression) {
    case Compression::kNone:
      if (in.size() != section.size) return false;
      std::copy(in.begin(), in.end(), out);
      return true;
    case Compression::kZlib: {
      const std::unique_ptr<libdeflate_decompressor,
                            decltype(&libdeflate_free_decompressor)>
          inflater(libdeflate_alloc_decompressor(),
                   libdeflate_free_decompressor);
      return inflater && libdeflate_zlib_decompress(
                             inflater.get(), in.data(), in.size(), out,
                             section.size, nullptr) == LIBDEFLATE_SUCCESS;
    }
    case Compression::kZstd:
      return ZSTD_decompress(out, section.size, in.data(), in.size()) ==
             section.size;
  }
  return false;
}

// The image is: header, section table, section names, contents.
struct ImageHeaders {
  Elf64_Ehdr header;
  Elf64_Shdr sections[std::size(kNeededSections) + 2];
  char names[256];
};

ImageHeaders NewImageHeaders() {
  ImageHeaders headers = {};
  headers.header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
                                ELFDATA2LSB, EV_CURRENT},
                    .e_type = ET_DYN,
                    .e_version = EV_CURRENT,
                    .e_shoff = offsetof(ImageHeaders, sections),
                    .e_ehsize = sizeof(Elf64_Ehdr),
                    .e_shentsize = sizeof(Elf64_Shdr),
                    .e_shnum = 2,
                    .e_shstrndx = 1};
  headers.sections[1] = {.sh_type = SHT_STRTAB,
                         .sh_offset = offsetof(ImageHeaders, names),
                         .sh_size = 1};
  return headers;
}

void AddToImage(std::string_view name, uint64_t offset, uint64_t size,
                ImageHeaders& headers) {
  uint64_t& names_size = headers.sections[1].sh_size;
  headers.sections[headers.header.e_shnum++] = {
      .sh_name = static_cast<uint32_t>(names_size),
      .sh_type = SHT_PROGBITS,
      .sh_offset = offset,
      .sh_size = size};
  names_size += name.copy(headers.names + names_size, name.size()) + 1;
}

}  // namespace

bool DwarfFile::IsIn(const ElfFile& file) {
  return FindStored(file, ".debug_info").has_value();
}

std::unique_ptr<DwarfFile> DwarfFile::Open(const ElfFile& file,
                                           Damage& damage) {
  return OpenSections(file, "", damage);
}

std::unique_ptr<DwarfFile> DwarfFile::OpenSplit(const ElfFile& file,
                                                Damage& damage) {
  return OpenSections(file, ".dwo", damage);
}

std::unique_ptr<DwarfFile> DwarfFile::OpenSections(const ElfFile& file,
                                                   std::string_view suffix,
                                                   Damage& damage) {
  auto opened = std::make_unique<DwarfFile>(file);
  std::vector<StoredSection> stored;
  bool needs_image = !suffix.empty();
  for (const std::string_view name : kNeededSections) {
    const std::optional<StoredSection> section = FindStored(file, name, suffix);
    if (!section) continue;
    needs_image |= section->compression != Compression::kNone;
    if (section->size > kMaxSectionBytes) {
      damage.Note(file.path(), "{} claims {} bytes; the limit is 16 GiB", name,
                  section->size);
      continue;
    }
    stored.push_back(*section);
  }
  // dwz may find nothing to share but strings.
  if (stored.size() == 1 && stored[0].name == ".debug_str") {
    stored.push_back(kPlaceholderSection);
    needs_image = true;
  }
  if (needs_image) {
    opened->BuildImage(stored, damage);
  } else {
    for (const StoredSection& section : stored) {
      opened->sections_.push_back({section.name, section.payload});
    }
  }
  opened->dwarf_ =
      dwarf_begin_elf(needs_image ? opened->image_elf_.get() : file.elf(),
                      DWARF_C_READ, nullptr);
  if (opened->dwarf_ != nullptr) return opened;
  damage.Note(file.path(), "damaged debug information: {}", dwarf_errmsg(-1));
  return nullptr;
}

std::unique_ptr<DwarfFile> DwarfFile::Empty(const ElfFile& owner) {
  auto empty = std::make_unique<DwarfFile>(owner);
  Damage ignored;
  empty->BuildImage({kPlaceholderSection}, ignored);
  empty->dwarf_ =
      dwarf_begin_elf(empty->image_elf_.get(), DWARF_C_READ, nullptr);
  return empty;
}

void DwarfFile::BuildImage(const std::vector<StoredSection>& stored,
                           Damage& damage) {
  size_t size = sizeof(ImageHeaders);
  for (const StoredSection& section : stored) size += section.size;
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) {
    damage.Note(file_.path(), "no memory for {} bytes of DWARF", size);
    return;
  }
  madvise(memory, size, MADV_HUGEPAGE);  // Saves a fault for each 4 KB.
  image_ = static_cast<char*>(memory);
  image_size_ = size;

  ImageHeaders headers = NewImageHeaders();
  size_t offset = sizeof headers;
  for (const StoredSection& section : stored) {
    if (!Inflate(section, image_ + offset)) {
      damage.Note(file_.path(), "damaged: cannot inflate {}", section.name);
      continue;
    }
    AddToImage(section.name, offset, section.size, headers);
    sections_.push_back({section.name, {image_ + offset, section.size}});
    offset += section.size;
  }
  std::memcpy(image_, &headers, sizeof headers);
  image_elf_.reset(elf_memory(image_, image_size_));
}

DwarfFile::~DwarfFile() {
  dwarf_end(dwarf_);
  image_elf_.reset();
  if (image_ != nullptr) munmap(image_, image_size_);
}

std::string_view DwarfFile::Section(std::string_view name) const {
  for (const NamedBytes& section : sections_) {
    if (section.name == name) return section.bytes;
  }
  return {};
}

}  // namespace tickwell
