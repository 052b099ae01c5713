#include "profiler/doctor/checks.h"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "profiler/base/files.h"
#include "profiler/doctor/engine_trial.h"
#include "profiler/launch/library_folder.h"
#include "profiler/process/access.h"
#include "profiler/record/os/linux_clock.h"
#include "profiler/record/outside/perf_rings.h"
#include "tickwell/hashtable/mimalloc_allocator.h"
#include "tickwell/tickwell.h"

namespace tickwell::doctor {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLibraries[] = {
    "libtickwell.so",        "libtickwell_preload.so", "libtickwell_lua.so",
    "libtickwell_luajit.so", "libtickwell_cpython.so", "libtickwell_node.so",
    "libtickwell_heap.so",   "libtickwell_locks.so"};

Check CheckLibraries(const fs::path& folder) {
  std::vector<const char*> missing;
  for (const char* name : kLibraries) {
    std::error_code error;
    if (!fs::exists(folder / name, error)) missing.push_back(name);
  }
  if (missing.empty()) {
    return {"libraries", true, fmt::format("all are in {}", folder.native())};
  }
  return {"libraries", false,
          fmt::format("{} lacks {}", folder.native(), fmt::join(missing, ", ")),
          "Unpack the whole package, and keep bin/ beside lib/."};
}

std::string RemedyForPerf() {
  const std::string level =
      ReadFile("/proc/sys/kernel/perf_event_paranoid").value_or("");
  if (level.empty()) return "Use a kernel built with CONFIG_PERF_EVENTS.";
  std::vector<std::string> steps;
  const std::string status = ReadFile("/proc/self/status").value_or("");
  if (status.find("\nSeccomp:\t2") != std::string::npos) {
    steps.emplace_back(
        "A seccomp filter is in force: have it allow perf_event_open.");
  }
  if (const long number = std::strtol(level.c_str(), nullptr, 10); number > 2) {
    steps.push_back(fmt::format(
        "Run `sudo sysctl kernel.perf_event_paranoid=2`; it is {}.", number));
  }
  if (steps.empty()) {
    return "Have the sandbox or security module allow perf_event_open.";
  }
  return fmt::to_string(fmt::join(steps, " "));
}

std::string RemedyForTimer() {
  return "Allow timer_create, unblock SIGURG, and raise `ulimit -i`: each "
         "thread's timer counts as a pending signal.";
}

Check CheckEngine(const fs::path& library, const char* subject, uint32_t engine,
                  std::string (*remedy)()) {
  const Result<double> rate = TryEngine(library, engine);
  if (!rate) return {subject, false, rate.error().message, remedy()};
  return {
      subject, true,
      fmt::format("sampled at {:.0f} Hz when asked for {}", *rate, kTrialHz)};
}

// Our messages have the form "cause; remedy".
Check Failed(const char* subject, const std::string& message) {
  const size_t split = message.rfind("; ");
  if (split == std::string::npos) return {subject, false, message};
  std::string remedy = message.substr(split + 2) + ".";
  remedy[0] = static_cast<char>(std::toupper(remedy[0]));
  return {subject, false, message.substr(0, split), remedy};
}

Check CheckAttaching() {
  if (const Status readable = CheckOwnProcessesAreReadable(); !readable)
    return Failed("attaching", readable.error().message);
  return {"attaching", true,
          CanReadAnyProcess() ? "any process can be read"
                              : "this user's dumpable processes can be read; "
                                "others need CAP_SYS_PTRACE"};
}

Check CheckOutsideEngine() {
  if (!CheckPerfAllowed()) {
    return {"outside engine", false,
            "without perf it gets only script frames of running threads",
            RemedyForPerf()};
  }
  const auto rings = PerfRings::Open(1'000'000);
  if (!rings) return Failed("outside engine", rings.error().message);
  return {"outside engine", true,
          (*rings)->sees_kernel()
              ? "perf's rings can be locked, and system time is placed"
              : "perf's rings can be locked; system time is counted but not "
                "placed"};
}

Check CheckMimalloc() {
  if (UsingMimalloc()) return {"mimalloc", true, "libmimalloc.so.2 loads"};
  return {"mimalloc", false,
          "it is missing or address space is limited, so the library will use "
          "malloc",
          "Install it (libmimalloc2.0 on Debian), and lift any `ulimit -v`, to "
          "keep the profiler out of "
          "its host's heap."};
}

}  // namespace

Diagnosis Diagnose() {
  const fs::path folder = LibraryFolder();
  const Check libraries = CheckLibraries(folder);
  Diagnosis diagnosis = {.checks = {libraries}};
  const fs::path library = folder / kLibraries[0];
  if (std::error_code error; fs::exists(library, error)) {
    const Check perf =
        CheckEngine(library, "perf engine", TW_ENGINE_PERF, RemedyForPerf);
    const Check timer =
        CheckEngine(library, "timer engine", TW_ENGINE_TIMER, RemedyForTimer);
    diagnosis.checks.insert(diagnosis.checks.end(), {perf, timer});
    diagnosis.can_record = libraries.passed && (perf.passed || timer.passed);
  }
  diagnosis.checks.insert(
      diagnosis.checks.end(),
      {CheckAttaching(), CheckOutsideEngine(), CheckMimalloc()});
  return diagnosis;
}

}  // namespace tickwell::doctor
