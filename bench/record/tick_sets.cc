#include "bench/record/tick_sets.h"

#include <unistd.h>

#include <cstdlib>
#include <random>

#include "tests/support/findings.h"
#include "tests/support/process.h"

namespace tickwell::bench {
namespace {

constexpr uintptr_t kFunctionBytes = 1 << 16;

// Returns its start.
uintptr_t AddFunction(TickSet& set, std::string name, std::string file) {
  const uintptr_t start = (set.code.size() + 1) * kFunctionBytes;
  set.code.push_back(
      {.start = start,
       .length = kFunctionBytes,
       .function = {.name = std::move(name),
                    .resource = std::move(file),
                    .line = static_cast<uint32_t>(set.code.size() + 1)}});
  return start;
}

uintptr_t AddPlace(AddCode& code) {
  const auto place = static_cast<uint32_t>(code.lines.size());
  code.lines.push_back({.offset = 4 * place, .line = place + 1});
  return code.start + 4 * place;
}

TickSet RecordedTicks(std::string name, const std::vector<std::string>& command,
                      size_t most) {
  TickSet set = {std::move(name)};
  static const testing::Scratch scratch;
  const char* kept = getenv("BENCH_RECORDINGS");
  const std::string path =
      (kept != nullptr ? kept : scratch.folder()) + "/" + set.name + ".tw";
  std::vector<std::string> words = {"record", "-o", path, "--"};
  words.insert(words.end(), command.begin(), command.end());
  if (access(path.c_str(), F_OK) != 0 &&
      testing::RunTickwell(words).exit_code != 0) {
    unlink(path.c_str());
    return set;
  }
  const auto found = testing::Findings::OfFile(path);
  const Profile& profile = found.profile();
  for (const Function& function : profile.functions) {
    AddFunction(set, std::string(profile.strings[function.name]),
                std::string(profile.strings[function.file]));
  }
  std::vector<uintptr_t> addresses;
  for (const Frame& frame : profile.frames) {
    addresses.push_back(AddPlace(set.code[Index(frame.function)]));
  }
  for (const Thread& thread : profile.threads) {
    for (StackId stack : thread.samples.stacks) {
      if (set.stacks.size() == most) break;
      std::vector<uintptr_t>& frames = set.stacks.emplace_back();
      for (; stack != StackId::kEmpty; stack = profile.stacks.parent(stack)) {
        frames.push_back(addresses[Index(profile.stacks.frame(stack))]);
      }
    }
  }
  return set;
}

// With some to spare, since not every millisecond has a sample.
std::string SecondsFor(size_t ticks) {
  return std::to_string(ticks * 12 / 10'000);
}

}  // namespace

TickSet ShortCompilerTicks() {
  return RecordedTicks("g++ on one file",
                       {"g++", "-std=c++20", "-O2", "-S", "-o", "/dev/null",
                        "bench/record/programs/compile_me.cc"},
                       SIZE_MAX);
}

TickSet CompilerTicks(size_t count) {
  return RecordedTicks(
      "g++",
      {"bash", "bench/record/programs/compile_for.sh", SecondsFor(count)},
      count);
}

TickSet LinterTicks(size_t count) {
  return RecordedTicks("luacheck",
                       {"lua5.4", "-e",
                        "local work = "
                        "dofile('bench/record/programs/"
                        "workloads.lua').luacheck\nwhile os.clock() < " +
                            SecondsFor(count) + " do work() end"},
                       count);
}

TickSet RandomTicks() {
  TickSet set = {"random stacks"};
  std::vector<uintptr_t> places;
  for (int function = 0; function < 2000; ++function) {
    AddFunction(set, "function" + std::to_string(function), "random.js");
    for (int call = 0; call < 4; ++call)
      places.push_back(AddPlace(set.code.back()));
  }
  std::mt19937_64 random(1);
  set.stacks.assign(10'000, std::vector<uintptr_t>(50));
  for (std::vector<uintptr_t>& stack : set.stacks) {
    for (uintptr_t& address : stack) address = places[random() % places.size()];
  }
  return set;
}

TickSet WideTicks(size_t children) {
  TickSet set = {"one parent"};
  const uintptr_t parent = AddFunction(set, "parent", "wide.js");
  for (size_t child = 0; child < children; ++child) {
    set.stacks.push_back(
        {AddFunction(set, "child" + std::to_string(child), "wide.js"), parent});
  }
  return set;
}

}  // namespace tickwell::bench
