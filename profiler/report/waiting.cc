#include "profiler/report/waiting.h"

#include <algorithm>
#include <array>
#include <utility>

#include "profiler/analysis/own_code.h"
#include "profiler/analysis/thread_states.h"
#include "profiler/base/tables.h"
#include "profiler/formats/writing.h"

namespace tickwell {
namespace {

constexpr std::string_view kHolderType = "lock_holder";

// The column that says who held the locks of the default one, if any does.
std::optional<size_t> HolderColumn(const Profile& profile) {
  const std::string shown = DefaultWeightType(profile).type;
  const auto& types = profile.weight_types;
  const auto holder = std::ranges::find(types, kHolderType, &WeightType::type);
  if (holder == types.end() || (shown != "lock" && shown != kHolderType)) {
    return std::nullopt;
  }
  return holder - types.begin();
}

// The other types, such as "cpu" beside "wall", have nothing to say of waits.
bool HasStates(const Profile& profile) {
  const auto [type, unit] = DefaultWeightType(profile);
  return type != "cpu" && type != kHolderType && unit != "bytes" &&
         !type.ends_with("_objects") && MarksWaits(profile);
}

class SiteSums {
 public:
  SiteSums(const Profile& profile, const std::vector<StackId>& own_parts)
      : profile_(profile), own_parts_(own_parts) {}

  // All of a thread's rows must be added in one go.
  void Add(const Thread& thread, size_t row, const WaitKind* wait, Cost cost) {
    WaitSite site = {.wait = wait};
    const StackId own = own_parts_[Index(thread.samples.stacks[row])];
    if (own != StackId::kEmpty) {
      const Frame& frame = profile_.frames[profile_.stacks.frame(own)];
      site.function = frame.function;
      site.line = frame.line;
    }
    const Key key = {site.function ? Index(*site.function) + 1 : 0, site.line,
                     wait == nullptr ? 0 : Index(wait->category)};
    const auto [slot, is_new] = rows_.try_emplace(key, sites_.size());
    if (is_new) {
      sites_.push_back(site);
      latest_threads_.emplace_back();
    }
    sites_[slot->second].cost += cost;
    sites_[slot->second].thread_count +=
        std::exchange(latest_threads_[slot->second], &thread) != &thread;
  }

  std::vector<WaitSite> Ranked() && {
    std::ranges::stable_sort(sites_, std::greater(), [](const WaitSite& site) {
      return site.cost.weight;
    });
    return std::move(sites_);
  }

 private:
  using Key = std::tuple<uint32_t, uint32_t, uint32_t>;

  const Profile& profile_;
  const std::vector<StackId>& own_parts_;
  Map<Key, size_t, "sites of waits"> rows_;
  std::vector<WaitSite> sites_;
  std::vector<const Thread*> latest_threads_;  // By site.
};

void AddHolders(const Profile& profile, size_t column,
                const std::vector<StackId>& own_parts, Waiting& waiting) {
  SiteSums holders(profile, own_parts);
  for (const Thread& thread : profile.threads) {
    for (size_t row = 0; row < thread.samples.size(); ++row) {
      const Cost cost = CostInColumn(thread.samples, column, row);
      if (!cost.empty()) holders.Add(thread, row, nullptr, cost);
      waiting.held += cost;
    }
  }
  waiting.holders = std::move(holders).Ranked();
}

// Takes away the column of states that NoteStates added.
void AddStatesAndWaits(Profile& profile, const std::vector<StackId>& own_parts,
                       Waiting& waiting) {
  std::array<StateCost, kCategoryCount> states;
  SiteSums waits(profile, own_parts);
  SiteSums idle_waits(profile, own_parts);
  for (size_t i = 0; i < profile.threads.size(); ++i) {
    Thread& thread = profile.threads[i];
    for (size_t row = 0; row < thread.samples.size(); ++row) {
      const Cost cost = CostOfSample(profile, thread.samples, row);
      if (cost.empty()) continue;
      const auto category =
          static_cast<uint8_t>(thread.samples.weights.back()[row]);
      StateCost& state = states[category];
      state.wait = WaitKindOf(Category{category});
      state.cost += cost;
      if (waiting.is_idle[i]) state.idle += cost;
      if (state.wait == nullptr) continue;
      (waiting.is_idle[i] ? idle_waits : waits)
          .Add(thread, row, state.wait, cost);
    }
    thread.samples.weights.pop_back();
  }
  for (const StateCost& state : states) {
    if (!state.cost.empty()) waiting.states.push_back(state);
  }
  std::ranges::stable_sort(
      waiting.states, std::greater(),
      [](const StateCost& state) { return state.cost.weight; });
  waiting.waits = std::move(waits).Ranked();
  waiting.idle_waits = std::move(idle_waits).Ranked();
}

}  // namespace

WaitTracker::WaitTracker(Profile& profile)
    : profile_(profile), has_states_(HasStates(profile)) {
  // Tasks overlap, and a lock profile holds only a part of a thread's time.
  const std::string type = DefaultWeightType(profile).type;
  if (!has_states_ || (type != "wall" && type != "time")) return;
  const std::vector<bool> idle = IdleThreads(profile);
  for (size_t i = 0; i < idle.size(); ++i) {
    const Thread& thread = profile.threads[i];
    if (idle[i])
      idle_threads_.emplace_back(thread.pid, thread.tid, thread.name);
  }
  std::ranges::sort(idle_threads_);
}

void WaitTracker::NoteStates() {
  if (!has_states_) return;
  const std::vector<const WaitKind*> waits = WaitsOfStacks(profile_);
  for (Thread& thread : profile_.threads) {
    std::vector<double>& states = thread.samples.weights.emplace_back();
    for (const StackId stack : thread.samples.stacks) {
      const WaitKind* wait = waits[Index(stack)];
      states.push_back(Index(wait ? wait->category : Category::kOther));
    }
  }
}

// If all are idle, then their waits are the answer.
std::vector<bool> WaitTracker::ThreadsToSetApart() const {
  std::vector<bool> idle(profile_.threads.size());
  bool has_others = false;
  for (size_t i = 0; i < idle.size() && !idle_threads_.empty(); ++i) {
    const Thread& thread = profile_.threads[i];
    if (CostOfThreads(profile_, {&thread, 1}).empty()) continue;
    idle[i] = std::ranges::binary_search(
        idle_threads_, ThreadKey{thread.pid, thread.tid, thread.name});
    has_others |= !idle[i];
  }
  return has_others ? idle : std::vector<bool>(idle.size());
}

Waiting WaitTracker::Finish() {
  Waiting waiting = {.is_idle = ThreadsToSetApart()};
  const std::optional<size_t> holders = HolderColumn(profile_);
  if (!has_states_ && !holders) return waiting;
  const std::vector<StackId> own_parts = OwnPartsOfStacks(profile_);
  if (has_states_) AddStatesAndWaits(profile_, own_parts, waiting);
  if (holders) AddHolders(profile_, *holders, own_parts, waiting);
  return waiting;
}

}  // namespace tickwell
