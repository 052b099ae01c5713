// LineTable is one unit's part of .debug_line, in DWARF 2 to 5.
//
// libdw sorts all of a unit's rows into one list. That mixes the sequences of
// functions which the linker discarded, all placed at address 0, into those of
// a small program's real code. Here sequences stay apart.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profiler/symbolize/byte_reader.h"
#include "profiler/symbolize/damage.h"
#include "profiler/symbolize/dwarf_file.h"
#include "profiler/symbolize/range_map.h"

namespace tickwell {

class LineTable {
 public:
  struct Row {
    uint64_t address = 0;
    uint32_t file = 1;
    uint32_t line = 1;
  };

  // Reads only the header. `build_folder` is where the compiler ran. Keeps the
  // references.
  LineTable(const DwarfFile& dwarf, uint64_t offset,
            std::string_view build_folder, Damage& damage);

  // Null if no sequence covers the address.
  const Row* Find(uint64_t address);
  // Empty if there is no such file.
  std::string_view Path(uint64_t file);

 private:
  struct File {
    std::string_view name;
    uint64_t folder = 0;
    std::string path;  // Joined on first use.
  };
  struct Sequence {
    size_t first_row = 0;
    size_t end_row = 0;
  };

  bool ReadHeader();
  void ReadOldFileLists(ByteReader& header);
  std::vector<File> ReadEntryList(ByteReader& header) const;
  std::string_view ReadName(ByteReader& header, uint64_t form) const;
  void RunProgram();
  // Returns whether the opcode adds `row` to the table.
  bool RunStandardOpcode(uint8_t opcode, ByteReader& program, Row& row) const;
  void EndSequence(uint64_t end, std::vector<AddressRange>& ranges);
  void NoteDamage();

  const DwarfFile& dwarf_;
  uint64_t offset_;
  std::string_view build_folder_;
  Damage& damage_;

  size_t offset_size_ = 4;
  uint8_t instruction_size_ = 1;
  int8_t line_base_ = 0;
  uint8_t line_range_ = 0;
  uint8_t opcode_base_ = 0;
  std::string_view operand_counts_;
  std::vector<File> folders_;
  std::vector<File> files_;

  std::string_view unread_program_;
  std::vector<Row> rows_;
  std::vector<Sequence> sequences_;
  RangeMap sequence_at_;
};

}  // namespace tickwell
