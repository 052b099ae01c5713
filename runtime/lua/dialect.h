// What differs between versions of Lua, on 64-bit systems. Numbers are offsets
// in bytes, unless they are named otherwise.

#pragma once

#include <cstdint>

namespace tickwell::lua {

struct Dialect {
  // Up to 5.1, calls lie in an array, and a function's kind is in its closure.
  constexpr bool is_ancient() const { return minor_version < 3; }
  // Up to 5.3, each instruction has a whole line number, and narrow opcodes.
  constexpr bool is_old() const { return minor_version < 4; }

  uint8_t minor_version;
  uint8_t first_patch, last_patch;
  uint8_t opcode_count;

  uint8_t state_status, state_globals, state_call, state_error_jump;
  uint8_t call_function, call_saved_pc, call_flags;
  uint32_t c_flag;      // Set in a call of a C function,
  uint32_t lua_flag;    // or else this, in one of a Lua function.
  uint32_t fresh_flag;  // It runs in a native call of the loop of its own.
  uint8_t closure_target, upvalue_pointer, upvalue_description_bytes;
  uint8_t node_bytes, node_key_tag;
  uint8_t globals_registry;
  // Of a pointer to the main state, or else of that state itself.
  uint16_t globals_main_state;
  bool holds_main_state = false;
};

inline constexpr Dialect kDialects[] = {{.minor_version = 1,
                                         .first_patch = 4,
                                         .last_patch = 5,
                                         .opcode_count = 38,
                                         .state_status = 10,
                                         .state_globals = 32,
                                         .state_call = 40,
                                         .state_error_jump = 168,
                                         .call_function = 8,
                                         .call_saved_pc = 24,
                                         .closure_target = 32,
                                         .upvalue_pointer = 16,
                                         .upvalue_description_bytes = 8,
                                         .node_bytes = 40,
                                         .node_key_tag = 24,
                                         .globals_registry = 160,
                                         .globals_main_state = 176},
                                        {.minor_version = 3,
                                         .first_patch = 3,
                                         .last_patch = 6,
                                         .opcode_count = 47,
                                         .state_status = 12,
                                         .state_globals = 24,
                                         .state_call = 32,
                                         .state_error_jump = 88,
                                         .call_saved_pc = 40,
                                         .call_flags = 66,
                                         .lua_flag = 1 << 1,
                                         .fresh_flag = 1 << 3,
                                         .closure_target = 24,
                                         .upvalue_pointer = 0,
                                         .upvalue_description_bytes = 16,
                                         .node_bytes = 32,
                                         .node_key_tag = 24,
                                         .globals_registry = 64,
                                         .globals_main_state = 200},
                                        {.minor_version = 4,
                                         .first_patch = 4,
                                         .last_patch = 8,
                                         .opcode_count = 83,
                                         .state_status = 10,
                                         .state_globals = 24,
                                         .state_call = 32,
                                         .state_error_jump = 88,
                                         .call_saved_pc = 32,
                                         .call_flags = 62,
                                         .c_flag = 1 << 1,
                                         .fresh_flag = 1 << 2,
                                         .closure_target = 24,
                                         .upvalue_pointer = 16,
                                         .upvalue_description_bytes = 16,
                                         .node_bytes = 24,
                                         .node_key_tag = 9,
                                         .globals_registry = 64,
                                         .globals_main_state = 264},
                                        {.minor_version = 5,
                                         .first_patch = 0,
                                         .last_patch = 0,
                                         .opcode_count = 85,
                                         .state_status = 11,
                                         .state_globals = 24,
                                         .state_call = 32,
                                         .state_error_jump = 88,
                                         .call_saved_pc = 32,
                                         .call_flags = 60,
                                         .c_flag = 1 << 15,
                                         .fresh_flag = 1 << 16,
                                         .closure_target = 24,
                                         .upvalue_pointer = 16,
                                         .upvalue_description_bytes = 16,
                                         .node_bytes = 24,
                                         .node_key_tag = 9,
                                         .globals_registry = 64,
                                         .globals_main_state = 1416,
                                         .holds_main_state = true}};

// Null if the version is unknown.
constexpr const Dialect* FindDialect(uint8_t minor_version) {
  for (const Dialect& dialect : kDialects) {
    if (dialect.minor_version == minor_version) return &dialect;
  }
  return nullptr;
}

// The version whose C interface the module and tw_lua_attach use.
inline constexpr const Dialect& kLinkedDialect = *FindDialect(4);

}  // namespace tickwell::lua
