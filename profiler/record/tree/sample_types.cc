#include "profiler/record/tree/sample_types.h"

namespace tickwell {
namespace {

struct SampleType {
  bool Modes::*is_wanted;
  const char* name;
  const char* unit;
  double RowWeights::*field;
};

// A profile's first is its default.
constexpr SampleType kSampleTypes[] = {
    {&Modes::cpu, "cpu", "nanoseconds", &RowWeights::cpu_ns},
    {&Modes::wall, "wall", "nanoseconds", &RowWeights::wall_ns},
    {&Modes::tasks, "tasks", "nanoseconds", &RowWeights::task_ns},
    {&Modes::alloc, "alloc_space", "bytes", &RowWeights::allocated_bytes},
    {&Modes::alloc, "inuse_space", "bytes", &RowWeights::live_bytes},
    {&Modes::alloc, "alloc_objects", "count", &RowWeights::allocated_objects},
    {&Modes::alloc, "inuse_objects", "count", &RowWeights::live_objects},
    {&Modes::lock, "lock", "nanoseconds", &RowWeights::lock_wait_ns},
    {&Modes::lock, "lock_holder", "nanoseconds", &RowWeights::lock_hold_ns}};

}  // namespace

SampleTypes::SampleTypes(const Modes& modes) {
  for (const SampleType& type : kSampleTypes) {
    if (!(modes.*type.is_wanted)) continue;
    types_.push_back({type.name, type.unit});
    fields_.push_back(type.field);
  }
}

std::string NameOfModes(const Modes& modes) {
  std::string names;
  for (const NamedMode& mode : kNamedModes) {
    if (modes.*mode.is_on) (names += names.empty() ? "" : ",") += mode.name;
  }
  return names;
}

}  // namespace tickwell
