#include "profiler/unwind/eh_frame.h"

#include <dwarf.h>

namespace tickwell::unwind {
namespace {

// Bounds the time that a damaged length can cost a handler.
constexpr uint32_t kMaxRecordBytes = 1 << 20;

// `letters` follow the 'z' of the augmentation string.
SIGNAL_SAFE bool ParseAugmentation(ByteCursor letters, ByteCursor data,
                                   Fde& fde) {
  while (const uint8_t letter = letters.Byte()) {
    if (letter == 'R') {
      fde.pointer_encoding = data.Byte();
    } else if (letter == 'P') {
      data.Pointer(data.Byte() & 0x0f);
    } else if (letter == 'L') {
      data.Byte();
    } else if (letter == 'S') {
      fde.is_signal_frame = true;
    } else if (letter != 'B' && letter != 'G') {
      return false;
    }
  }
  return data.ok();
}

SIGNAL_SAFE bool ParseCie(const ByteSource& source, uintptr_t record, Fde& fde,
                          bool& has_augmentation) {
  const auto body = RecordBody(source, record);
  if (!body) return false;
  ByteCursor in(source, *body);
  if (in.Fixed<uint32_t>() != 0) return false;
  const uint8_t version = in.Byte();
  if (version != 1 && version != 3) return false;

  ByteCursor letters = in;
  while (in.Byte() != 0) {
  }
  fde.code_alignment = in.Unsigned();
  fde.data_alignment = static_cast<int32_t>(in.Signed());
  fde.return_register = version == 1 ? in.Byte() : in.Unsigned();

  const uint8_t first_letter = letters.Byte();
  has_augmentation = first_letter == 'z';
  if (has_augmentation) {
    const uint64_t size = in.Unsigned();
    if (!ParseAugmentation(letters, in, fde)) return false;
    in.Skip(size);
  }
  fde.common_instructions = in.rest();
  return in.ok() && (has_augmentation || first_letter == 0);
}

}  // namespace

std::optional<AddressRange> RecordBody(const ByteSource& source,
                                       uintptr_t record) {
  uint32_t length = 0;
  if (!source.Read(record, &length) || length > kMaxRecordBytes) return {};
  return AddressRange{record + 4, record + 4 + length};
}

std::optional<Fde> ParseFde(const ByteSource& source, uintptr_t record) {
  const auto body = RecordBody(source, record);
  if (!body) return {};
  ByteCursor in(source, *body);
  const auto cie_distance = in.Fixed<uint32_t>();
  Fde fde;
  bool has_augmentation = false;
  if (cie_distance == 0 ||
      !ParseCie(source, body->start - cie_distance, fde, has_augmentation)) {
    return {};
  }
  fde.code.start = in.Pointer(fde.pointer_encoding);
  fde.code.end = fde.code.start + in.Pointer(fde.pointer_encoding & 0x0f);
  if (has_augmentation) in.Skip(in.Unsigned());
  fde.instructions = in.rest();
  if (!in.ok() || fde.code.end < fde.code.start) return {};
  return fde;
}

FdeIndex::FdeIndex(const ByteSource& source, uintptr_t header)
    : source_(source), header_(header) {
  if (header == 0) return;
  constexpr uintptr_t kMaxHeaderBytes = 24;
  ByteCursor in(source, {header, header + kMaxHeaderBytes});
  const uint8_t version = in.Byte();
  const uint8_t section_encoding = in.Byte();
  const uint8_t size_encoding = in.Byte();
  const uint8_t table_encoding = in.Byte();
  // Every linker writes this form, if it writes a table.
  if (version == 1 && table_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4)) {
    in.Pointer(section_encoding & 0x0f);
    size_ = in.Pointer(size_encoding);
    table_ = in.position();
  }
  ok_ = in.ok();
}

uintptr_t FdeIndex::Cell(uint32_t position, int column) {
  int32_t offset = 0;
  ok_ &= source_.Read(table_ + uintptr_t{position} * 8 + column * 4, &offset);
  return header_ + offset;
}

uint32_t FdeIndex::PositionOf(uintptr_t address) {
  uint32_t first = 0;
  for (uint32_t count = size_; count > 1 && ok_; count -= count / 2) {
    if (Cell(first + count / 2, 0) <= address) first += count / 2;
  }
  return first;
}

std::optional<Fde> FdeIndex::At(uint32_t position) {
  if (position >= size_) return {};
  const uintptr_t record = Cell(position, 1);
  return ok_ ? ParseFde(source_, record) : std::nullopt;
}

std::optional<Fde> FdeIndex::Find(uintptr_t address) {
  auto fde = At(PositionOf(address));
  if (fde && !fde->code.Contains(address)) fde.reset();
  return fde;
}

}  // namespace tickwell::unwind
