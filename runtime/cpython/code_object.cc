#include "runtime/cpython/code_object.h"

#include <algorithm>
#include <bit>
#include <span>

#include "tickwell/hashtable/hash.h"

namespace tickwell::cpython {
namespace {

// Follows a location table a byte at a time. An entry starts with the only kind
// of byte that has its top bit set: 1, four bits of form, and three that count
// its instructions.
class LineFinder {
 public:
  LineFinder(int32_t first_line, int64_t instruction)
      : line_(first_line), instructions_left_(instruction) {}

  // Returns false once the line is known.
  bool Take(uint8_t byte) {
    if ((byte & 0x80) != 0) {
      if (instructions_left_ < 0) return false;
      instructions_left_ -= (byte & 7) + 1;
      const int form = byte >> 3 & 15;
      if (form >= kOneLine && form < kNoColumns) line_ += form - kOneLine;
      is_in_delta_ = form == kNoColumns || form == kLong;
      delta_ = 0;
      delta_bits_ = 0;
    } else if (is_in_delta_ && delta_bits_ < 32) {
      delta_ |= int64_t{byte & 0x3f} << delta_bits_;
      delta_bits_ += 6;
      is_in_delta_ = (byte & 0x40) != 0;
      if (!is_in_delta_) line_ += delta_ % 2 != 0 ? -(delta_ / 2) : delta_ / 2;
    }
    return true;
  }

  // An instruction that has no line gets that of the one before it.
  uint32_t line() const { return std::clamp<int64_t>(line_, 1, INT32_MAX); }

 private:
  static constexpr int kOneLine = 10;
  static constexpr int kNoColumns = 13;
  static constexpr int kLong = 14;

  int64_t line_;
  int64_t instructions_left_;
  int64_t delta_ = 0;  // Its sign is its lowest bit.
  int delta_bits_ = 0;
  bool is_in_delta_ = false;
};

// The C library's converters are not signal-safe.
char* AppendUtf8(char* out, uint32_t character) {
  const bool is_surrogate = character >= 0xd800 && character < 0xe000;
  if (character == 0 || is_surrogate || character > 0x10ffff) {
    character = 0xfffd;
  }
  constexpr uint8_t kLeads[] = {0, 0xc0, 0xe0, 0xf0};
  int trailing =
      (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
  *out++ = kLeads[trailing] | character >> 6 * trailing;
  while (trailing-- > 0) *out++ = 0x80 | (character >> 6 * trailing & 0x3f);
  return out;
}

StringState StateOfString(const Memory& memory, Address string) {
  const Layout& layout = memory.layout();
  // Without a GIL, its first field has a whole byte.
  return std::bit_cast<StringState>(
      memory.Get<uint32_t>(string + layout.InObject(kStringState)) >>
      (layout.is_free_threaded() ? 6 : 0));
}

size_t LengthOf(const Memory& memory, Address object) {
  return memory.Get(object + memory.layout().InObject(kObjectSize));
}

// Writes as much of a str as fits, and a zero. Returns the end of that.
char* CopyString(const Memory& memory, Address string, std::span<char> room) {
  constexpr size_t kLongestCharacter = 4;
  const auto state = StateOfString(memory, string);
  // With a bound that the compiler sees, it adds no check that could abort.
  const size_t width =
      std::min<size_t>(state.character_bytes, sizeof(uint32_t));
  const size_t length =
      width == state.character_bytes ? LengthOf(memory, string) : 0;
  Address data = string + memory.layout().compact_string_bytes;
  if (!state.is_compact) {
    data = memory.Get(data);
  } else if (state.is_ascii) {
    data = string + memory.layout().ascii_string_bytes;
  }
  char* out = room.data();
  const char* const end = room.data() + room.size() - kLongestCharacter;
  for (size_t i = 0; i < length && out < end; ++i) {
    uint32_t character = 0;
    if (!memory.Copy(data + i * width, &character, width)) break;
    out = AppendUtf8(out, character);
  }
  *out++ = '\0';
  return out;
}

}  // namespace

std::optional<CodeObject> CodeObject::Read(const Memory& memory,
                                           Address address) {
  CodeObject code(memory, address);
  if (!code.header_.Read(memory, address, memory.layout().code_instructions)) {
    return std::nullopt;
  }
  // A freed object may keep its type, but has zero or a link for its count.
  // The top of that word has flags from 3.14, and without a GIL it is no count.
  const uint64_t references =
      memory.layout().is_free_threaded()
          ? 1
          : code.header_.At<uint64_t>(kObjectReferences) << 16 >> 16;
  if (code.Field(kObjectType) != memory.interpreter().code_type ||
      references == 0 || references >> 33 != 0) {
    return std::nullopt;
  }
  return code;
}

std::optional<uint32_t> CodeObject::LineAt(Address instruction) const {
  const Layout& layout = memory_.layout();
  const int64_t index =
      static_cast<int64_t>(instruction - address_ - layout.code_instructions) /
      kInstructionBytes;
  // Up to 3.12, a new frame points just before its first instruction.
  if (index < -1 || index >= Field<int64_t>(kObjectSize)) {
    return std::nullopt;
  }
  if (index < header_.At<int32_t>(layout.code_first_traceable)) {
    return kNotStarted;
  }
  LineFinder finder(header_.At<int32_t>(layout.code_first_line), index);
  const Address table = Field(kCodeLineTable);
  const size_t table_bytes = LengthOf(memory_, table);
  uint8_t part[256];
  for (size_t done = 0; done < table_bytes; done += sizeof(part)) {
    const size_t bytes = std::min(sizeof(part), table_bytes - done);
    if (!memory_.Copy(table + layout.InObject(kBytesData) + done, part,
                      bytes)) {
      return std::nullopt;
    }
    for (const uint8_t byte : std::span(part, bytes)) {
      if (!finder.Take(byte)) return finder.line();
    }
  }
  return finder.line();
}

uint64_t CodeObject::Fingerprint() const {
  // A function that is made in another's place may get all of its addresses.
  const Address name = Field(kCodeQualifiedName);
  const size_t length = LengthOf(memory_, name);
  char tail[32] = {};
  const size_t bytes = std::min(length, sizeof(tail));
  const auto state = StateOfString(memory_, name);
  const Layout& layout = memory_.layout();
  memory_.Copy(name +
                   (state.is_ascii ? layout.ascii_string_bytes
                                   : layout.compact_string_bytes) +
                   length - bytes,
               tail, bytes);
  return HashBytes({tail, sizeof(tail)},
                   HashValues(address_, length, Field(kCodeFileName),
                              Field(kCodeLineTable), Field(kObjectSize),
                              header_.At<uint32_t>(layout.code_first_line)));
}

void CodeObject::SendNote(tw_walk* walk, uint64_t id) const {
  Note note;
  note.first_line = header_.At<uint32_t>(memory_.layout().code_first_line);
  char* end = CopyString(memory_, Field(kCodeQualifiedName),
                         {note.texts, Note::kMaxNameBytes});
  end = CopyString(memory_, Field(kCodeFileName), {end, Note::kMaxPathBytes});
  tw_walk_note(walk, id, &note, end - reinterpret_cast<char*>(&note));
}

}  // namespace tickwell::cpython
