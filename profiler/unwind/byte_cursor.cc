#include "profiler/unwind/byte_cursor.h"

#include <dwarf.h>

namespace tickwell::unwind {

uint64_t ByteCursor::Leb128(bool is_signed) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const uint64_t byte = Byte();
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) {
      if (is_signed && byte >= 0x40) value |= ~uint64_t{0x7f} << shift;
      return value;
    }
  }
  Fail();
  return 0;
}

uintptr_t ByteCursor::Pointer(uint8_t encoding) {
  const int relative_to = encoding & 0x70;
  if (relative_to > DW_EH_PE_pcrel) Fail();
  const uintptr_t base = relative_to == DW_EH_PE_pcrel ? position_ : 0;
  switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
      return base + Fixed<uint64_t>();
    case DW_EH_PE_udata4:
      return base + Fixed<uint32_t>();
    case DW_EH_PE_sdata4:
      return base + Fixed<int32_t>();
    case DW_EH_PE_udata2:
      return base + Fixed<uint16_t>();
    case DW_EH_PE_sdata2:
      return base + Fixed<int16_t>();
    case DW_EH_PE_uleb128:
      return base + Unsigned();
    case DW_EH_PE_sleb128:
      return base + Signed();
    default:
      Fail();
      return 0;
  }
}

}  // namespace tickwell::unwind
