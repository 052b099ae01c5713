#include <algorithm>
#include <string_view>
#include <vector>

#include "runtime/luajit/names.h"

namespace tickwell::luajit {
namespace {

constexpr size_t kMaxConstantsSearched = 20'000;

// Reads a function's list of local variables. Each is a name, or one byte for a
// loop's hidden variable, then two LEB128 numbers for where it is live.
class LocalNames {
 public:
  LocalNames(Address address, const Prototype& prototype)
      : bytes_(lua::CopyArray<char>(
            prototype.local_names,
            address + prototype.total_bytes - prototype.local_names)) {}

  std::string At(uint32_t slot, uint32_t instruction) const {
    constexpr char kLastHidden = 6;
    std::string_view rest(bytes_.data(), bytes_.size());
    for (uint32_t start = 0; !rest.empty() && rest[0] != 0;) {
      const bool is_hidden = rest[0] > 0 && rest[0] <= kLastHidden;
      const std::string_view name =
          rest.substr(0, is_hidden ? 0 : rest.find('\0'));
      rest.remove_prefix(std::min(name.size() + 1, rest.size()));
      start += TakeNumber(rest);
      const uint32_t end = start + TakeNumber(rest);
      if (start > instruction) break;
      if (instruction < end && slot-- == 0) return std::string(name);
    }
    return {};
  }

 private:
  static uint32_t TakeNumber(std::string_view& bytes) {
    uint32_t number = 0;
    for (int shift = 0; !bytes.empty() && shift < 32; shift += 7) {
      const auto byte = static_cast<uint8_t>(bytes[0]);
      bytes.remove_prefix(1);
      number |= (byte & 0x7fU) << shift;
      if (byte < 0x80) break;
    }
    return number;
  }

  std::vector<char> bytes_;
};

// In the order in which instructions number them.
std::vector<Address> ObjectConstants(const Prototype& prototype) {
  const size_t count = prototype.object_constant_count;
  std::vector<Address> constants = lua::CopyArray<Address>(
      prototype.constants - count * sizeof(Address), count);
  std::ranges::reverse(constants);
  return constants;
}

std::string NameOfChild(const Dialect& dialect, Address address,
                        const Prototype& parent,
                        const std::vector<Address>& constants, uint32_t child) {
  const auto code = lua::CopyArray<Instruction>(address + sizeof(Prototype),
                                                parent.instruction_count);
  const auto made = std::ranges::find_if(code, [&](Instruction at) {
    return at.opcode == dialect.new_function && at.d() == child;
  });
  if (code.end() - made < 2) return {};
  const Instruction next = made[1];
  const uint32_t next_index = made + 1 - code.begin();
  const auto text = [&constants](uint32_t index) {
    return index < constants.size() ? TextOfString(constants[index]) : "";
  };
  const LocalNames locals(address, parent);
  if (std::string name = locals.At(made->a, next_index); !name.empty()) {
    return name;
  }
  if (next.a != made->a) return {};
  if (next.opcode == dialect.set_global) return text(next.d());
  if (next.opcode != dialect.set_field) return {};
  const std::string table = locals.At(next.b, next_index);
  return (table.empty() ? "" : table + ".") + text(next.c);
}

}  // namespace

std::string TextOfString(Address address, size_t max_bytes) {
  String string;
  if (!lua::Memory().ReadObject(address, string) || string.length > max_bytes) {
    return {};
  }
  const auto text =
      lua::CopyArray<char>(address + sizeof(String), string.length);
  return {text.begin(), text.end()};
}

std::string NameFromParent(const Memory& memory, Address prototype,
                           std::span<const Address> relatives) {
  Prototype wanted;
  if (!memory.ReadObject(prototype, wanted)) return {};
  std::vector<Address> pending(relatives.begin(), relatives.end());
  for (size_t searched = 0;
       !pending.empty() && searched < kMaxConstantsSearched; ++searched) {
    const Address address = pending.back();
    pending.pop_back();
    Prototype outer;
    if (!memory.ReadObject(address, outer) ||
        wanted.first_line - outer.first_line > outer.line_count) {
      continue;
    }
    const std::vector<Address> constants = ObjectConstants(outer);
    const auto child = std::ranges::find(constants, prototype);
    if (child != constants.end()) {
      return NameOfChild(memory.dialect(), address, outer, constants,
                         child - constants.begin());
    }
    if (pending.size() < kMaxConstantsSearched) {
      pending.insert(pending.end(), constants.begin(), constants.end());
    }
  }
  return {};
}

}  // namespace tickwell::luajit
