// Reads DWARF's numbers from memory that may be damaged or gone. A failure
// sticks and makes every later read zero, so callers check once, at the end.

#pragma once

#include <cstdint>

#include "profiler/base/signal_safe.h"
#include "profiler/unwind/safe_reader.h"

namespace tickwell::unwind {

struct ByteSource {
  AddressRange direct;  // Cannot be unmapped.
  SafeReader* reader =
      nullptr;          // For the rest; null if the rest is off limits.
  uintptr_t shift = 0;  // From an address in `direct` to where its byte is.

  template <typename T>
  SIGNAL_SAFE bool Read(uintptr_t address, T* value) const {
    if (direct.Contains(address) && direct.end - address >= sizeof(T)) {
      LoadUnchecked(address + shift, value);
      return true;
    }
    return reader != nullptr && reader->Read(address, value);
  }
};

class ByteCursor {
 public:
  ByteCursor(const ByteSource& source, AddressRange range)
      : source_(&source), position_(range.start), end_(range.end) {}

  bool ok() const { return ok_; }
  bool done() const { return !ok_ || position_ >= end_; }
  uintptr_t position() const { return position_; }
  AddressRange rest() const { return {position_, end_}; }
  void Fail() { ok_ = false; }

  SIGNAL_SAFE void Skip(uint64_t bytes) {
    if (done() ? bytes != 0 : bytes > end_ - position_) {
      Fail();
    } else {
      position_ += bytes;
    }
  }

  template <typename T>
  SIGNAL_SAFE T Fixed() {
    const uintptr_t address = position_;
    Skip(sizeof(T));
    T value;
    if (ok_ && source_->Read(address, &value)) return value;
    Fail();
    return 0;
  }
  SIGNAL_SAFE uint8_t Byte() { return Fixed<uint8_t>(); }
  SIGNAL_SAFE uint64_t Unsigned() { return Leb128(false); }
  SIGNAL_SAFE int64_t Signed() { return static_cast<int64_t>(Leb128(true)); }
  // `encoding` is a DW_EH_PE value. An indirect pointer is not followed.
  SIGNAL_SAFE uintptr_t Pointer(uint8_t encoding);

 private:
  SIGNAL_SAFE uint64_t Leb128(bool is_signed);

  const ByteSource* source_;
  uintptr_t position_;
  uintptr_t end_;
  bool ok_ = true;
};

}  // namespace tickwell::unwind
