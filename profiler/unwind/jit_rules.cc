#include "profiler/unwind/jit_rules.h"

#include <algorithm>

#include "profiler/unwind/jit_ranges.h"
#include "profiler/unwind/reclaim.h"
#include "profiler/unwind/registers.h"

namespace tickwell::unwind {
namespace {

void ReplaceJitRange(JitRange range) {
  const std::lock_guard lock(WriterMutex());
  TakeJitRanges(range.code);
  InsertJitRange(std::move(range));
}

// Empty if a record is damaged.
std::vector<Fde> ListFdes(const ByteSource& source) {
  std::vector<Fde> fdes;
  for (uintptr_t record = source.direct.start; record < source.direct.end;) {
    const auto body = RecordBody(source, record);
    if (!body || body->end > source.direct.end) return {};
    if (body->start == body->end) break;
    if (uint32_t cie = 0; source.Read(body->start, &cie) && cie != 0) {
      const auto fde = ParseFde(source, record);
      if (!fde) return {};
      fdes.push_back(*fde);
    }
    record = body->end;
  }
  return fdes;
}

}  // namespace

bool AddFixedFrameRule(AddressRange code, uint32_t frame_bytes) {
  const Rule rule =
      Rule::Plain(Rule::kFromSp, frame_bytes / 8, frame_bytes == 0 ? 0 : 1, 0);
  if (code.start >= code.end || frame_bytes % 8 != 0 || !rule.is_plain() ||
      (frame_bytes == 0 && !kHasLinkRegister)) {
    return false;
  }
  ReplaceJitRange({.code = code, .rule = rule});
  return true;
}

bool AddEhFrameRules(AddressRange code, std::span<const uint8_t> eh_frame) {
  const uintptr_t size = code.end - code.start;
  if (code.start >= code.end || size > UINT32_MAX) return false;
  const auto start = reinterpret_cast<uintptr_t>(eh_frame.data());
  const ByteSource source = {.direct = {start, start + eh_frame.size()}};
  std::vector<Fde> fdes = ListFdes(source);
  if (fdes.empty()) return false;

  // Relative addresses are wrong in a copy, but all by the same amount.
  AddressRange described = code;
  if (std::ranges::none_of(fdes, [&](const Fde& fde) {
        return code.start <= fde.code.start && fde.code.end <= code.end;
      })) {
    described = {fdes[0].code.start, fdes[0].code.start + size};
  }
  std::ranges::sort(fdes, {}, [](const Fde& fde) { return fde.code.start; });
  auto table = std::make_shared<RuleTable>();
  for (const Fde& fde : fdes) {
    if (!table->Add(source, fde, described)) return false;
  }
  table->ShrinkToFit();
  ReplaceJitRange({.code = code, .table = std::move(table)});
  return true;
}

void MoveJitRules(AddressRange from, uintptr_t to) {
  if (from.start >= from.end) return;
  const uintptr_t distance = to - from.start;
  std::vector<JitRange> moved;
  const std::lock_guard lock(WriterMutex());
  TakeJitRanges(from, &moved);
  TakeJitRanges({to, from.end + distance});
  for (JitRange& range : moved) {
    if (range.code.start < from.start || range.code.end > from.end) continue;
    range.code = {range.code.start + distance, range.code.end + distance};
    if (range.code.start < range.code.end) InsertJitRange(std::move(range));
  }
}

void RemoveJitRules(AddressRange code) {
  if (code.start >= code.end) return;
  const std::lock_guard lock(WriterMutex());
  TakeJitRanges(code);
}

}  // namespace tickwell::unwind
