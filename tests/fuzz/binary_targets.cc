// The readers of ELF, DWARF and unwind information.

#include <sys/mman.h>
#include <unistd.h>

#include "profiler/base/files.h"
#include "profiler/symbolize/elf_file.h"
#include "profiler/symbolize/symbolizer.h"
#include "profiler/unwind/cfi_rows.h"
#include "profiler/unwind/dwarf_expression.h"
#include "profiler/unwind/instructions.h"
#include "profiler/unwind/jit_rules.h"
#include "tests/fuzz/targets.h"
#include "tests/support/process.h"

namespace tickwell::fuzz {
namespace {

// It has inlining, a cold part, mangled names, a PLT and a realigned stack.
constexpr std::string_view kProbe = R"(
  void sink(void*);
  [[noreturn, gnu::cold]] void fail();
  namespace space {
  struct Box { void Put(int n) { if (n == 7) fail(); sink(this); } };
  int Run(int n) {
    alignas(64) Box box;
    box.Put(n);
    sink(__builtin_alloca(n));
    return n;
  }
  }
  void rust() asm("_RNvCs1234_4core3foo");
  void rust() { sink(nullptr); }
)";
constexpr uint64_t kProbeCodeEnd = 0x600;

std::string BuildProbe(const std::string& name,
                       const std::vector<std::string>& flags) {
  static const testing::Scratch scratch;
  scratch.Write("probe.cc", kProbe);
  std::vector<std::string> command = {
      "g++",      "-O2",       "-shared",
      "-fPIC",    "-nostdlib", "-Wl,-z,noseparate-code,-z,norelro",
      "probe.cc", "-o" + name};
  command.insert(command.end(), flags.begin(), flags.end());
  const testing::Outcome built =
      testing::RunProgram(command, {.directory = scratch.folder()});
  if (built.exit_code != 0) RequireNo("g++ failed: " + built.err);
  return scratch.Path(name);
}

Seeds ElfSeeds() {
  return {ReadFile(ProbeLibrary()).value(),
          ReadFile(BuildProbe("old.so", {"-gdwarf-3"})).value(),
          ReadFile(BuildProbe("packed.so", {"-gdwarf-4", "-gz"})).value()};
}

bool RunElf(std::string_view input) {
  static const int fd = memfd_create("input", MFD_CLOEXEC);
  if (ftruncate(fd, 0) != 0 || pwrite(fd, input.data(), input.size(), 0) < 0) {
    RequireNo("cannot write the input to a file");
  }
  auto symbolizer = Symbolizer::Open(fmt::format("/proc/self/fd/{}", fd));
  if (!symbolizer) return false;
  bool has_lines = false;
  for (uint64_t address = 0; address < kProbeCodeEnd; address += 7) {
    const std::span<const SourceFrame> frames = symbolizer->Lookup(address);
    if (frames.empty()) RequireNo("a lookup gave no frame");
    std::string text;  // Copying lets ASan check each view.
    for (const SourceFrame& frame : frames) {
      text.append(frame.function).append(frame.file);
      text.append(frame.definition_file);
      has_lines |= frame.line != 0;
    }
    if (address % 5 == 0) symbolizer->NameByAddress(address);
  }
  return has_lines && symbolizer->damage().empty();
}

Seeds UnwindSeeds() {
  const ElfFile file = ElfFile::Open(ProbeLibrary()).value();
  const ElfSection& index = *file.FindSection(".eh_frame_hdr");
  const std::string_view records = file.FindSection(".eh_frame")->bytes;
  return {std::string(records), std::string(index.bytes.data(), records.end()),
          // The expression for the frame of a PLT stub.
          std::string("\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22", 11)};
}

bool Evaluate(unwind::ByteCursor expression) {
  static const uintptr_t stack[64] = {};
  unwind::RegisterSet registers;
  for (int number = 0; number < unwind::kRegisterCount; ++number) {
    registers.Set(number, reinterpret_cast<uintptr_t>(&stack[number]));
  }
  unwind::SafeReader reader;
  return unwind::EvaluateExpression(expression, registers.Get(0), registers,
                                    reader)
      .has_value();
}

bool RunRows(const unwind::ByteSource& source, const unwind::Fde& fde) {
  using unwind::SavedRegister;
  unwind::CfiRows rows(source, fde);
  while (rows.Next()) {
    rows.rule();
    if (rows.row().cfa_register == unwind::CfiRow::kCfaIsExpression) {
      Evaluate(rows.Expression(rows.row().cfa_value));
    }
    for (const SavedRegister saved : rows.row().registers) {
      if (saved.how == SavedRegister::kAtExpression ||
          saved.how == SavedRegister::kIsExpression) {
        Evaluate(rows.Expression(saved.value));
      }
    }
  }
  return rows.ok();
}

// The input is tried as an index with its records, as the records of generated
// code, as an expression and as machine code.
bool RunUnwind(std::string_view input) {
  const auto start = reinterpret_cast<uintptr_t>(input.data());
  const unwind::ByteSource source = {.direct = {start, start + input.size()}};
  bool is_accepted = false;
  unwind::FdeIndex index(source, start);
  index.Find(start - 0x40);
  for (uint32_t row = 0; row < std::min(index.size(), 16U); ++row) {
    if (const auto fde = index.At(row)) is_accepted |= RunRows(source, *fde);
  }

  const unwind::AddressRange code = {0x1000, 0x2000};
  is_accepted |= unwind::AddEhFrameRules(
      code, {reinterpret_cast<const uint8_t*>(input.data()), input.size()});
  unwind::RemoveJitRules(code);

  unwind::SafeReader reader;
  unwind::GuessRuleAt(start + input.size() / 2, reader);
  unwind::CallBefore(source.direct.end, reader);
  unwind::LocalsSize(start, reader);
  unwind::IsPadding(source.direct, reader);
  return Evaluate(unwind::ByteCursor(source, source.direct)) || is_accepted;
}

}  // namespace

const std::string& ProbeLibrary() {
  static const std::string path = BuildProbe("probe.so", {"-gdwarf-5"});
  return path;
}

std::vector<Target> BinaryTargets() {
  return {{"elf", ElfSeeds, RunElf}, {"unwind", UnwindSeeds, RunUnwind}};
}

}  // namespace tickwell::fuzz
