#include "runtime/lua/heap.h"

namespace tickwell::lua {
namespace {

constexpr size_t kTypeOffset = 8;

template <typename T>
T FieldAt(const unsigned char* bytes, size_t offset) {
  T value;
  std::memcpy(&value, bytes + offset, sizeof(value));
  return value;
}

struct Prototype51 {
  static constexpr uint8_t kType = 9;

  Address next_object;
  uint8_t type;
  Address constants, code, children, lines, locals, upvalues, source;
  uint32_t upvalue_count, constant_count, code_count, line_count, child_count,
      local_count, first_line, last_line;
  Address gray;
  uint8_t captured_count, parameter_count;
};

struct Prototype53 {
  static constexpr uint8_t kType = 9;

  Address next_object;
  uint8_t type, marks, parameter_count;
  alignas(8) uint32_t upvalue_count;
  uint32_t constant_count, code_count, line_count, child_count, local_count,
      first_line, last_line;
  Address constants, code, children, lines, locals, upvalues, cache, source;
};

template <typename Old>
bool ReadOldPrototype(const Memory& memory, Address address, Prototype& out) {
  Old old;
  if (!memory.ReadObject(address, old)) return false;
  out = {.parameter_count = old.parameter_count,
         .upvalue_count = old.upvalue_count,
         .constant_count = old.constant_count,
         .code_count = old.code_count,
         .line_delta_count = old.line_count,
         .child_count = old.child_count,
         .local_count = old.local_count,
         .first_line = old.first_line,
         .last_line = old.last_line,
         .constants = old.constants,
         .code = old.code,
         .children = old.children,
         .upvalues = old.upvalues,
         .line_deltas = old.lines,
         .locals = old.locals,
         .source = old.source};
  return true;
}

}  // namespace

bool Heap::ReadState(Address address, State& state) const {
  constexpr uint8_t kThreadType = 8;
  constexpr size_t kBaseCall = 96;
  constexpr size_t kAncientSavedPc = 48;
  constexpr size_t kAncientCalls = 80;
  unsigned char bytes[56];
  if (!Read(address, bytes) || bytes[kTypeOffset] != kThreadType) return false;
  const bool is_ancient = dialect_.is_ancient();
  state = {
      .status = bytes[dialect_.state_status],
      .globals = FieldAt<Address>(bytes, dialect_.state_globals),
      .call = FieldAt<Address>(bytes, dialect_.state_call),
      .base_call =
          is_ancient ? Get(address + kAncientCalls) : address + kBaseCall,
      .saved_pc = is_ancient ? FieldAt<Address>(bytes, kAncientSavedPc) : 0};
  return true;
}

bool Heap::ReadCall(Address address, const State& state, Call& call) const {
  constexpr size_t kAncientCallBytes = 40;
  constexpr size_t kPrevious = 16;
  unsigned char bytes[72] = {};
  const bool is_ancient = dialect_.is_ancient();
  if (!(is_ancient          ? Copy(address, bytes, kAncientCallBytes)
        : dialect_.is_old() ? Read(address, bytes)
                            : Copy(address, bytes, 64)))
    return false;
  const auto flags = FieldAt<uint32_t>(bytes, dialect_.call_flags);
  call = {.function = FieldAt<Address>(bytes, dialect_.call_function),
          .previous = FieldAt<Address>(bytes, kPrevious),
          .saved_pc = FieldAt<Address>(bytes, dialect_.call_saved_pc),
          .is_c = (flags & (dialect_.c_flag | dialect_.lua_flag)) ==
                  dialect_.c_flag,
          .is_fresh = (flags & dialect_.fresh_flag) != 0};
  if (!is_ancient) return true;
  call.previous = address > state.base_call ? address - kAncientCallBytes : 0;
  Value function;
  call.is_c =
      !ReadValue(call.function, function) || function.tag != Tag::kLuaClosure;
  if (call.is_c || call.previous == 0) return true;
  // Only a call instruction stays in its caller's loop.
  constexpr uint32_t kCall = 28;
  Value caller;
  call.is_fresh =
      !ReadValue(Get(call.previous + dialect_.call_function), caller) ||
      caller.tag != Tag::kLuaClosure ||
      (Get<uint32_t>(Get(call.previous + dialect_.call_saved_pc) - 4) & 0x3f) !=
          kCall;
  return true;
}

Tag Heap::ModernTag(Value value) const {
  constexpr uint8_t kCollectable = 0x40;
  constexpr size_t kIsC = 10;
  if (!dialect_.is_ancient()) return value.tag;
  const auto tag =
      static_cast<Tag>(static_cast<uint8_t>(value.tag) | kCollectable);
  return tag == Tag::kLuaClosure && Get<uint8_t>(value.pointer + kIsC) != 0
             ? Tag::kCClosure
             : tag;
}

bool Heap::ReadValue(Address address, Value& value) const {
  if (!Read(address, value)) return false;
  value.tag = ModernTag(value);
  return true;
}

bool Heap::ReadPrototype(Address address, Prototype& prototype) const {
  if (!dialect_.is_old()) return ReadObject(address, prototype);
  return dialect_.is_ancient()
             ? ReadOldPrototype<Prototype51>(*this, address, prototype)
             : ReadOldPrototype<Prototype53>(*this, address, prototype);
}

bool Heap::ReadText(Address string, Text& text) const {
  String header;
  if (!Read(string, header) ||
      (header.type != String::kShortType && header.type != String::kLongType))
    return false;
  const bool is_short = header.type == String::kShortType;
  const bool is_elsewhere = !is_short && dialect_.minor_version >= 5;
  text = {.start = is_elsewhere ? Get(string + sizeof(String))
                                : string + sizeof(String),
          .length = is_short && !dialect_.is_ancient() ? header.short_length
                                                       : header.long_length,
          .hash = header.hash};
  return true;
}

Address Heap::TargetOf(const Value& value) const {
  if (value.tag == Tag::kLightCFunction) return value.pointer;
  return value.tag == Tag::kLuaClosure || value.tag == Tag::kCClosure
             ? Get(value.pointer + dialect_.closure_target)
             : 0;
}

uint8_t Heap::UpvalueCountOf(Address closure) const {
  return Get<uint8_t>(closure + (dialect_.is_ancient() ? 11 : 10));
}

Address Heap::MainStateOf(Address globals) const {
  const Address place = globals + dialect_.globals_main_state;
  return dialect_.holds_main_state ? place : Get(place);
}

std::string Heap::CopyString(Address address, size_t max_bytes) const {
  Text text;
  if (!ReadText(address, text) || text.length > max_bytes) return {};
  std::string copy(text.length, '\0');
  return Copy(text.start, copy.data(), copy.size()) ? copy : "";
}

std::string Heap::UpvalueName(const Prototype& prototype,
                              uint32_t index) const {
  if (index >= prototype.upvalue_count) return {};
  return CopyString(Get(prototype.upvalues +
                        size_t{index} * dialect_.upvalue_description_bytes));
}

std::vector<Field> Heap::NamedFields(Address table, bool has_redis_flag) const {
  // Larger tables hold data. Each value looked at costs a system call or two.
  constexpr int kLargestTableLog2 = 13;
  constexpr uint8_t kTableType = 5;
  constexpr size_t kValueTag = 8;
  constexpr size_t kKey = 16;
  unsigned char header[48];
  if (!Read(table, header) || header[kTypeOffset] != kTableType) return {};
  const uint8_t log2_count = header[has_redis_flag ? 16 : 11];
  if (log2_count > kLargestTableLog2) return {};
  const auto nodes = CopyArray<unsigned char>(
      FieldAt<Address>(header, has_redis_flag          ? 40
                               : dialect_.is_ancient() ? 32
                                                       : 24),
      size_t{dialect_.node_bytes} << log2_count);
  std::vector<Field> fields;
  for (size_t at = 0; at < nodes.size(); at += dialect_.node_bytes) {
    const unsigned char* node = &nodes[at];
    const Value key = {FieldAt<Address>(node, kKey),
                       FieldAt<Tag>(node, dialect_.node_key_tag)};
    const Value value = {FieldAt<Address>(node, 0),
                         FieldAt<Tag>(node, kValueTag)};
    if (ModernTag(key) == Tag::kShortString)
      fields.push_back({key.pointer, {value.pointer, ModernTag(value)}});
  }
  return fields;
}

}  // namespace tickwell::lua
