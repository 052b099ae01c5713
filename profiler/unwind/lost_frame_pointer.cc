#include "profiler/unwind/lost_frame_pointer.h"

#include "profiler/unwind/eh_frame.h"
#include "profiler/unwind/instructions.h"
#include "profiler/unwind/registers.h"

namespace tickwell::unwind {

uintptr_t FindFramePointer(const LoadedModule& module, uintptr_t address,
                           uintptr_t sp, SafeReader& reader) {
  // Saved registers, pushed arguments and padding.
  constexpr uintptr_t kSearchBytes = 256;
  constexpr uintptr_t kRecordAlignment = 16;

  const ByteSource source = module.Bytes(reader);
  const auto fde = FdeIndex(source, module.eh_frame_header).Find(address);
  if (!fde) return 0;
  const uintptr_t first =
      (sp + LocalsSize(fde->code.start, reader) + kRecordAlignment - 1) &
      -kRecordAlignment;
  for (uintptr_t fp = first; fp < first + kSearchBytes;
       fp += kRecordAlignment) {
    uintptr_t word;
    if (!reader.Read(fp + 8, &word)) return 0;
    word = StripReturnAddress(word);
    const LoadedModule* caller = FindModule(word, reader);
    if (caller == nullptr || !caller->text.Contains(word)) continue;
    const CallSite call = CallBefore(word, reader);
    // A word left behind by an earlier callee returns to this very function.
    const bool is_stale =
        fde->code.Contains(word) && call.target != fde->code.start;
    if (call.is_call && !is_stale) return fp;
  }
  return 0;
}

}  // namespace tickwell::unwind
