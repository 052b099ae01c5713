// LuaJIT 2.1's private structures on x86-64 with 64-bit references (GC64), as
// far as they are read here. LuaJIT installs no header for them. build.cc
// checks them against the LuaJIT that is running.

#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/lua/memory.h"

namespace tickwell::luajit {

using lua::Address;
using lua::Range;

inline constexpr size_t kSlotBytes = 8;

// A stack slot or table field: a number, or a tag above a 47-bit pointer.
struct Value {
  uint64_t bits = 0;

  // Zero unless it refers to an object of that type.
  template <typename T>
  Address As() const {
    constexpr int kPointerBits = 47;
    return ~bits >> kPointerBits == T::kType
               ? bits & ((uint64_t{1} << kPointerBits) - 1)
               : 0;
  }
};

// Its text follows.
struct String {
  static constexpr uint8_t kType = 4;

  Address next_object;
  uint8_t marks;
  uint8_t type;
  uint32_t serial;
  uint32_t hash;
  uint32_t length;
};
static_assert(sizeof(String) == 24);

// The main thread, or a coroutine. A call's slots start at its base. The two
// below them hold its function and its link to the caller.
struct State {
  static constexpr uint8_t kType = 6;

  Address next_object;
  uint8_t marks;
  uint8_t type;
  Address globals;
  Address gray;
  Address base;  // Stale while bytecode or a trace is running.
  Address top;
  Address stack_limit;
  Address stack;
  Address unread[2];
  Address flagged_entry;
  uint32_t slot_count;

  // Its innermost EntryFrame.
  Address entry() const { return flagged_entry & ~Address{3}; }
  Range slots() const { return {stack, stack + kSlotBytes * slot_count}; }
};
static_assert(offsetof(State, flagged_entry) == 80);

// The native frame that the interpreter makes each time that C code enters it.
// The stack pointer points at it while bytecode runs.
struct EntryFrame {
  static constexpr size_t kAlignment = 16;

  uint64_t scratch;
  int32_t result_count;  // Negative if it guards C code, and runs no function.
  int32_t error_handler;
  Address state;
  Address saved_pc;
  Address flagged_previous;

  // The same state's next outer one, or 0.
  Address previous() const { return flagged_previous & ~Address{3}; }
};

// The return address in the caller's bytecode, or else a distance to the
// caller's base, in bytes, above a kind.
struct Link {
  uint64_t bits = 0;

  bool is_return_address() const { return bits % 4 == 0; }
  bool is_from_c() const { return bits % 4 == 1; }
  // For a metamethod. The continuation and the return address lie below.
  bool is_continuation() const { return bits % 8 == 2; }
  // To the same call's first base, below its variable arguments.
  bool is_vararg() const { return bits % 8 == 3; }
  uint64_t distance() const { return bits & ~uint64_t{7}; }
};
inline constexpr uint64_t kFfiCallbackContinuation = 1;

struct Instruction {
  uint8_t opcode;
  uint8_t a;
  uint8_t c;
  uint8_t b;

  uint32_t d() const { return b << 8 | c; }
  // Of a call: how far the callee's base is above the caller's.
  size_t frame_bytes() const { return kSlotBytes * (a + 2); }
};

// Its instructions follow.
struct Prototype {
  static constexpr uint8_t kType = 7;
  // The first line of a library function that is written in Lua.
  static constexpr uint32_t kBuiltinLine = UINT32_MAX;

  Address next_object;
  uint8_t marks;
  uint8_t type;
  uint32_t instruction_count;
  Address unread_1[2];
  Address constants;  // Pointers to objects lie below this, first one highest.
  Address upvalues;
  uint32_t object_constant_count;
  uint32_t number_constant_count;
  uint32_t total_bytes;
  Address source;
  uint32_t first_line;  // Zero for a main chunk, and in stripped bytecode.
  uint32_t line_count;
  Address lines;  // Null in stripped bytecode.
  Address upvalue_names;
  Address local_names;
};
static_assert(sizeof(Prototype) == 104);

struct Function {
  static constexpr uint8_t kType = 8;
  static constexpr uint8_t kLua = 0;
  static constexpr uint8_t kC = 1;

  Address next_object;
  uint8_t marks;
  uint8_t type;
  uint8_t kind;  // Above kC, the number of a built-in.
  Address unread[2];
  Address code;  // A C function's address follows.
};
static_assert(sizeof(Function) == 40);

struct Trace {
  static constexpr uint8_t kType = 9;

  Address next_object;
  uint8_t marks;
  uint8_t type;
  uint16_t snapshot_count;
  Address unread_1[2];
  Address operations;  // 8 bytes each. A constant's value follows it.
  Address unread_2;
  Address snapshots;
  Address snapshot_slots;
  uint32_t unread_3[5];
  uint32_t code_bytes;
  Address code;

  Range machine_code() const { return {code, code + code_bytes}; }
};
static_assert(offsetof(Trace, code) == 88);

// How to rebuild the interpreter's stack if a trace is left at some point.
struct Snapshot {
  // An index in Trace::snapshot_slots. After the last slot comes a 64-bit word:
  // the next instruction's address, above a byte with the top call's base.
  uint32_t first_slot;
  uint16_t operation;
  uint16_t code_offset;
  uint8_t unread_1[2];
  uint8_t slot_count;
  uint8_t unread_2;
};
static_assert(sizeof(Snapshot) == 12);

struct SnapshotSlot {
  uint16_t operation;
  uint8_t flags;
  uint8_t index;  // From the function of the trace's lowest call.

  bool is_constant() const { return operation < 0x8000; }
};

struct Table {
  static constexpr uint8_t kType = 11;

  Address next_object;
  uint8_t marks;
  uint8_t type;
  Address unread[3];
  Address nodes;
  uint32_t array_size;
  uint32_t last_node;
};

struct TableNode {
  Value value;
  Value key;
  Address next;
};

// What differs between builds; see dialect.h.
struct Dialect {
  // Offsets from what State::globals points to, where the Allocator is.
  uint32_t activity;
  uint32_t running;
  uint32_t traces;
  uint32_t main_state() const { return activity + 8; }
  uint32_t registry() const { return activity + 88; }

  // Opcodes. Every function starts with a header, and has no other.
  uint8_t first_header;
  uint8_t new_function;
  uint8_t set_global;
  uint8_t set_field;
};

// Zero and above are the numbers of running traces; those not named here are
// phases of the compiler.
enum class Activity : int32_t { kInterpreter = -1, kC = -2, kCollector = -3 };

struct Allocator {
  Address function;
  Address heap;
};

// A mapping that LuaJIT's own allocator carves small objects from.
struct Segment {
  static constexpr size_t kFirstOffset = 840;  // In the heap.

  Address start;
  size_t bytes;
  Address next;
};

struct Running {
  Address state;
  Address trace_base;  // Of the lowest call of the running trace, or 0.
};

}  // namespace tickwell::luajit
