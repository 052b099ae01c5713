#include "tests/profiler/symbolize/fixture.h"

#include <gtest/gtest.h>

namespace tickwell::testing {

const char kProbeSource[] = R"(int printf(const char*, ...);
extern char __ehdr_start; static volatile int sink;
__attribute__((noinline)) void report(void) { printf("%lx", (long)((char*)__builtin_return_address(0) - 1 - &__ehdr_start)); }
void exported(void) { sink = 7; }
__attribute__((always_inline)) static inline void inner(void) {
  report();
  sink = 1;
}
__attribute__((always_inline)) static inline void middle(void) {
  inner();
  sink = 2;
}
__attribute__((noinline)) static void outer(void) {
  middle();
  sink = 3;
}
int main(void) { outer(); return 0; }
)";

Probe BuildProbe(const Scratch& scratch, std::vector<std::string> command) {
  scratch.Write("probe.c", kProbeSource);
  command.insert(command.begin() + 1,
                 {"-O1", "-fPIE", "-pie", "-Wl,--build-id", "-o", "probe"});
  command.emplace_back("probe.c");
  RunIn(scratch, command);
  const std::string path = scratch.Path("probe");
  return {path, std::stoull(RunIn(scratch, {path}), nullptr, 16)};
}

uint64_t AddressOfSymbol(const std::string& path, const std::string& symbol) {
  const std::string listing = "\n" + RunProgram({"nm", "-P", path}).out;
  const std::string start = "\n" + symbol + " ";
  const size_t at = listing.find(start);
  EXPECT_NE(at, std::string::npos) << symbol;
  return std::stoull(listing.substr(at + start.size() + 2), nullptr, 16);
}

}  // namespace tickwell::testing
