// Runs a scene without the profiler, and then under it at the highest rate.
//
//   host                               lists the scenes
//   host SCENE ENGINE SECONDS FOLDER   prints the samples taken, and exits 42
//
// With the engine "manual", the ticks come from `tickwell record` instead.
//
// Every round must give the result that it gave before, and every signal must
// end as a sample or in a counter.

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <thread>
#include <utility>

#include "tests/torture/scenes/scene.h"

namespace {

using namespace tickwell::torture;

constexpr int kWorkers = 3;
constexpr int kExitPassed = 42;
constexpr int kExitNoEngine = 77;

void (*library_handler)(int, siginfo_t*, void*) = nullptr;
std::atomic<uint64_t> signals_delivered = 0;

void CountSignal(int signal, siginfo_t* info, void* context) {
  if (info->si_code != SI_TKILL) ++signals_delivered;
  library_handler(signal, info, context);
}

std::vector<Scene> AllScenes() {
  std::vector<Scene> all;
  for (const auto list : {ContentionScenes, LanguageScenes, ProcessScenes,
                          RuntimeScenes, ShortageScenes, StackScenes}) {
    for (const Scene& scene : list()) all.push_back(scene);
  }
  return all;
}

// Only workers take ticks, so that none is on its way when the count ends.
void MaskTicks(int how) {
  sigset_t ticks;
  sigemptyset(&ticks);
  sigaddset(&ticks, SIGURG);
  sigaddset(&ticks, SIGWINCH);
  pthread_sigmask(how, &ticks, nullptr);
}

using Results = std::array<uint64_t, 6>;

void RunWorkers(const Scene& scene, const Results& expected, double seconds) {
  const uint64_t end_ns = tw_now_ns() + static_cast<uint64_t>(seconds * 1e9);
  std::vector<std::jthread> workers;
  for (size_t first = 0; first < kWorkers; ++first) {
    workers.emplace_back([&, first] {
      MaskTicks(SIG_UNBLOCK);
      tw_thread_current();
      // Long enough for the collector to give this thread its perf event.
      tw_flush(60'000);
      for (size_t turn = 0; turn < 2 || tw_now_ns() < end_ns; ++turn) {
        const size_t seed = (2 * first + turn) % expected.size();
        Require(scene.round(seed) == expected[seed],
                "a round's result is unchanged");
      }
    });
  }
  workers.clear();
}

// Returns the number of samples.
uint64_t CheckCounts(tw_profile* profile) {
  const tw_counter* counter = nullptr;
  Require(tw_profile_counters(profile, &counter) == TW_OK,
          "there are counters");
  std::map<std::string, uint64_t> counts;
  for (; counter != nullptr; counter = counter->next)
    counts[counter->name] = counter->value;
  uint64_t accounted = 0;
  for (const char* name : {"samples", "ring_full", "throttled", "thread_busy",
                           "thread_unknown", "empty_ticks"}) {
    accounted += counts[name];
  }
  if (accounted != signals_delivered) {
    fprintf(stderr, "signals %lu\n", signals_delivered.load());
    for (const auto& [name, value] : counts)
      fprintf(stderr, "%s %lu\n", name.c_str(), value);
  }
  Require(accounted == signals_delivered, "every signal is accounted for");
  // A walker that returns garbage is told so.
  Require(
      counts["embedder_mistakes"] == 0 || counts["stray_stack_addresses"] != 0,
      "the scene makes no mistake");
  return counts["samples"];
}

int Play(const Scene& scene, uint32_t engine, double seconds) {
  tw_profile_options options = {.flags = TW_PROFILE_NO_TIMELINE,
                                .frequency_hz = 10'000,
                                .engine = engine,
                                .overhead_percent = 50};
  if (tw::StartProfile({.engine = engine, .signal = SIGWINCH}) == nullptr)
    return kExitNoEngine;
  if (scene.prepare != nullptr) scene.prepare(options);
  const bool is_recorded = engine == TW_ENGINE_MANUAL;
  if (is_recorded) {
    options.engine = engine;
    options.mode = TW_MODE_CPU;
    options.flags &= ~TW_PROFILE_TASKS;
  }
  Results expected;
  for (size_t seed = 0; seed < expected.size(); ++seed)
    expected[seed] = scene.round(seed);

  MaskTicks(SIG_BLOCK);
  signals_delivered = 0;
  const tw::Profile profile = tw::StartProfile(options);
  Require(profile != nullptr, "the profile starts");
  if (scene.begin != nullptr) scene.begin();
  RunWorkers(scene, expected, seconds);
  const tw_status stopped = tw_profile_stop(profile.get());
  if (scene.starves_the_library) {
    puts("0");
    return kExitPassed;
  }
  Require((stopped == TW_OK) == (options.path == nullptr),
          "a failed write is reported");
  if (!is_recorded) printf("%lu\n", CheckCounts(profile.get()));
  return kExitPassed;
}

}  // namespace

// Puts CountSignal in front of the library's handler, unknown to the library.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int sigaction(int signal, const struct sigaction* action,
              struct sigaction* old) noexcept {
  struct sigaction counting = {};
  if (signal == SIGURG && action != nullptr &&
      (action->sa_flags & SA_SIGINFO) != 0) {
    counting = *action;
    library_handler = std::exchange(counting.sa_sigaction, CountSignal);
    action = &counting;
  }
  // The next may be ThreadSanitizer's, which must see every handler.
  static const auto next =
      reinterpret_cast<decltype(&sigaction)>(dlsym(RTLD_NEXT, "sigaction"));
  const int result = next(signal, action, old);
  if (result == 0 && old != nullptr && old->sa_sigaction == CountSignal)
    old->sa_sigaction = library_handler;
  return result;
}

int main(int count, char** arguments) {
  for (const Scene& scene : AllScenes()) {
    if (count != 5) {
      puts(scene.name);
    } else if (std::string_view(arguments[1]) == scene.name) {
      const double seconds = atof(arguments[3]);
      alarm(static_cast<unsigned>(2 * seconds) + 100);  // Ends a hang.
      scratch_folder = arguments[4];
      return Play(scene,
                  std::string_view(arguments[2]) == "perf" ? TW_ENGINE_PERF
                  : std::string_view(arguments[2]) == "timer"
                      ? TW_ENGINE_TIMER
                      : TW_ENGINE_MANUAL,
                  seconds);
    }
  }
  return 0;
}
