#include "profiler/doctor/engine_trial.h"

#include <absl/cleanup/cleanup.h>
#include <dlfcn.h>

#include <ctime>
#include <vector>

#include "tickwell/tickwell.h"

#define TW_FIND(library, name) \
  reinterpret_cast<decltype(&(name))>(dlsym(library, #name))

namespace tickwell::doctor {
namespace {

constexpr double kTrialSeconds = 0.25;

double ThreadCpuSeconds() {
  timespec time = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

// Mostly in user mode, which is all that the perf engine sees.
void KeepBusy() {
  const double end = ThreadCpuSeconds() + kTrialSeconds;
  while (ThreadCpuSeconds() < end) {
    for (int step = 0; step < 500'000; ++step) asm volatile("");
  }
}

uint64_t CountTicks(const tw_thread_tree* tree) {
  std::vector<const tw_node*> waiting;
  for (; tree != nullptr; tree = tree->next) waiting.push_back(tree->root);
  uint64_t ticks = 0;
  while (!waiting.empty()) {
    const tw_node* node = waiting.back();
    waiting.pop_back();
    if (node == nullptr) continue;
    ticks += node->self_ticks;
    waiting.push_back(node->first_child);
    waiting.push_back(node->next_sibling);
  }
  return ticks;
}

}  // namespace

Result<double> TryEngine(const std::string& library, uint32_t engine) {
  void* loaded = dlopen(library.c_str(), RTLD_NOW);
  if (loaded == nullptr) return Fail("{}", dlerror());
  const auto start = TW_FIND(loaded, tw_profile_start);
  const auto stop = TW_FIND(loaded, tw_profile_stop);
  const auto trees = TW_FIND(loaded, tw_profile_trees);
  const auto release = TW_FIND(loaded, tw_profile_free);
  const auto last_error = TW_FIND(loaded, tw_last_error);
  if (!start || !stop || !trees || !release || !last_error) {
    return Fail("{} is not Tickwell's library", library);
  }

  const tw_profile_options options = {
      .size = sizeof(options), .frequency_hz = kTrialHz, .engine = engine};
  tw_profile* profile = nullptr;
  if (start(&options, &profile) != TW_OK) return Fail("{}", last_error());
  const absl::Cleanup releaser = [&] { release(profile); };
  KeepBusy();
  const tw_thread_tree* first = nullptr;
  if (stop(profile) != TW_OK || trees(profile, &first) != TW_OK) {
    return Fail("{}", last_error());
  }
  const uint64_t ticks = CountTicks(first);
  if (ticks == 0) return Fail("it started, but took no sample");
  return ticks / kTrialSeconds;
}

}  // namespace tickwell::doctor
