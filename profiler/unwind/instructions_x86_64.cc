#if defined(__x86_64__)

#include <string_view>

#include "profiler/unwind/instructions.h"

namespace tickwell::unwind {
namespace {

using namespace std::string_view_literals;

SIGNAL_SAFE bool CodeIs(uintptr_t address, std::string_view bytes,
                        SafeReader& reader) {
  for (const char wanted : bytes) {
    char found;
    if (!reader.Read(address++, &found) || found != wanted) return false;
  }
  return true;
}

// The length of an indirect call, from its opcode 0xff on; 0 for anything else.
SIGNAL_SAFE int IndirectCallLength(const uint8_t* code, int available) {
  if (code[0] != 0xff || (code[1] >> 3 & 7) != 2) return 0;
  const int mode = code[1] >> 6;
  if (mode == 3) return 2;
  const bool has_index = (code[1] & 7) == 4;
  if (has_index && available < 3) return 0;
  const bool has_no_base = mode == 0 && (code[has_index ? 2 : 1] & 7) == 5;
  return 2 + has_index + (mode == 2 || has_no_base ? 4 : mode);
}

}  // namespace

Rule GuessRuleAt(uintptr_t pc, SafeReader& reader) {
  constexpr Rule kFpPushed = Rule::Plain(Rule::kFromSp, 2, 1, 1);
  const auto is = [&](std::string_view bytes) {
    return CodeIs(pc, bytes, reader);
  };
  if (uint8_t byte; !reader.Read(pc, &byte)) return kEntryRule;
  // mov rbp, rsp, in either encoding.
  if (is("\x48\x89\xe5") || is("\x48\x8b\xec")) return kFpPushed;
  // push rbp; ret; ret N; endbr64; a stub's jmp [rip + N], also with bnd.
  if (is("\x55") || is("\xc3") || is("\xc2") || is("\xf3\x0f\x1e\xfa") ||
      is("\xff\x25") || is("\xf2\xff\x25")) {
    return kEntryRule;
  }
  return kFramePointerRule;
}

bool IsInFramelessLeaf(uintptr_t pc, uintptr_t sp, SafeReader& reader) {
  char code[1024];
  uintptr_t top = 0;
  const uintptr_t start =
      reader.Read(sp, &top) ? CallBefore(top, reader).target : 0;
  if (pc - start > sizeof(code) || !reader.Copy(start, code, pc - start))
    return false;
  const std::string_view before(code, pc - start);
  // sub rsp, N; add rsp, -128; mov rbp, rsp; the padding between functions.
  for (const std::string_view bytes :
       {"\x48\x83\xec", "\x48\x81\xec", "\x48\x83\xc4\x80", "\x48\x89\xe5",
        "\xcc\xcc"}) {
    if (before.find(bytes) != std::string_view::npos) return false;
  }
  return true;
}

bool IsPadding(AddressRange code, SafeReader& reader) {
  // The bytes that no-ops of every length are made of.
  constexpr auto kNopBytes = "\x90\x66\x2e\x0f\x1f\x40\x44\x80\x84\x00"sv;
  for (uintptr_t at = code.start; at < code.end; ++at) {
    char byte;
    if (!reader.Read(at, &byte) || kNopBytes.find(byte) == kNopBytes.npos) {
      return false;
    }
  }
  return true;
}

bool IsSignalTrampoline(uintptr_t pc, SafeReader& reader) {
  // mov rax, SYS_rt_sigreturn; syscall
  return CodeIs(pc, "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"sv, reader);
}

CallSite CallBefore(uintptr_t return_address, SafeReader& reader) {
  constexpr int kLongest = 7;
  uint8_t code[kLongest];
  if (!reader.Read(return_address - kLongest, &code)) return {};
  if (int32_t distance; code[kLongest - 5] == 0xe8 &&
                        reader.Read(return_address - 4, &distance)) {
    return {true, return_address + distance};
  }
  for (int length = 2; length <= kLongest; ++length) {
    if (IndirectCallLength(code + kLongest - length, length) == length) {
      return {.is_call = true};
    }
  }
  return {};
}

uintptr_t LocalsSize(uintptr_t function, SafeReader& reader) {
  constexpr uintptr_t kPrologueBytes = 64;
  for (uintptr_t at = function; at < function + kPrologueBytes; ++at) {
    // sub rsp, N
    if (uint8_t size;
        CodeIs(at, "\x48\x83\xec", reader) && reader.Read(at + 3, &size)) {
      return size < 0x80 ? size : 0;
    }
    if (uint32_t size;
        CodeIs(at, "\x48\x81\xec", reader) && reader.Read(at + 3, &size)) {
      return size;
    }
    // add rsp, -128, which is shorter than subtracting 128.
    if (CodeIs(at, "\x48\x83\xc4\x80", reader)) return 128;
    // pop rbp; ret: the function was short, and the next one follows.
    if (CodeIs(at, "\x5d\xc3", reader)) break;
  }
  return 0;
}

}  // namespace tickwell::unwind

#endif
