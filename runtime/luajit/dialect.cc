#include "runtime/luajit/dialect.h"

#include <cstring>

namespace tickwell::luajit {
namespace {

using namespace std::string_view_literals;

// The first place that matches. A '?' stands for any byte.
std::string_view FindCode(std::string_view code, std::string_view pattern) {
  const auto* found = std::search(
      code.begin(), code.end(), pattern.begin(), pattern.end(),
      [](char have, char want) { return want == '?' || have == want; });
  return code.substr(found - code.begin(), pattern.size());
}

int32_t NumberAt(std::string_view code, size_t offset) {
  int32_t number = 0;
  std::memcpy(&number, &code[offset], sizeof(number));
  return number;
}

// The interpreter keeps a pointer beyond the globals in r14.
bool FindOffsets(std::string_view code, Dialect& dialect) {
  // mov r14, [state + globals]; add r14, N
  const auto enter = FindCode(code, "\x4c\x8b\x75\x10\x49\x81\xc6????");
  // mov [r14 + running], state; mov dword [r14 + activity], -1
  const auto resume =
      FindCode(code, "\x49\x89\xae????\x41\xc7\x86????\xff\xff\xff\xff");
  // mov rcx, [r14 + traces]; mov rax, [rcx + 8 * rax]; mov rax, [rax + code]
  const auto loop =
      FindCode(code, "\x49\x8b\x8e????\x48\x8b\x04\xc1\x48\x8b\x40?");
  // cmp opcode, first header; jb; cmp opcode, first built-in
  const auto dispatch = FindCode(code, "\x83\xfd?\x72?\x83\xfd?");
  if (enter.empty() || resume.empty() || loop.empty() || dispatch.empty())
    return false;
  const uint32_t beyond = NumberAt(enter, 7);
  dialect.running = beyond + NumberAt(resume, 3);
  dialect.activity = beyond + NumberAt(resume, 10);
  dialect.traces = beyond + NumberAt(loop, 3);
  dialect.first_header = dispatch[2];
  return loop.back() == offsetof(Trace, code) &&
         std::max({dialect.running, dialect.activity, dialect.traces}) < beyond;
}

// A table gives the kinds of each opcode's operands, and its metamethod.
bool FindOpcodes(std::string_view modes, Dialect& dialect) {
  constexpr uint16_t kOperands = 0x7ff;
  constexpr uint16_t kVariable = 3;
  constexpr uint16_t kByString = 10 << 7 | 1 << 11;  // With __newindex.
  for (uint8_t opcode = 0;
       opcode < std::min<size_t>(dialect.first_header, modes.size() / 2);
       ++opcode) {
    uint16_t mode = 0;
    std::memcpy(&mode, &modes[sizeof(mode) * opcode], sizeof(mode));
    if ((mode & kOperands) == (1 | 12 << 7)) dialect.new_function = opcode;
    if (mode == (kVariable | kByString)) dialect.set_global = opcode;
    if (mode == (kVariable | kVariable << 3 | kByString))
      dialect.set_field = opcode;
  }
  return dialect.new_function != 0 && dialect.set_global != 0 &&
         dialect.set_field != 0;
}

}  // namespace

std::optional<Dialect> DiscoverDialect(adapter::OtherProcess& process,
                                       const adapter::Binary& binary,
                                       Range interpreter) {
  constexpr std::string_view kFourComparisons =
      "\x83\x31\x83\x31\x83\x39\x83\x39"sv;
  Dialect dialect = {};
  return FindOffsets(process.Copy(interpreter), dialect) &&
                 FindOpcodes(
                     process.FindConstant(binary, kFourComparisons, 256),
                     dialect)
             ? std::optional(dialect)
             : std::nullopt;
}

}  // namespace tickwell::luajit
