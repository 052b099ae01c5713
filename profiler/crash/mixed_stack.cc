#include "profiler/crash/mixed_stack.h"

#include <string>
#include <vector>

#include "profiler/crash/sections.h"
#include "profiler/record/capture/stack_capture.h"
#include "profiler/record/recorder.h"

namespace tickwell::crash {
namespace {

void WriteEntry(const InternedEntry& entry, uint32_t line, bool is_inlined,
                ReportText& text) {
  text.NamedFrame(std::string(entry.name_prefix) + entry.name,
                  entry.resource_name, line != 0 ? line : entry.line,
                  is_inlined);
}

void WriteFrame(const RawFrame& frame, CodeRegistry& registry,
                ReportText& text) {
  if (frame.kind == FrameKind::kRemark) {
    const bool is_cut = static_cast<Remark>(frame.value) == Remark::kTruncated;
    text.Line("  {}", is_cut ? "[truncated]" : "[incomplete]");
  } else if (frame.is_script()) {
    const SourcePosition at = registry.Locate(frame);
    if (at.entry == nullptr) return text.NamedFrame("[unknown]", "", 0, false);
    WriteEntry(*at.entry, at.line, false, text);
  } else if (const CodeMap::Hit hit = registry.FindCode(frame); hit.code) {
    std::vector<SourcePosition> positions;
    (*hit.code)->PositionsAt(hit.offset, positions);
    for (size_t i = positions.size(); i-- > 0;) {
      WriteEntry(*positions[i].entry, positions[i].line, i > 0, text);
    }
  } else {
    text.NativeFrame(unwind::CodeAddress{frame.value});
  }
}

}  // namespace

void WriteMixedStack(const Thread& thread, ReportText& text) {
  static CodeRegistry& registry = Recorder::Get().RegistryInCrashedCopy();
  static const auto buffers = SampleBuffers::Create(kMaxReportedFrames);
  if (buffers == nullptr || !thread.has_position()) {
    return WriteNativeStack(thread, text);
  }
  const ThreadState* state = FindThread(thread.id);

  // To a walker this is a blocked thread: it does not run on the one it walks.
  unwind::SafeReader reader;
  SharedCounts counts;
  StackCapture capture({.occasion = TW_WALK_BLOCKED_THREAD,
                        .vm_state = state ? state->api.vm_state : 0,
                        .ucontext = thread.context,
                        .thread_id = static_cast<uint64_t>(thread.id)},
                       *buffers, reader, counts, /*note_generation=*/0);
  capture.AddNative(
      WalkThread(thread, reader, *buffers->walk_memory, buffers->unwound));
  capture.AddStacks(state != nullptr ? state->stacks.innermost() : nullptr);
  const CapturedTick tick = capture.Finish({});
  registry.ReadNotes(tick.notes);
  for (const TickFrame& frame : tick.frames) {
    WriteFrame(frame.raw, registry, text);
  }
}

}  // namespace tickwell::crash
