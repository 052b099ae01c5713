#include "profiler/analysis/thread_states.h"

#include <algorithm>
#include <numeric>

#include "profiler/analysis/costs.h"
#include "profiler/analysis/own_code.h"
#include "profiler/analysis/stacks.h"
#include "profiler/model/naming.h"

namespace tickwell {
namespace {

// What an idle thread's wait takes of the thread's own time: if it is unbroken,
// and if the thread may have woken in between.
constexpr double kUnbrokenIdleShare = 0.95;
constexpr double kBrokenIdleShare = 0.98;
// A pool may start late, but a short-lived thread that waits once is at work.
constexpr double kIdleShareOfRecording = 0.5;

struct Stay {
  StackId stack = StackId::kEmpty;
  double weight = 0;
};

// The heaviest run of rows that have one stack, in the order of `keys`.
template <typename Key>
Stay LongestStay(const Profile& profile, const Samples& samples,
                 const std::vector<Key>& keys) {
  std::vector<uint32_t> rows(keys.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::sort(rows, {}, [&](uint32_t row) { return keys[row]; });
  Stay longest;
  Stay stay;
  for (const uint32_t row : rows) {
    const double weight = CostOfSample(profile, samples, row).weight;
    if (weight == 0) continue;
    if (samples.stacks[row] != stay.stack) stay = {samples.stacks[row]};
    stay.weight += weight;
    if (stay.weight > longest.weight) longest = stay;
  }
  return longest;
}

// Queues and pools are built from locks too: Python's standard library waits
// for work on a plain lock, and a C program on a semaphore.
bool WaitsForAMutex(const Profile& profile, StackId stack) {
  bool is_semaphore = false;
  for (; stack != StackId::kEmpty; stack = profile.stacks.parent(stack)) {
    const Frame& frame = profile.frames[profile.stacks.frame(stack)];
    const Function& function = profile.functions[frame.function];
    const bool is_script = function.kind == FunctionKind::kScript;
    if (OwnerOf(profile, frame) == CodeOwner::kProgram) {
      return is_script || !is_semaphore;
    }
    if (is_script) return false;
    is_semaphore |=
        profile.strings[function.name].find("sem_") != std::string_view::npos;
  }
  return !is_semaphore;
}

// Without its waits for a CPU, which say more of the machine than of the
// thread.
double OwnTime(const Profile& profile, const Samples& samples) {
  double time_ns = 0;
  for (size_t row = 0; row < samples.size(); ++row) {
    if (WaitKindOf(profile, samples.stacks[row]) ==
        WaitKindOf(Category::kRunnable))
      continue;
    time_ns += CostOfSample(profile, samples, row).weight;
  }
  return time_ns;
}

bool IsIdle(const Profile& profile, const Thread& thread, double recording_ns) {
  const Samples& samples = thread.samples;
  const Stay heaviest = LongestStay(profile, samples, samples.stacks);
  const WaitKind* wait = WaitKindOf(profile, heaviest.stack);
  if (wait == nullptr ||
      heaviest.weight < kIdleShareOfRecording * recording_ns) {
    return false;
  }
  const Category cause = wait->category;
  if (cause == Category::kRunnable || cause == Category::kGil ||
      (cause == Category::kLock && WaitsForAMutex(profile, heaviest.stack))) {
    return false;
  }
  const double life_ns = OwnTime(profile, samples);
  // A pool may wake to look for work, but a thread that reads again and again
  // is busy. Only a timeline tells that from one long read.
  const bool may_wake = cause == Category::kCondition ||
                        cause == Category::kSleep || samples.times_ns.empty();
  if (may_wake && heaviest.weight >= kBrokenIdleShare * life_ns) return true;
  return LongestStay(profile, samples, samples.times_ns).weight >=
         kUnbrokenIdleShare * life_ns;
}

}  // namespace

std::optional<std::string_view> ParseThreadState(std::string_view name) {
  const std::string lower = LowerCase(name);
  if (lower == kRunningState) return kRunningState;
  for (const WaitKind& kind : kWaitKinds) {
    if (lower == kind.state || lower == LowerCase(CategoryName(kind.category)))
      return kind.state;
  }
  return std::nullopt;
}

bool IsInState(const WaitKind* wait, std::string_view state) {
  if (wait == nullptr) return state == kRunningState;
  return state == wait->state ||
         (state == "blocked" && wait->category != Category::kRunnable);
}

std::vector<const WaitKind*> WaitsOfStacks(const Profile& profile) {
  if (std::ranges::none_of(kWaitKinds, [&](const WaitKind& kind) {
        return profile.strings.Find(kind.frame).has_value();
      })) {
    return {};
  }
  std::vector<const WaitKind*> waits(profile.stacks.size());
  for (uint32_t row = 1; row < waits.size(); ++row) {
    waits[row] = WaitKindOf(profile, StackId{row});
  }
  return waits;
}

bool MarksWaits(const Profile& profile) {
  const std::vector<const WaitKind*> waits = WaitsOfStacks(profile);
  for (uint32_t row = 1; row < waits.size(); ++row) {
    const Frame& frame = profile.frames[profile.stacks.frame(StackId{row})];
    if (waits[row] != nullptr && frame.category != Category::kIdle) return true;
  }
  return false;
}

std::vector<bool> IdleThreads(const Profile& profile) {
  double recording_ns = 0;
  for (const Thread& thread : profile.threads) {
    recording_ns =
        std::max(recording_ns, CostOfThreads(profile, {&thread, 1}).weight);
  }
  // Threads that were pooled, or merged from several files, weigh more.
  if (profile.recording.duration_ns > 0) {
    recording_ns =
        std::min<double>(recording_ns, profile.recording.duration_ns);
  }
  std::vector<bool> idle;
  idle.reserve(profile.threads.size());
  for (const Thread& thread : profile.threads) {
    idle.push_back(IsIdle(profile, thread, recording_ns));
  }
  return idle;
}

}  // namespace tickwell
