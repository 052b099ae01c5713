#include "profiler/symbolize/symbolizer.h"

#include <optional>
#include <utility>
#include <vector>

#include "profiler/symbolize/damage.h"
#include "profiler/symbolize/debug_file.h"
#include "profiler/symbolize/debug_info.h"
#include "profiler/symbolize/demangle.h"
#include "profiler/symbolize/dwarf_file.h"
#include "profiler/symbolize/elf_file.h"
#include "profiler/symbolize/symbol_table.h"

namespace tickwell {

// Its parts refer to each other, so it never moves.
class Symbolizer::Reader {
 public:
  Reader(ElfFile binary, SymbolizerOptions options)
      : options_(std::move(options)), binary_(std::move(binary)) {
    binary_.CheckIsWhole(damage_);
    if (!DwarfFile::IsIn(binary_)) {
      debug_file_ = FindDebugFile(binary_, options_.debug_folder, damage_);
    }
  }

  std::span<const SourceFrame> Lookup(uint64_t address) {
    frames_.clear();
    if (!binary_.IsCode(address)) return {&frames_.emplace_back(), 1};
    if (!symbols_) ReadTables();
    if (debug_info_) debug_info_->Lookup(address, frames_);
    if (frames_.empty()) frames_.emplace_back();
    // The symbol is the better name: GCC's DWARF calls a lambda "operator()",
    // and glibc's calls malloc "__GI___libc_malloc".
    const SymbolTable::Found symbol = symbols_->Find(address);
    SourceFrame& outermost = frames_.back();
    if (!symbol.name.empty()) outermost.function = symbol.name;
    if (outermost.file.empty()) outermost.file = symbol.file;
    return frames_;
  }

  const ElfFile& binary() const { return binary_; }
  const ElfFile& fullest_file() const {
    return debug_file_ ? *debug_file_ : binary_;
  }
  const Damage& damage() const { return damage_; }

 private:
  void ReadTables() {
    symbols_.emplace(binary_, debug_file_ ? &*debug_file_ : nullptr, Demangle,
                     damage_);
    if (!DwarfFile::IsIn(fullest_file())) return;
    if (auto dwarf = DwarfFile::Open(fullest_file(), damage_)) {
      debug_info_.emplace(std::move(dwarf), options_, damage_);
    }
  }

  SymbolizerOptions options_;
  Damage damage_;
  ElfFile binary_;
  std::optional<ElfFile> debug_file_;
  std::optional<SymbolTable> symbols_;
  std::optional<DebugInfo> debug_info_;
  std::vector<SourceFrame> frames_;
};

Result<Symbolizer> Symbolizer::Open(const std::string& path,
                                    const SymbolizerOptions& options) {
  Result<ElfFile> binary = ElfFile::Open(path, options.open_fd);
  TW_RETURN_IF_ERROR(binary);
  TW_RETURN_IF_ERROR(binary->CheckIsAsRecorded(options.build_id));
  return Symbolizer(std::make_unique<Reader>(std::move(*binary), options));
}

Symbolizer::Symbolizer(std::unique_ptr<Reader> reader)
    : reader_(std::move(reader)) {}
Symbolizer::Symbolizer(Symbolizer&&) noexcept = default;
Symbolizer& Symbolizer::operator=(Symbolizer&&) noexcept = default;
Symbolizer::~Symbolizer() = default;

std::span<const SourceFrame> Symbolizer::Lookup(uint64_t address) {
  return reader_->Lookup(address);
}

std::optional<uint64_t> Symbolizer::FunctionStart(uint64_t address) const {
  return reader_->binary().FunctionStart(address);
}

std::string Symbolizer::NameByAddress(uint64_t address) const {
  const ElfFile& binary = reader_->binary();
  if (!binary.IsCode(address)) return fmt::format("{:#x}", address);
  const std::string_view path = binary.path();
  return fmt::format("{}+{:#x}", path.substr(path.rfind('/') + 1),
                     binary.FunctionStart(address).value_or(address));
}

const std::string& Symbolizer::damage() const {
  return reader_->damage().first();
}

bool Symbolizer::has_symbol_table() const {
  return reader_->binary().FindSection(".symtab") != nullptr ||
         reader_->fullest_file().FindSection(".symtab") != nullptr;
}

bool Symbolizer::has_debug_info() const {
  return DwarfFile::IsIn(reader_->fullest_file());
}

}  // namespace tickwell
