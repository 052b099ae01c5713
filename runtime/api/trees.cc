// Reading a stopped profile inside the program.

#include "profiler/record/recorder.h"
#include "runtime/api/boundary.h"
#include "runtime/api/call_trees.h"
#include "runtime/api/own_symbols.h"

namespace tickwell::api {
namespace {

Outcome CheckIsReadable(const tw_profile* profile, const void* out) {
  if (profile == nullptr || out == nullptr) return NullArgument();
  if (!Recorder::Get().IsRunning(*profile->run)) return {};
  return Refuse(TW_CONFLICT, "the profile is running; use a snapshot");
}

// Threads that ask at once each make one, so none holds a lock meanwhile.
template <typename Made, typename Make>
const Made& MadeOnce(std::atomic<const Derived*>& slot, Make make) {
  if (slot == nullptr) {
    auto made = std::make_unique<const Made>(make());
    const Derived* none = nullptr;
    if (slot.compare_exchange_strong(none, made.get())) return *made.release();
  }
  return static_cast<const Made&>(*slot);
}

}  // namespace
}  // namespace tickwell::api

using namespace tickwell;
using namespace tickwell::api;

tw_status tw_profile_trees(tw_profile* profile, const tw_thread_tree** first) {
  return Guard(__func__, [&]() -> Outcome {
    TW_RETURN_IF_ERROR(CheckIsReadable(profile, first));
    *first = MadeOnce<CallTrees>(profile->trees, [&] {
               return NameOwnFrames(profile->run->result, Naming::kFinal);
             }).first();
    return {};
  });
}

tw_status tw_profile_counters(tw_profile* profile, const tw_counter** first) {
  return Guard(__func__, [&]() -> Outcome {
    TW_RETURN_IF_ERROR(CheckIsReadable(profile, first));
    *first = MadeOnce<CounterList>(profile->counters, [&] {
               return profile->run->result.recording.counters;
             }).first();
    return {};
  });
}
