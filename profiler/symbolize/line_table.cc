#include "profiler/symbolize/line_table.h"

#include <dwarf.h>

#include <utility>

#include "profiler/symbolize/text.h"

namespace tickwell {
namespace {

std::string JoinPath(std::string_view folder, std::string_view name) {
  if (folder.empty() || name.starts_with('/')) return std::string(name);
  while (name.starts_with("./")) name.remove_prefix(2);
  if (name == ".") return std::string(folder);
  std::string path(folder);
  if (!path.ends_with('/')) path += '/';
  return path.append(name);
}

uint64_t ReadNumberOrSkip(ByteReader& header, uint64_t form) {
  switch (form) {
    case DW_FORM_udata:
      return header.ReadUleb();
    case DW_FORM_data1:
      return header.Read<uint8_t>();
    case DW_FORM_data2:
      return header.Read<uint16_t>();
    case DW_FORM_data4:
      return header.Read<uint32_t>();
    case DW_FORM_data8:
      return header.Read<uint64_t>();
    case DW_FORM_data16:
      header.Take(16);
      return 0;
    case DW_FORM_block:
      header.Take(header.ReadUleb());
      return 0;
    default:
      header.SetFailed();
      return 0;
  }
}

}  // namespace

LineTable::LineTable(const DwarfFile& dwarf, uint64_t offset,
                     std::string_view build_folder, Damage& damage)
    : dwarf_(dwarf),
      offset_(offset),
      build_folder_(build_folder),
      damage_(damage) {
  if (!ReadHeader()) NoteDamage();
}

void LineTable::NoteDamage() {
  damage_.Note(dwarf_.file().path(), "damaged: .debug_line at byte {}",
               offset_);
}

bool LineTable::ReadHeader() {
  ByteReader table = ByteReader(dwarf_.Section(".debug_line"), offset_)
                         .TakeDwarfTable(&offset_size_);
  const auto version = table.Read<uint16_t>();
  if (version < 2 || version > 5) return false;
  if (version == 5) table.Take(2);  // The sizes of addresses and segments.
  ByteReader header(table.Take(table.ReadWord(offset_size_)));
  instruction_size_ = header.Read<uint8_t>();
  header.Take(version >= 4 ? 2 : 1);  // Operations per bundle; is_stmt.
  line_base_ = header.Read<int8_t>();
  line_range_ = header.Read<uint8_t>();
  opcode_base_ = header.Read<uint8_t>();
  if (line_range_ == 0 || opcode_base_ == 0) return false;
  operand_counts_ = header.Take(opcode_base_ - 1);
  if (!header.ok()) return false;
  unread_program_ = table.rest();

  if (version == 5) {
    folders_ = ReadEntryList(header);
    files_ = ReadEntryList(header);
    if (!folders_.empty()) build_folder_ = folders_[0].name;
  } else {
    ReadOldFileLists(header);
  }
  // Bazel's name for "wherever the workspace is" would mean our own folder.
  if (build_folder_ == "/proc/self/cwd") build_folder_ = {};
  return header.ok();
}

// Before DWARF 5, both lists count from 1.
void LineTable::ReadOldFileLists(ByteReader& header) {
  folders_.emplace_back();
  files_.emplace_back();
  for (std::string_view name; !(name = header.ReadString()).empty();) {
    folders_.push_back({name});
  }
  for (std::string_view name; !(name = header.ReadString()).empty();) {
    files_.push_back({name, header.ReadUleb()});
    header.ReadUleb();  // Its time.
    header.ReadUleb();  // Its size.
  }
}

std::vector<LineTable::File> LineTable::ReadEntryList(
    ByteReader& header) const {
  struct Field {
    uint64_t content;
    uint64_t form;
  };
  std::vector<Field> fields(header.Read<uint8_t>());
  for (Field& field : fields) field = {header.ReadUleb(), header.ReadUleb()};
  const uint64_t count = header.ReadUleb();
  if (count > header.rest().size()) header.SetFailed();

  std::vector<File> entries;
  while (entries.size() < count && header.ok()) {
    File& entry = entries.emplace_back();
    for (const Field& field : fields) {
      if (field.form == DW_FORM_string || field.form == DW_FORM_strp ||
          field.form == DW_FORM_line_strp) {
        const std::string_view name = ReadName(header, field.form);
        if (field.content == DW_LNCT_path) entry.name = name;
      } else {
        const uint64_t number = ReadNumberOrSkip(header, field.form);
        if (field.content == DW_LNCT_directory_index) entry.folder = number;
      }
    }
  }
  return entries;
}

std::string_view LineTable::ReadName(ByteReader& header, uint64_t form) const {
  if (form == DW_FORM_string) return header.ReadString();
  ByteReader strings(
      dwarf_.Section(form == DW_FORM_strp ? ".debug_str" : ".debug_line_str"),
      header.ReadWord(offset_size_));
  const std::string_view name = strings.ReadString();
  if (!strings.ok()) header.SetFailed();
  return name;
}

std::string_view LineTable::Path(uint64_t file) {
  if (file >= files_.size()) return {};
  File& entry = files_[file];
  if (entry.path.empty() && !entry.name.empty()) {
    const bool has_folder = entry.folder > 0 && entry.folder < folders_.size();
    entry.path = WithoutControls(JoinPath(
        JoinPath(build_folder_, has_folder ? folders_[entry.folder].name : "."),
        entry.name));
    if (entry.path.starts_with("./") && build_folder_.empty()) {
      entry.path.erase(0, 2);
    }
  }
  return entry.path;
}

const LineTable::Row* LineTable::Find(uint64_t address) {
  if (!unread_program_.empty()) RunProgram();
  const std::optional<uint64_t> index = sequence_at_.Find(address);
  if (!index) return nullptr;
  const Sequence& sequence = sequences_[*index];
  return LastRowUpTo(address, &rows_[sequence.first_row],
                     sequence.end_row - sequence.first_row);
}

void LineTable::RunProgram() {
  ByteReader program(std::exchange(unread_program_, {}));
  std::vector<AddressRange> ranges;
  Row row;
  bool is_sequence_open = false;
  while (!program.empty()) {
    const auto opcode = program.Read<uint8_t>();
    if (opcode >= opcode_base_) {
      const unsigned step = opcode - opcode_base_;
      row.address += step / line_range_ * instruction_size_;
      row.line += line_base_ + step % line_range_;
    } else if (opcode == 0) {
      ByteReader operands(program.Take(program.ReadUleb()));
      const auto extended = operands.Read<uint8_t>();
      if (extended == DW_LNE_set_address) {
        row.address = operands.ReadWord(operands.rest().size());
      } else if (extended == DW_LNE_end_sequence) {
        if (is_sequence_open) EndSequence(row.address, ranges);
        is_sequence_open = false;
        row = {};
      }
      continue;
    } else if (!RunStandardOpcode(opcode, program, row)) {
      continue;
    }
    // Of several rows for one address, the last describes the instruction.
    if (is_sequence_open && rows_.back().address == row.address) {
      rows_.back() = row;
    } else {
      rows_.push_back(row);
    }
    is_sequence_open = true;
  }
  if (!program.ok() || is_sequence_open) NoteDamage();
  rows_.shrink_to_fit();
  sequence_at_ = RangeMap(std::move(ranges));
}

bool LineTable::RunStandardOpcode(uint8_t opcode, ByteReader& program,
                                  Row& row) const {
  switch (opcode) {
    case DW_LNS_copy:
      return true;
    case DW_LNS_advance_pc:
      row.address += program.ReadUleb() * instruction_size_;
      break;
    case DW_LNS_advance_line:
      row.line += static_cast<uint32_t>(program.ReadSleb());
      break;
    case DW_LNS_set_file:
      row.file = program.ReadUleb();
      break;
    case DW_LNS_const_add_pc:
      row.address += (255 - opcode_base_) / line_range_ * instruction_size_;
      break;
    case DW_LNS_fixed_advance_pc:
      row.address += program.Read<uint16_t>();
      break;
    default:
      for (uint8_t left = operand_counts_[opcode - 1]; left > 0; --left) {
        program.ReadUleb();
      }
  }
  return false;
}

void LineTable::EndSequence(uint64_t end, std::vector<AddressRange>& ranges) {
  const size_t first_row = sequences_.empty() ? 0 : sequences_.back().end_row;
  const uint64_t start = rows_[first_row].address;
  if (!dwarf_.file().IsCode(start)) {
    rows_.resize(first_row);
    return;
  }
  ranges.push_back({start, end, sequences_.size()});
  sequences_.push_back({first_row, rows_.size()});
}

}  // namespace tickwell
