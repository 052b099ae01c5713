// The records of .eh_frame, and the sorted index in .eh_frame_hdr.

#pragma once

#include <cstdint>
#include <optional>

#include "profiler/base/signal_safe.h"
#include "profiler/unwind/byte_cursor.h"

namespace tickwell::unwind {

// One function's description, with what it inherits from its CIE.
struct Fde {
  AddressRange code;
  AddressRange common_instructions;
  AddressRange instructions;
  uint32_t code_alignment = 0;
  int32_t data_alignment = 0;
  uint8_t return_register = 0;
  uint8_t pointer_encoding = 0;
  bool is_signal_frame = false;
};

// A CIE or FDE without its length. Empty for the terminator.
SIGNAL_SAFE std::optional<AddressRange> RecordBody(const ByteSource& source,
                                                   uintptr_t record);

// Fails for a CIE too.
SIGNAL_SAFE std::optional<Fde> ParseFde(const ByteSource& source,
                                        uintptr_t record);

class FdeIndex {
 public:
  // Empty if `header` is zero or has no table.
  SIGNAL_SAFE FdeIndex(const ByteSource& source, uintptr_t header);

  // False once a read has failed, which makes the answers void.
  bool ok() const { return ok_; }
  uint32_t size() const { return size_; }
  // The last FDE that starts at or before `address`, or else the first.
  SIGNAL_SAFE uint32_t PositionOf(uintptr_t address);
  SIGNAL_SAFE std::optional<Fde> At(uint32_t position);
  SIGNAL_SAFE std::optional<Fde> Find(uintptr_t address);

 private:
  SIGNAL_SAFE uintptr_t Cell(uint32_t position, int column);

  const ByteSource& source_;
  uintptr_t header_;
  uintptr_t table_ = 0;
  uint32_t size_ = 0;
  bool ok_ = true;
};

}  // namespace tickwell::unwind
