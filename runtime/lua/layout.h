// The forms in which Lua's private structures are read. Lua installs no header
// for them. Those with a `type` are laid out as in 5.4, on 64-bit systems; Heap
// translates the other versions'.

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
  bool has_calls() const { return status == 0 && call != base_call; }

  uint8_t status;  // Zero unless it has yielded or failed.
  Address globals;
  Address call;
  Address base_call;  // It runs nothing.
  Address saved_pc;   // Only 5.1 keeps its newest call's here.
};

struct Call {
  Address function;  // A Value on the state's stack.
  Address previous;  // Null in the state's base call.
  Address saved_pc;
  bool is_c;
  // Its function runs in a native call of the interpreter of its own.
  bool is_fresh;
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
  Address line_deltas;  // Up to 5.3, whole lines of four bytes.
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
};

struct Text {
  Address start;
  size_t length;
  uint32_t hash;  // Of a long one, it may not have been computed.
};

struct Field {
  Address key;  // A String.
  Value value;
};

// Only 5.4's.
struct Globals {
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
