// Lua 5.4's private structures on 64-bit systems, as far as they are read here.
// Lua installs no header for them. interpreter.cc checks them against the Lua
// that is running before anything relies on them.

#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/lua/memory.h"

namespace tickwell::lua {

enum class Tag : uint8_t {
  kLightCFunction = 0x16,
  kShortString = 0x44,
  kTable = 0x45,
  kLuaClosure = 0x46,
  kThread = 0x48,
  kCClosure = 0x66,
};

struct Value {
  Address pointer;
  Tag tag;
};

struct State {
  static constexpr uint8_t kType = 8;
  // Points into the native stack while the state runs a protected call.
  static constexpr size_t kErrorJumpOffset = 88;
  static constexpr size_t kBaseCallOffset = 96;

  Address next_object;
  uint8_t type;
  uint8_t marks;
  uint8_t status;  // Zero unless it has yielded or failed.
  Address top;
  Address globals;
  Address call;
};

struct Call {
  static constexpr uint16_t kIsC = 1 << 1;
  // Its function runs in a native call of the interpreter of its own.
  static constexpr uint16_t kIsFresh = 1 << 2;

  Address function;  // A Value on the state's stack.
  Address top;
  Address previous;  // Null in the state's base call, which runs nothing.
  Address next;
  Address saved_pc;
  uint8_t unread[22];
  uint16_t flags;
};
static_assert(sizeof(Call) == 64);

struct Closure {
  static constexpr size_t kUpvaluesOffset = 32;

  Address next_object;
  uint8_t type;
  uint8_t marks;
  uint8_t upvalue_count;
  Address gray;
  Address target;  // A Prototype, or a C function.
};

struct Upvalue {
  static constexpr size_t kValuePointerOffset = 16;
};

struct Prototype {
  static constexpr uint8_t kType = 10;

  Address next_object;
  uint8_t type;
  uint8_t marks;
  uint8_t parameter_count;
  uint8_t unread[5];
  uint32_t upvalue_count;
  uint32_t constant_count;
  uint32_t code_count;
  uint32_t line_delta_count;
  uint32_t child_count;
  uint32_t local_count;
  uint32_t line_anchor_count;
  uint32_t first_line;  // Zero for a main chunk.
  uint32_t last_line;
  Address constants;
  Address code;
  Address children;
  Address upvalues;
  Address line_deltas;
  Address line_anchors;
  Address locals;
  Address source;

  // Whether `pc`, which points after the running instruction, is in this code.
  bool Holds(Address pc) const {
    return pc % 4 == 0 && pc - code <= size_t{4} * code_count;
  }
};
static_assert(sizeof(Prototype) == 120);

struct LineAnchor {
  int32_t pc;
  int32_t line;
};

struct LocalVariable {
  Address name;
  uint32_t start_pc;
  uint32_t end_pc;
};

struct UpvalueDescription {
  Address name;
  uint8_t unread[8];
};

// Its text follows.
struct String {
  static constexpr uint8_t kShortType = 0x04;
  static constexpr uint8_t kLongType = 0x14;

  Address next_object;
  uint8_t type;
  uint8_t marks;
  uint8_t extra;
  uint8_t short_length;
  uint32_t hash;
  size_t long_length;

  bool IsValid() const { return type == kShortType || type == kLongType; }
  size_t length() const {
    return type == kShortType ? short_length : long_length;
  }
};

struct Table {
  static constexpr uint8_t kType = 5;

  Address next_object;
  uint8_t type;
  uint8_t marks;
  uint8_t flags;
  uint8_t log2_node_count;
  Address array;
  Address nodes;
};

struct TableNode {
  Address value;
  Tag value_tag;
  Tag key_tag;
  Address key;
};

struct Globals {
  static constexpr size_t kMainStateOffset = 264;
  static constexpr uint8_t kPropagating = 0;
  static constexpr uint8_t kAtomic = 2;
  static constexpr uint8_t kSweeping = 3;
  static constexpr uint8_t kGenerational = 1;
  static constexpr uint8_t kStoppedForClosing = 4;

  Address allocator;
  uint8_t unread_1[16];
  int64_t debt;
  uint8_t unread_2[32];
  Value registry;
  uint8_t unread_3[21];
  uint8_t collector_phase;
  uint8_t collector_kind;
  uint8_t is_in_collector_step;
  uint8_t unread_4[2];
  uint8_t collector_stops;
  uint8_t unread_5[13];
  Address sweep_position;

  // Lua has no flag for this. The last case is the sweep of a major
  // generational collection, which leaves no other trace.
  bool IsCollecting() const {
    return is_in_collector_step != 0 || collector_phase == kAtomic ||
           (collector_kind == kGenerational &&
            collector_phase != kPropagating) ||
           (collector_phase == kSweeping && sweep_position == 0 && debt > 0);
  }
};
static_assert(sizeof(Globals) == 128);

}  // namespace tickwell::lua
