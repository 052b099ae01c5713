// Where CPython keeps what the walker reads, in bytes, on 64-bit systems.
// .ci/full-cpython compares every number with each version's own headers.

#pragma once

#include <cstddef>
#include <cstdint>

namespace tickwell::cpython {

using Address = uintptr_t;

// For a field that a version does not have.
inline constexpr uint32_t kAbsent = UINT32_MAX;

// The same in every known version. Pass an object's through Layout::InObject.
inline constexpr uint32_t kObjectReferences = 0;
inline constexpr uint32_t kObjectType = 8;
inline constexpr uint32_t kObjectSize = 16;
inline constexpr uint32_t kTypeName = 24;
inline constexpr uint32_t kTypeBasicSize = 32;
inline constexpr uint32_t kTypeDestructor = 48;
inline constexpr uint32_t kTypeAsyncMethods = 80;
inline constexpr uint32_t kTypeMethods = 232;
inline constexpr uint32_t kTypeFinalizer = 392;
inline constexpr uint32_t kObjectFirstField = 16;
inline constexpr uint32_t kBytesData = 32;
inline constexpr uint32_t kStringState = 32;
inline constexpr uint32_t kContextIsEntered = 40;
inline constexpr uint32_t kThreadNext = 8;
inline constexpr uint32_t kThreadInterpreter = 16;
inline constexpr uint32_t kFrameInstruction = 56;
inline constexpr uint32_t kCodeFileName = 112;
inline constexpr uint32_t kCodeQualifiedName = 128;
inline constexpr uint32_t kCodeLineTable = 136;
inline constexpr uint32_t kInstructionBytes = 2;

// How much of each is copied to be read.
inline constexpr uint32_t kFrameCopyBytes = 80;
inline constexpr uint32_t kMaxCodeHeaderBytes = 256;

// From 3.14, a frame's pointers have flags in their lowest bits.
constexpr Address Untagged(Address reference) {
  return reference & ~Address{3};
}

// The first owner of a frame that stands for a call of the bytecode loop,
// from 3.12.
inline constexpr uint8_t kOwnedByNativeStack = 3;
// In a thread state's status, while it holds the GIL.
inline constexpr uint32_t kThreadIsActive = 1 << 4;

struct StringState {
  uint32_t interned : 2;
  uint32_t character_bytes : 3;
  uint32_t is_compact : 1;
  uint32_t is_ascii : 1;
  uint32_t others : 25;
};

struct Layout {
  constexpr uint32_t InObject(uint32_t offset) const {
    return offset + extra_header_bytes;
  }
  constexpr bool is_free_threaded() const { return extra_header_bytes != 0; }

  uint32_t minor_version;
  uint32_t extra_header_bytes = 0;

  uint32_t runtime_interpreters;
  uint32_t runtime_gil_holder = kAbsent;
  uint32_t interpreter_next;
  uint32_t interpreter_threads;
  uint32_t interpreter_is_collecting;

  uint32_t thread_status = kAbsent;
  uint32_t thread_native_id;
  uint32_t thread_context;
  // Up to 3.12 each call of the bytecode loop has a record on the native stack,
  // which points to its frames. Later, the thread points to them.
  uint32_t thread_loop = kAbsent;
  uint32_t loop_frame = kAbsent;
  uint32_t loop_previous = kAbsent;
  uint32_t thread_frame = kAbsent;

  uint32_t frame_function;
  uint32_t frame_code;
  uint32_t frame_previous;
  uint32_t frame_is_entry = kAbsent;
  uint32_t frame_owner;
  uint32_t frame_values = 72;
  // Without a GIL, each thread runs a copy of the bytecode.
  uint32_t frame_bytecode_copy = kAbsent;

  uint32_t code_first_line;
  uint32_t code_first_traceable;
  uint32_t code_instructions;
  uint32_t code_bytecode_copies = kAbsent;
  uint32_t ascii_string_bytes;
  uint32_t compact_string_bytes;
};

// Later versions publish theirs.
inline constexpr Layout kLayouts[] = {{.minor_version = 11,
                                       .runtime_interpreters = 40,
                                       .runtime_gil_holder = 576,
                                       .interpreter_next = 0,
                                       .interpreter_threads = 16,
                                       .interpreter_is_collecting = 848,
                                       .thread_native_id = 160,
                                       .thread_context = 224,
                                       .thread_loop = 56,
                                       .loop_frame = 8,
                                       .loop_previous = 16,
                                       .frame_function = 0,
                                       .frame_code = 32,
                                       .frame_previous = 48,
                                       .frame_is_entry = 68,
                                       .frame_owner = 69,
                                       .code_first_line = 72,
                                       .code_first_traceable = 168,
                                       .code_instructions = 184,
                                       .ascii_string_bytes = 48,
                                       .compact_string_bytes = 72},
                                      {.minor_version = 12,
                                       .runtime_interpreters = 40,
                                       .interpreter_next = 0,
                                       .interpreter_threads = 72,
                                       .interpreter_is_collecting = 312,
                                       .thread_status = 24,
                                       .thread_native_id = 144,
                                       .thread_context = 208,
                                       .thread_loop = 56,
                                       .loop_frame = 0,
                                       .loop_previous = 8,
                                       .frame_function = 16,
                                       .frame_code = 0,
                                       .frame_previous = 8,
                                       .frame_owner = 70,
                                       .code_first_line = 68,
                                       .code_first_traceable = 176,
                                       .code_instructions = 192,
                                       .ascii_string_bytes = 40,
                                       .compact_string_bytes = 56},
                                      {.minor_version = 13,
                                       .runtime_interpreters = 632,
                                       .interpreter_next = 7264,
                                       .interpreter_threads = 7344,
                                       .interpreter_is_collecting = 7600,
                                       .thread_status = 32,
                                       .thread_native_id = 160,
                                       .thread_context = 208,
                                       .thread_frame = 72,
                                       .frame_function = 16,
                                       .frame_code = 0,
                                       .frame_previous = 8,
                                       .frame_owner = 70,
                                       .code_first_line = 68,
                                       .code_first_traceable = 184,
                                       .code_instructions = 200,
                                       .ascii_string_bytes = 40,
                                       .compact_string_bytes = 56}};

// Null if the version is unknown.
constexpr const Layout* FindLayout(uint32_t minor_version) {
  for (const Layout& layout : kLayouts) {
    if (layout.minor_version == minor_version) return &layout;
  }
  return nullptr;
}

}  // namespace tickwell::cpython
