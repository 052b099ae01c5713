// Systems that refuse what the library asks for.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <thread>

#include "tests/support/seccomp.h"
#include "tests/torture/scenes/scene.h"

namespace tickwell::torture {
namespace {

void Limit(int resource, rlim_t most) {
  const rlimit limit = {most, most};
  Require(setrlimit(resource, &limit) == 0, "a limit is set");
}

std::string FullFile() { return scratch_folder + "/full.tw"; }

void WriteToFullFile(tw_profile_options& options) {
  static const std::string path = FullFile();
  options.path = path.c_str();
}

void FillTheDisk() {
  Require(unlink(FullFile().c_str()) == 0 &&
              symlink("/dev/full", FullFile().c_str()) == 0,
          "the disk is full");
}

// A write past this limit raises SIGXFSZ, which would end the host.
void LimitFileSize() { Limit(RLIMIT_FSIZE, 200); }

uint64_t SaveRound(uint64_t seed) {
  const tw::Profile profile = tw::StartProfile();
  seed = ChurnRound(seed);
  tw_profile_save(profile.get(), (scratch_folder + "/saved.json").c_str(),
                  nullptr);
  return seed;
}

void UseUpDescriptors(tw_profile_options&) {
  Limit(RLIMIT_NOFILE, 16);
  for (int i = 0; i < 30; ++i) std::thread(pause).detach();
}

uint64_t OpenRound(uint64_t seed) {
  const int fd = open("/dev/null", O_RDONLY);
  Require(fd >= 0, "the host can open a file");
  close(fd);
  return ChurnRound(seed);
}

// As a container does.
void DenyPerf(tw_profile_options& options) {
  Require(testing::DenySystemCall(SYS_perf_event_open), "perf is denied");
  Require(tw::StartProfile({.engine = TW_ENGINE_PERF}) == nullptr,
          "the perf engine is refused");
  options.engine = TW_ENGINE_AUTO;
}

// As an older container does.
void DenyNewerCalls(tw_profile_options&) {
  Require(testing::DenySystemCall(SYS_process_vm_readv) &&
              testing::DenySystemCall(SYS_close_range),
          "the calls are denied");
}

// The test preloads a stand-in for mimalloc, which only the library uses.
template <int kOneIn>
void FailAllocations() {
  auto* one_in = static_cast<int*>(dlsym(RTLD_DEFAULT, "failing_one_in"));
  Require(one_in != nullptr, "failing_mimalloc.so is loaded");
  __atomic_store_n(one_in, kOneIn, __ATOMIC_RELAXED);
}

}  // namespace

std::vector<Scene> ShortageScenes() {
  return {{"full_disk", ChurnRound, WriteToFullFile, FillTheDisk},
          {"file_size_limit", SaveRound, WriteToFullFile, LimitFileSize},
          {"few_descriptors", OpenRound, UseUpDescriptors},
          {"perf_denied", ChurnRound, DenyPerf},
          {"newer_calls_denied", FiberRound, DenyNewerCalls},
          {"failing_allocations", BusyRuntimeRound, nullptr,
           FailAllocations<150>, true},
          {"failing_allocations_often", BusyRuntimeRound, nullptr,
           FailAllocations<12>, true}};
}

}  // namespace tickwell::torture
