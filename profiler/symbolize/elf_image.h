// ElfImage reads an executable, shared library or debug file from untrusted
// bytes that it does not own. What the loader needs is found through segments,
// so it can still be read when the section table, at the file's end, has been
// cut off.
#pragma once

#include <elf.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "profiler/base/result.h"
#include "profiler/symbolize/damage.h"
#include "profiler/symbolize/range_map.h"

namespace tickwell {

inline constexpr std::string_view kVdsoPath = "[vdso]";

// This process's. Empty if the kernel has none.
std::string_view VdsoBytes();

struct ElfSection {
  std::string_view name;
  Elf64_Shdr header = {};
  std::string_view bytes;  // As in the file: perhaps compressed, or cut.
};

std::string HexOfBuildId(const void* bytes, size_t size);

class ElfImage {
 public:
  // Notes what is missing from the file. Apart from Parse, because a candidate
  // for a debug file may turn out not to be needed.
  void CheckIsWhole(Damage& damage) const;

  // Fails for an object file, whose addresses are not final, and for another
  // build id than `recorded_build_id`, unless that is empty.
  Status CheckIsAsRecorded(const std::string& recorded_build_id) const;

  bool is_64_bit() const { return header_.e_ident[EI_CLASS] == ELFCLASS64; }
  const std::string& path() const { return path_; }
  std::string_view bytes() const { return bytes_; }
  const std::string& build_id() const { return build_id_; }
  const std::vector<ElfSection>& sections() const { return sections_; }

  // Null unless the section has contents in this file.
  const ElfSection* FindSection(std::string_view name) const;
  const Elf64_Phdr* FindSegment(uint32_t type) const;
  // What the loader would map at `address`, up to the end of that segment.
  std::string_view BytesAt(uint64_t address) const;

  // A number for the executable section that holds `address`.
  std::optional<uint64_t> CodeSectionOf(uint64_t address) const {
    return code_.Find(address);
  }
  // Linkers leave the debug information of discarded functions in place, with
  // addresses such as 0 and -1. This tells it from the rest.
  bool IsCode(uint64_t address) const {
    return CodeSectionOf(address).has_value();
  }

  // The start of the .eh_frame entry that covers `address`.
  std::optional<uint64_t> FunctionStart(uint64_t address) const;

 protected:
  // `fetch` is told of each part of `bytes` before Parse reads it.
  using Fetch = absl::FunctionRef<void(std::string_view part)>;
  Status Parse(const std::string& path, std::string_view bytes, Fetch fetch);

 private:
  void ReadSections(Fetch fetch);
  void ReadSegments(Fetch fetch);
  void FindBuildId(Fetch fetch);
  void FindCode();

  std::string path_;
  Elf64_Ehdr header_ = {};
  std::string_view bytes_;
  std::string build_id_;
  std::vector<ElfSection> sections_;
  std::vector<Elf64_Phdr> segments_;
  RangeMap code_;
};

}  // namespace tickwell
