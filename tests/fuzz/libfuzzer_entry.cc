// fuzz --target=NAME CORPUS [libFuzzer's flags], or fuzz --list.

#include <cstdint>
#include <cstdlib>

#include "profiler/base/files.h"
#include "tests/fuzz/targets.h"

namespace tickwell::fuzz {
namespace {

Target chosen;

void WriteSeeds(std::string_view corpus) {
  int number = 0;
  for (const std::string& seed : chosen.seeds()) {
    // Fails, as it should, when `corpus` is one input to replay.
    if (!WriteFile(fmt::format("{}/seed{}", corpus, number++), seed)) return;
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter)
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::string_view request = *argc > 1 ? (*argv)[1] : "";
  for (const Target& target : AllTargets()) {
    if (request == "--list") fmt::print("{}\n", target.name);
    if (*argc > 2 && request == fmt::format("--target={}", target.name)) {
      chosen = target;
      WriteSeeds((*argv)[2]);
      return 0;
    }
  }
  if (request == "--list") std::exit(0);
  fmt::print(stderr, "expected --list, or --target=NAME and a corpus\n");
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen.run({reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)

}  // namespace tickwell::fuzz
