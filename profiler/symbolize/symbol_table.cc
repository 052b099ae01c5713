#include "profiler/symbolize/symbol_table.h"

#include <algorithm>
#include <tuple>

#include "profiler/symbolize/byte_reader.h"

namespace tickwell {
namespace {

Elf64_Sym ReadSymbol(ByteReader& reader, bool is_64_bit) {
  if (is_64_bit) return reader.Read<Elf64_Sym>();
  const auto old = reader.Read<Elf32_Sym>();
  return {old.st_name,  old.st_info,  old.st_other,
          old.st_shndx, old.st_value, old.st_size};
}

// Only a hash table tells how many dynamic symbols there are. In GNU's, they
// end where the chain of the highest bucket does.
uint64_t CountByGnuHash(std::string_view table, size_t word_size) {
  ByteReader reader(table);
  const auto bucket_count = reader.Read<uint32_t>();
  const auto first_hashed = reader.Read<uint32_t>();
  const auto filter_words = reader.Read<uint32_t>();
  reader.Take(sizeof(uint32_t) + filter_words * word_size);
  uint64_t last = 0;
  for (uint32_t i = 0; i < bucket_count && reader.ok(); ++i) {
    last = std::max<uint64_t>(last, reader.Read<uint32_t>());
  }
  if (last < first_hashed) return first_hashed;
  reader.Take((last - first_hashed) * sizeof(uint32_t));
  while (reader.ok() && (reader.Read<uint32_t>() & 1) == 0) ++last;
  return last + 1;
}

}  // namespace

SymbolTable::SymbolTable(const ElfImage& binary, const ElfImage* debug_file,
                         Demangler demangle, Damage& damage)
    : binary_(binary), demangle_(demangle) {
  ReadFullTable(binary, damage);
  if (symbols_.empty() && debug_file) ReadFullTable(*debug_file, damage);
  is_full_ = !symbols_.empty();
  if (!is_full_) ReadExported();
  BuildIndex();
}

void SymbolTable::ReadFullTable(const ElfImage& file, Damage& damage) {
  const ElfSection* table = file.FindSection(".symtab");
  if (table == nullptr) return;
  const uint32_t link = table->header.sh_link;
  names_ = link < file.sections().size() ? file.sections()[link].bytes : "";
  if (!Add(file, table->bytes)) {
    damage.Note(file.path(), "damaged: .symtab refers to missing names");
  }
}

void SymbolTable::ReadExported() {
  const Elf64_Phdr* segment = binary_.FindSegment(PT_DYNAMIC);
  if (segment == nullptr) return;
  const size_t word_size = binary_.is_64_bit() ? 8 : 4;
  std::string_view entries;
  uint64_t count = 0;
  ByteReader dynamic(binary_.BytesAt(segment->p_vaddr));
  while (const uint64_t tag = dynamic.ReadWord(word_size)) {
    const std::string_view bytes = binary_.BytesAt(dynamic.ReadWord(word_size));
    if (tag == DT_SYMTAB) entries = bytes;
    if (tag == DT_STRTAB) names_ = bytes;
    if (tag == DT_GNU_HASH) count = CountByGnuHash(bytes, word_size);
    if (tag == DT_HASH) count = ByteReader(bytes, 4).Read<uint32_t>();
  }
  const size_t entry_size =
      binary_.is_64_bit() ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
  Add(binary_, entries.substr(0, count * entry_size));
}

bool SymbolTable::Add(const ElfImage& file, std::string_view entries) {
  const bool is_64_bit = file.is_64_bit();
  bool is_intact = true;
  for (ByteReader reader(entries); !reader.empty();) {
    const Elf64_Sym entry = ReadSymbol(reader, is_64_bit);
    const int type = ELF64_ST_TYPE(entry.st_info);
    if (type == STT_FILE) {
      files_.push_back(pool_.Keep(
          std::string(ByteReader(names_, entry.st_name).ReadString())));
    }
    const bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
    if (!is_function && type != STT_NOTYPE) continue;
    if (entry.st_name == 0 || entry.st_shndx == SHN_UNDEF ||
        entry.st_shndx == SHN_ABS || !file.IsCode(entry.st_value)) {
      continue;
    }
    if (entry.st_name >= names_.size()) {
      is_intact = false;
      continue;
    }
    // AArch64's "$x" and "$d", and local labels, do not start functions.
    if (!is_function &&
        (names_[entry.st_name] == '$' || names_[entry.st_name] == '.')) {
      continue;
    }
    const bool is_local = ELF64_ST_BIND(entry.st_info) == STB_LOCAL;
    const uint32_t source = is_local ? files_.size() - 1 : 0;
    symbols_.push_back(
        {entry.st_value, entry.st_size, entry.st_name, source, is_local});
  }
  return is_intact;
}

std::string_view SymbolTable::NameOf(const Symbol& symbol) const {
  return ByteReader(names_, symbol.name_offset).ReadString();
}

// Prefers what callers write: "free" to "cfree", "__libc_free" or "__GI_free".
bool SymbolTable::IsBetterAlias(const Symbol& a, const Symbol& b) const {
  const auto rank = [this](const Symbol& symbol) {
    std::string_view name = NameOf(symbol);
    name = name.substr(0, name.find('@'));
    return std::tuple(symbol.is_local, name.find_first_not_of('_'), name.size(),
                      name);
  };
  return rank(a) < rank(b);
}

void SymbolTable::BuildIndex() {
  std::sort(symbols_.begin(), symbols_.end(),
            [](const Symbol& a, const Symbol& b) {
              return a.start != b.start ? a.start < b.start : a.size > b.size;
            });
  std::vector<AddressRange> ranges;
  size_t kept = 0;
  for (const Symbol& symbol : symbols_) {
    if (kept > 0 && symbols_[kept - 1].start == symbol.start) {
      Symbol& alias = symbols_[kept - 1];
      if (alias.size == symbol.size && IsBetterAlias(symbol, alias)) {
        alias = symbol;
      }
      continue;
    }
    ranges.push_back({symbol.start, symbol.start + symbol.size, kept});
    symbols_[kept++] = symbol;
  }
  symbols_.resize(kept);
  sized_ = RangeMap(std::move(ranges));
}

// Assembly often leaves a symbol's size out. Such a symbol must not be lent to
// a stripped function that happens to follow it.
SymbolTable::Symbol* SymbolTable::FindUnsized(uint64_t address) {
  const auto next = std::partition_point(
      symbols_.begin(), symbols_.end(),
      [address](const Symbol& symbol) { return symbol.start <= address; });
  if (next == symbols_.begin()) return nullptr;
  Symbol& symbol = *(next - 1);
  if (symbol.size != 0) return nullptr;
  if (const auto start = binary_.FunctionStart(address)) {
    return *start <= symbol.start ? &symbol : nullptr;
  }
  const bool reaches = is_full_ ? binary_.CodeSectionOf(address) ==
                                      binary_.CodeSectionOf(symbol.start)
                                : address == symbol.start;
  return reaches ? &symbol : nullptr;
}

SymbolTable::Found SymbolTable::Find(uint64_t address) {
  const std::optional<uint64_t> index = sized_.Find(address);
  Symbol* symbol = index ? &symbols_[*index] : FindUnsized(address);
  if (symbol == nullptr) return {};
  if (symbol->demangled.empty()) {
    symbol->demangled = pool_.Keep(demangle_(NameOf(*symbol)));
  }
  return {symbol->demangled, files_[symbol->file]};
}

}  // namespace tickwell
