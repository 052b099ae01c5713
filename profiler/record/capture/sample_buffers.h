// SampleBuffers is all the memory that sampling one thread needs, in a single
// mapping made outside the handler. Pages cost nothing until they are used.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "profiler/record/capture/note_book.h"
#include "profiler/unwind/walk.h"
#include "tickwell/tickwell.h"

namespace tickwell {

struct SampleBuffers {
  struct Unmap {
    void operator()(SampleBuffers* buffers) const;
  };
  using Owner = std::unique_ptr<SampleBuffers, Unmap>;

  // Null if memory is short.
  static Owner Create(uint32_t max_depth);

  std::span<std::byte> mapping;
  uint32_t max_depth;
  // The handler runs here, since the thread may be on a tiny stack.
  std::byte* handler_stack_top;

  unwind::WalkMemory* walk_memory;
  unwind::PageCopies* page_copies;
  NoteBook* notes;
  std::span<unwind::Frame> unwound;
  std::span<tw_native_frame> shown_to_walkers;
  // Each has room for more than max_depth frames, so that a cut shows.
  std::span<TickFrame> native;
  std::span<TickFrame> listed;
  std::span<TickFrame> merged[2];
  std::span<LabelOwner> label_owners;
};

}  // namespace tickwell
