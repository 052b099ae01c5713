// From 3.14, CPython's runtime variable starts with a table of its own offsets.
// The table's order changes between versions, so each has a row here.

#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "runtime/cpython/layout.h"

namespace tickwell::cpython {

using PublishedWords = std::array<uint64_t, 128>;

struct PublishedVersion {
  uint32_t minor_version;
  // Indexes in the table: of two fields, and of the start of five parts.
  uint8_t thread_native_id, thread_status;
  uint8_t frame, code, object, string, collector;
  uint32_t thread_context;  // It is not published.
};

inline constexpr PublishedVersion kPublishedVersions[] = {
    {14, 28, 30, 31, 39, 50, 77, 81, 208},
    {15, 31, 33, 39, 47, 58, 89, 94, 232}};

// Nothing if the version is unknown, or the table is not as it should be.
constexpr std::optional<Layout> PublishedLayout(uint32_t minor_version,
                                                const PublishedWords& words) {
  constexpr uint64_t kCookie = 0x7970677562656478;  // "xdebugpy"
  constexpr uint32_t kUsualObjectBytes = 16;
  const auto* row = std::ranges::find(kPublishedVersions, minor_version,
                                      &PublishedVersion::minor_version);
  if (row == std::end(kPublishedVersions) || words[0] != kCookie)
    return std::nullopt;
  const auto at = [&](size_t index) {
    return static_cast<uint32_t>(words[index]);
  };
  const bool is_free_threaded = words[2] != 0;
  const uint32_t extra = at(row->object) - kUsualObjectBytes;
  const uint32_t instructions = at(row->code + 9);
  const Layout layout = {
      .minor_version = minor_version,
      .extra_header_bytes = extra,
      .runtime_interpreters = at(5),
      .interpreter_next = at(8),
      .interpreter_threads = at(9),
      .interpreter_is_collecting = at(11) + at(row->collector + 1),
      .thread_status = at(row->thread_status),
      .thread_native_id = at(row->thread_native_id),
      .thread_context = row->thread_context,
      .thread_frame = at(26),
      .frame_function = 16,
      .frame_code = at(row->frame + 2),
      .frame_previous = at(row->frame + 1),
      .frame_owner = at(row->frame + 5),
      .frame_values = at(row->frame + 4),
      .frame_bytecode_copy = is_free_threaded ? at(row->frame + 7) : kAbsent,
      .code_first_line = at(row->code + 5),
      .code_first_traceable = instructions - (is_free_threaded ? 24 : 16),
      .code_instructions = instructions,
      .code_bytecode_copies = is_free_threaded ? at(row->code + 10) : kAbsent,
      .ascii_string_bytes = at(row->string + 3),
      .compact_string_bytes = at(row->string + 3) + 16};
  const bool is_as_expected =
      extra == (is_free_threaded ? 16 : 0) && at(24) == kThreadNext &&
      at(25) == kThreadInterpreter && at(row->frame + 3) == kFrameInstruction &&
      at(row->code + 1) == kCodeFileName + extra &&
      at(row->code + 3) == kCodeQualifiedName + extra &&
      at(row->code + 4) == kCodeLineTable + extra &&
      at(row->string + 1) == kStringState + extra;
  // These are used on copies of that size.
  const bool fits =
      std::max(layout.frame_code, layout.frame_previous) < kFrameInstruction &&
      layout.frame_owner < kFrameCopyBytes &&
      (!is_free_threaded ||
       layout.frame_bytecode_copy <= kFrameCopyBytes - 4) &&
      layout.code_first_line < kCodeFileName + extra &&
      instructions > kCodeLineTable + extra + 24 &&
      instructions <= kMaxCodeHeaderBytes;
  return is_as_expected && fits ? std::optional(layout) : std::nullopt;
}

}  // namespace tickwell::cpython
