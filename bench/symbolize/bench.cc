// Symbolizes 100,000 random addresses in a new process, beside llvm-symbolizer
// and addr2line, and compares the answers with llvm-symbolizer's.
//
// With no argument it measures glibc. Given a binary, it
// measures that, and fails unless the answers agree.

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

#include "bench/harness/harness.h"
#include "profiler/symbolize/demangle.h"
#include "profiler/symbolize/elf_file.h"
#include "profiler/symbolize/symbolizer.h"
#include "tests/support/process.h"

namespace tickwell::bench {
namespace {

using Command = std::vector<std::string>;
using testing::Outcome;
using testing::RunProgram;

constexpr int kAddressCount = 100'000;
constexpr int kPairs = 7;
constexpr double kAgreementPercent = 99.9;

std::string RandomAddresses(const GElf_Shdr& text) {
  std::mt19937_64 random(1);
  std::string lines;
  for (int i = 0; i < kAddressCount; ++i) {
    lines += fmt::format("{:#x}\n", text.sh_addr + random() % text.sh_size);
  }
  return lines;
}

std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

// Each frame's file base name and line, and the names of the inlined ones. The
// outermost name is left out, since either program may pick any of its aliases.
std::string TakeAnswer(std::string_view& output, bool has_columns) {
  std::string answer;
  for (std::string_view name; !(name = TakeLine(output)).empty();) {
    std::string_view place = TakeLine(output);
    if (has_columns) place = place.substr(0, place.rfind(':'));
    answer += place.substr(place.rfind('/') + 1);
    if (output.starts_with('\n')) continue;
    answer += fmt::format(" {} ", has_columns ? Demangle(name) : name);
  }
  return answer;
}

// The two demanglers space their output differently, so LLVM's names are taken
// mangled and put through ours.
bool CompareAnswers(const Command& ours, const std::string& binary,
                    const std::string& addresses) {
  const Outcome mine = RunProgram(ours, {.input = addresses});
  const Outcome theirs =
      RunProgram({"llvm-symbolizer", "--no-demangle", "--obj=" + binary},
                 {.input = addresses});
  std::string_view my_output = mine.out;
  std::string_view their_output = theirs.out;
  int equal = 0;
  for (int i = 0; i < kAddressCount; ++i) {
    const std::string answer = TakeAnswer(my_output, false);
    equal += answer == TakeAnswer(their_output, true) && !answer.empty();
  }
  const double percent = 100.0 * equal / kAddressCount;
  PrintFigure("agreement with llvm-symbolizer", percent, "%",
              AtLeast(kAgreementPercent));
  return percent >= kAgreementPercent;
}

// A child's peak memory counts what its parent held at the fork, so the output
// is kept out of this process.
Outcome RunQuietly(Command command, const std::string& addresses) {
  command.insert(command.begin(), {"sh", "-c", "exec \"$@\" >/dev/null", "-"});
  return RunProgram(command, {.input = addresses});
}

void CompareCost(const Command& ours, const Command& peer,
                 const std::string& addresses) {
  Outcome mine;
  Outcome theirs;
  const Estimate speed = PairedRatio(
      kPairs,
      [&] { return (theirs = RunQuietly(peer, addresses)).cpu_seconds; },
      [&] { return (mine = RunQuietly(ours, addresses)).cpu_seconds; });
  PrintFigure("speed against " + peer[0], speed, "x", AtLeast(3));
  PrintFigure(fmt::format("memory against it ({} and {} MB)",
                          mine.peak_rss_kb / 1024, theirs.peak_rss_kb / 1024),
              1.0 * mine.peak_rss_kb / theirs.peak_rss_kb, "x", AtMost(1));
}

bool HasProgram(const std::string& program) {
  if (RunProgram({program, "--version"}).exit_code == 0) return true;
  PrintSkipped(program, "not installed");
  return false;
}

// Returns whether the answers were compared, and agreed.
bool Measure(const std::string& binary) {
  PrintHeading("Symbolizing 100,000 addresses of " + binary);
  const Result<Symbolizer> symbolizer = Symbolizer::Open(binary);
  if (!symbolizer || !symbolizer->has_debug_info()) {
    PrintSkipped("all", "no debug information (for glibc, install libc6-dbg)");
    return false;
  }
  const std::string addresses =
      RandomAddresses(ElfFile::Open(binary)->FindSection(".text")->header);
  const Command ours = {testing::AbsolutePath("profiler/cli/tickwell"),
                        "symbolize", binary};
  if (HasProgram("addr2line")) {
    CompareCost(ours, {"addr2line", "-fiC", "-e", binary}, addresses);
  }
  if (!HasProgram("llvm-symbolizer")) return false;
  CompareCost(ours, {"llvm-symbolizer", "--obj=" + binary}, addresses);
  return CompareAnswers(ours, binary, addresses);
}

}  // namespace
}  // namespace tickwell::bench

int main(int argc, char** argv) {
  if (argc > 1) return tickwell::bench::Measure(argv[1]) ? 0 : 1;
  Dl_info libc = {};
  dladdr(stdout, &libc);
  tickwell::bench::Measure(libc.dli_fname);
}
