// ByteReader steps through untrusted little-endian bytes. A read past the end
// gives 0 or nothing, consumes the rest, and makes ok() false from then on.

#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace tickwell {

class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes, uint64_t offset = 0)
      : rest_(bytes) {
    Take(offset);
  }

  bool ok() const { return ok_; }
  bool empty() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  void SetFailed() {
    ok_ = false;
    rest_.remove_prefix(rest_.size());
  }

  std::string_view Take(uint64_t size) {
    if (size > rest_.size()) {
      SetFailed();
      return {};
    }
    const std::string_view taken(rest_.data(), size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <typename Plain>
  Plain Read() {
    Plain value = {};
    const std::string_view bytes = Take(sizeof value);
    if (!bytes.empty()) std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }

  // `size` is 4 or 8, as that of an address or of an offset in DWARF.
  uint64_t ReadWord(size_t size) {
    if (size != 4 && size != 8) SetFailed();
    return size == 4 ? Read<uint32_t>() : Read<uint64_t>();
  }

  uint64_t ReadUleb() { return ReadLeb(false); }
  int64_t ReadSleb() { return static_cast<int64_t>(ReadLeb(true)); }

  // Also consumes the NUL that ends it.
  std::string_view ReadString() {
    const std::string_view text = Take(rest_.find('\0'));
    Take(1);
    return text;
  }

  // Takes a DWARF table that starts with its length, whose form also tells the
  // size of the offsets within.
  ByteReader TakeDwarfTable(size_t* offset_size) {
    uint64_t length = Read<uint32_t>();
    *offset_size = length == UINT32_MAX ? 8 : 4;
    if (*offset_size == 8) length = Read<uint64_t>();
    return ByteReader(Take(length));
  }

 private:
  uint64_t ReadLeb(bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = Read<uint8_t>();
      value |= uint64_t{byte & 0x7fu} << shift;
      if ((byte & 0x80) != 0) continue;
      const bool is_negative = is_signed && (byte & 0x40) != 0 && shift < 57;
      return is_negative ? value | ~uint64_t{0} << (shift + 7) : value;
    }
    SetFailed();
    return 0;
  }

  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace tickwell
