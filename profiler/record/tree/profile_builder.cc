#include "profiler/record/tree/profile_builder.h"

#include <algorithm>

#include "profiler/record/tree/memory_estimate.h"

namespace tickwell {
namespace {

std::optional<RawFrame> FrameOfState(const Tick& tick) {
  const uint32_t state = tick.header.vm_state;
  if (state != TW_STATE_GC && state != TW_STATE_COMPILER) return std::nullopt;
  return RemarkFrame(state == TW_STATE_GC ? Remark::kCollectingGarbage
                                          : Remark::kCompiling,
                     0)
      .raw;
}

}  // namespace

ProfileBuilder::ProfileBuilder(CodeRegistry& registry,
                               const VmStateNames& vm_states, Counts& counts,
                               Options options)
    : registry_(registry),
      vm_state_names_(vm_states),
      counts_(counts),
      options_(options),
      resolver_(registry, profile_, counts) {}

ProfileBuilder::Lane ProfileBuilder::AddThread(Thread thread) {
  if (over_limit_thread_) return {*over_limit_thread_};
  const auto index = static_cast<uint32_t>(profile_.threads.size());
  if (is_frozen()) thread.name = "[over limit]";
  profile_.threads.push_back(std::move(thread));
  if (options_.logs_updates) newly_named_threads_.push_back(index);
  if (is_frozen()) over_limit_thread_ = index;
  return {index};
}

void ProfileBuilder::Rename(const Lane& lane, const std::string& name) {
  if (lane.thread == over_limit_thread_) return;
  profile_.threads[lane.thread].name = name;
  if (options_.logs_updates) newly_named_threads_.push_back(lane.thread);
}

Sample ProfileBuilder::Intern(Lane& lane, const Tick& tick) {
  const std::optional<RawFrame> state = FrameOfState(tick);
  if (!is_frozen()) {
    lane.last_stack = lane.path.Add(tick.frames, registry_.epoch(), resolver_);
    return EndStack(
        lane,
        state ? resolver_.Push(lane.last_stack, resolver_.Resolve(*state))
              : lane.last_stack,
        tick);
  }
  resolver_.Trim();
  std::optional<StackId> stack = StackId::kEmpty;
  for (size_t i = tick.frames.size(); stack && i-- > 0;) {
    stack = resolver_.Follow(*stack, tick.frames[i]);
  }
  lane.last_stack = stack.value_or(*over_limit_);
  if (stack && state) stack = resolver_.Follow(*stack, *state);
  return EndStack(lane, stack, tick);
}

Sample ProfileBuilder::InternAtLastStack(const Lane& lane, const Tick& tick) {
  return EndStack(lane, lane.last_stack, tick);
}

// Only a frozen profile can lack the stack.
Sample ProfileBuilder::EndStack(const Lane& lane, std::optional<StackId> stack,
                                const Tick& tick) {
  if (stack && tick.header.wait != Wait::kNone) {
    const FrameId wait = resolver_.FrameOfWait(tick.header.wait);
    stack = is_frozen() ? profile_.stacks.Find(*stack, wait)
                        : profile_.stacks.Intern(*stack, wait);
  }
  return is_frozen() ? DescribeIfKnown(lane, stack, tick)
                     : Describe(*stack, tick);
}

Sample ProfileBuilder::Describe(StackId stack, const Tick& tick) {
  Sample sample = {.stack = stack,
                   .vm_state = NameOfVmState(tick.header.vm_state)};
  if (tick.labels.empty()) return sample;
  LabelSet labels;
  for (const LabelView& label : tick.labels) {
    labels.push_back({profile_.strings.Intern(label.key),
                      profile_.strings.Intern(label.value)});
  }
  sample.labels = profile_.InternLabels(std::move(labels));
  return sample;
}

Sample ProfileBuilder::DescribeIfKnown(const Lane& lane,
                                       std::optional<StackId> stack,
                                       const Tick& tick) {
  const std::optional<LabelSetId> labels = FindLabels(tick.labels);
  if (stack && labels) {
    const Sample sample = {.stack = *stack,
                           .vm_state = NameOfVmState(tick.header.vm_state),
                           .labels = *labels};
    if (!options_.keeps_rows || rows_.Has(lane.thread, sample)) return sample;
  }
  ++counts_[Count::kOverLimit];
  if (tick.header.wait == Wait::kNone) return {.stack = *over_limit_};
  // Or the wait would pass for time spent running.
  return {.stack = profile_.stacks.Intern(
              *over_limit_, resolver_.FrameOfWait(tick.header.wait))};
}

StringId ProfileBuilder::NameOfVmState(uint32_t state) {
  if (state >= vm_state_names_.size()) return StringId::kEmpty;
  if (state >= vm_states_.size()) vm_states_.resize(state + 1);
  StringId& name = vm_states_[state];
  if (name == StringId::kEmpty) {
    name = profile_.strings.Intern(vm_state_names_[state]);
  }
  return name;
}

std::optional<LabelSetId> ProfileBuilder::FindLabels(
    std::span<const LabelView> labels) const {
  LabelSet set;
  for (const LabelView& label : labels) {
    const std::optional<StringId> key = profile_.strings.Find(label.key);
    const std::optional<StringId> value = profile_.strings.Find(label.value);
    if (!key || !value) return std::nullopt;
    set.push_back({*key, *value});
  }
  std::sort(set.begin(), set.end(),
            [](const Label& a, const Label& b) { return a.key < b.key; });
  return profile_.label_sets.Find(set);
}

void ProfileBuilder::AddRow(uint32_t thread, const Sample& sample,
                            std::span<const double> weights) {
  if (options_.keeps_rows) rows_.Add(thread, sample, weights);
  if (options_.logs_updates) unwritten_.Add(thread, sample, weights);
}

void ProfileBuilder::AddMarker(uint32_t thread, std::string_view name,
                               std::string_view detail, Marker times) {
  if (is_short_of_memory_ ||
      logged_marker_bytes_ > options_.max_logged_marker_bytes) {
    ++counts_[Count::kMarkersDropped];
    return;
  }
  const auto add = [&](StringTable& texts, SampleLog& log) {
    times.name = texts.Intern(name);
    times.detail = texts.Intern(detail);
    log.AddMarker(thread, times);
  };
  if (options_.keeps_rows) add(marker_texts_, rows_);
  if (options_.logs_updates) {
    const size_t before = EstimateTextBytes(profile_.strings);
    add(profile_.strings, unwritten_);
    logged_marker_bytes_ += EstimateTextBytes(profile_.strings) - before;
  }
}

size_t ProfileBuilder::EstimateBytes() const {
  return EstimateTableBytes(profile_) + rows_.EstimateBytes() +
         EstimateTextBytes(marker_texts_) + resolver_.cache_bytes();
}

const char* ProfileBuilder::Shrink() {
  if (!is_short_of_memory_) {
    const size_t markers = rows_.marker_count();
    const bool freed_any = rows_.DropTimeline();
    marker_texts_ = {};
    is_short_of_memory_ = true;
    counts_[Count::kMarkersDropped] += markers;
    if (freed_any) {
      return "the timeline and its markers were dropped to stay within the "
             "memory limit";
    }
  }
  if (is_frozen()) return nullptr;
  over_limit_ =
      resolver_.Push(StackId::kEmpty,
                     resolver_.Resolve(RemarkFrame(Remark::kOverLimit, 0).raw));
  resolver_.Freeze();
  return "the memory limit was reached, so new stacks are under [over limit]; "
         "raise it, or record in windows";
}

ProfileUpdate ProfileBuilder::TakeUpdate() {
  SampleLog::ByThread rows_by_thread = unwritten_.Take();
  ProfileUpdate update = {.recording = profile_.recording};
  writer_.AppendNewRows(profile_, update.new_rows);
  for (const uint32_t index : std::exchange(newly_named_threads_, {})) {
    update.threads.push_back({index, true, profile_.threads[index]});
  }
  for (auto& [index, rows] : rows_by_thread) {
    update.threads.push_back({index,
                              false,
                              {.samples = std::move(rows.samples),
                               .markers = std::move(rows.markers)}});
  }
  return update;
}

Profile ProfileBuilder::WithRows(Profile profile,
                                 SampleLog::ByThread&& rows_by_thread) const {
  for (auto& [thread, rows] : rows_by_thread) {
    for (Marker& marker : rows.markers) {
      marker.name = profile.strings.Intern(marker_texts_[marker.name]);
      marker.detail = profile.strings.Intern(marker_texts_[marker.detail]);
    }
    profile.threads[thread].samples = std::move(rows.samples);
    profile.threads[thread].markers = std::move(rows.markers);
  }
  for (Thread& thread : profile.threads) {
    thread.samples.weights.resize(profile.weight_types.size());
  }
  return profile;
}

Profile ProfileBuilder::Snapshot() const {
  return WithRows(profile_, SampleLog::ByThread(rows_.threads()));
}

Profile ProfileBuilder::Finish() && {
  return WithRows(std::move(profile_), rows_.Take());
}

}  // namespace tickwell
