// MappedModule is a program or library in another process, read from that
// process's memory. So it is found in any mount namespace, and after its file
// has been replaced.
#pragma once

#include <memory>
#include <optional>

#include "profiler/record/outside/memory_map.h"
#include "profiler/symbolize/elf_copy.h"
#include "profiler/unwind/loaded_module.h"
#include "runtime/adapter/outside.h"

namespace tickwell {

class MappedModule {
 public:
  // `start` is the region with its headers. `program_file` opens it if it is
  // the program, and is otherwise empty. Null unless it is a 64-bit ELF image.
  static std::unique_ptr<MappedModule> Read(unwind::SafeReader& reader,
                                            const MappedRegion& start,
                                            uint32_t index,
                                            const std::string& program_file);

  const unwind::LoadedModule& loaded() const { return loaded_; }
  const adapter::Binary& binary() const { return binary_; }
  bool IsAt(const MappedRegion& start) const {
    return !is_unloaded_ && start.range.start == loaded_.image.start &&
           start.inode == inode_;
  }

  // A loader maps the file in one piece, and then each segment in its place.
  // Until that is done, the module's symbols and variables cannot be read.
  bool IsWhollyMapped(const std::vector<MappedRegion>& regions) const;

  void NoteUnloaded() { is_unloaded_ = true; }

  // Empty unless it defines the symbol. Only the program's own symbol table is
  // read, for a runtime that is linked in and exports nothing.
  adapter::Range FindExported(unwind::SafeReader& reader,
                              std::string_view name) const;
  adapter::Range FindInSymbolTable(std::string_view name) const;

  std::vector<adapter::NativeFunction> Functions(unwind::SafeReader& reader,
                                                 size_t least_bytes) const;

 private:
  struct DynamicTables {
    uintptr_t symbols = 0;
    uintptr_t names = 0;
    uintptr_t gnu_hash = 0;
  };

  DynamicTables ReadDynamicTables(unwind::SafeReader& reader) const;
  void MakeFrameIndex(unwind::SafeReader& reader);
  adapter::Range RangeOf(const Elf64_Sym& symbol) const;

  unwind::LoadedModule loaded_;
  adapter::Binary binary_;
  std::string path_;
  uint64_t inode_ = 0;
  bool is_unloaded_ = false;
  uintptr_t dynamic_ = 0;
  std::vector<Elf64_Phdr> file_segments_;
  std::optional<ElfCopy> file_;
  std::vector<int32_t> frame_index_;
};

}  // namespace tickwell
