#include "profiler/viewer/profile_payload.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "profiler/formats/json_writer.h"
#include "profiler/model/naming.h"
#include "profiler/model/waits.h"
#include "profiler/report/caveats.h"
#include "profiler/viewer/weight_title.h"

namespace tickwell {
namespace {

// As after --range, because JSON has no infinity.
std::string RangeText(const TimeRange& range) {
  const auto bound = [](double seconds) {
    return std::isinf(seconds) ? "" : fmt::format("{}", seconds);
  };
  return bound(range.from_seconds) + "," + bound(range.to_seconds);
}

void WriteFirstView(const Profile& profile, const PageContent& content,
                    JsonWriter& json) {
  const ViewOptions& view = content.view;
  json.Column("threads", view.threads, std::identity());
  json.Member("range", view.range ? RangeText(*view.range) : "");
  json.Column("threadStates", view.thread_states, std::identity());
  json.Member("interpreterFrames", view.keeps_interpreter_frames);
  json.Member("transforms", content.transform_url);
  json.Member("implementation", ImplementationName(view.implementation));
  json.Column("filters", view.searches, std::identity());
  json.Member("weight", profile.default_weight);
}

void WriteKept(const ViewOptions& view, JsonWriter& json) {
  json.Column("labels", view.labels, [](const LabelFilter& label) {
    return label.key + "=" + label.value;
  });
  json.Column("vmStates", view.vm_states, std::identity());
}

void WriteCaveats(const Profile& profile, const Recording& recording,
                  std::span<const Thread> threads, JsonWriter& json) {
  for (const Caveat& caveat :
       RankCaveats(recording, CostOfThreads(profile, threads),
                   DefaultWeightType(profile))) {
    json.Object([&] {
      json.Member("text", (caveat.is_loss ? "Lost " : "") + caveat.text);
      json.Member("percent", caveat.percent);
    });
  }
}

void WriteRecording(const Recording& recording, JsonWriter& json) {
  json.Member("title", recording.title);
  json.Member("engine", recording.engine);
  json.Member("mode", recording.mode);
  json.Member("periodNs", recording.period_ns);
  json.Member("requestedPeriodNs", recording.requested_period_ns);
  json.Member("startUnixNs", recording.start_unix_ns);
  json.Member("durationNs", recording.duration_ns);
  json.Member("cpuTimeNs", recording.cpu_time_ns);
  json.Column("warnings", recording.warnings, std::identity());
  json.Column("filters", RecordedFilters(recording), std::identity());
  json.Array("counters", [&] {
    for (const Counter& counter : recording.counters) {
      if (IsFilterRecord(counter)) continue;
      json.Object([&] {
        json.Member("name", counter.name);
        json.Member("description", counter.description);
        json.Member("value", static_cast<double>(counter.value));
        json.Member("isLoss", counter.is_loss);
      });
    }
  });
}

void WriteMarkers(const Profile& profile, const Thread& thread,
                  JsonWriter& json) {
  for (const Marker& marker : thread.markers) {
    json.Object([&] {
      json.Member("name", profile.strings[marker.name]);
      json.Member("detail", profile.strings[marker.detail]);
      json.Member("startNs", marker.start_ns);
      json.Member("endNs", marker.end_ns);
    });
  }
}

bool IsTimed(const Samples& samples) {
  return samples.times_ns.size() == samples.size();
}

double TicksOfType(const Samples& samples, size_t type) {
  double ticks = 0;
  for (size_t row = 0; row < samples.size(); ++row) {
    if (samples.weights[type][row] != 0) ticks += samples.ticks[row];
  }
  return ticks;
}

void WriteThreads(const Profile& profile, const PageContent& content,
                  JsonWriter& json) {
  size_t row = 0;
  for (size_t index = 0; index < profile.threads.size(); ++index) {
    const Thread& thread = profile.threads[index];
    const Samples& samples = thread.samples;
    json.Object([&] {
      json.Member("name", ThreadName(thread));
      json.Member("tid", std::to_string(thread.tid));
      json.Member("pid", std::to_string(thread.pid));
      json.Member("processName", thread.process_name);
      json.Member("isBefore", index < content.threads_before);
      json.Member("isTimed", IsTimed(samples));
      json.Member("isIdle", static_cast<bool>(content.idle_threads[index]));
      json.Member("start", row);
      row += thread.samples.size();
      json.Member("end", row);
      json.Array("ticks", [&] {
        for (size_t type = 0; type < profile.weight_types.size(); ++type) {
          json.Value(TicksOfType(samples, type));
        }
      });
      json.Array("weighs", [&] {
        for (size_t type = 0; type < profile.weight_types.size(); ++type) {
          json.Value(
              samples.size() > 0 &&
              std::ranges::any_of(samples.weights[type], std::identity()));
        }
      });
      json.Array("markers", [&] { WriteMarkers(profile, thread, json); });
    });
  }
}

void WriteLabelSets(const Profile& profile, const UsedRows& used,
                    JsonWriter& json) {
  for (uint32_t set = 0; set < profile.label_sets.size(); ++set) {
    json.Array([&] {
      if (!used.label_sets[set]) return;
      for (const Label& label : profile.label_sets[LabelSetId{set}]) {
        json.Value(Index(label.key));
        json.Value(Index(label.value));
      }
    });
  }
}

std::string HeaderJson(const Profile& profile, const PageContent& content) {
  JsonWriter json;
  const auto objects = [&](const char* key, const auto& rows, auto write) {
    json.Array(key, [&] {
      for (const auto& row : rows) json.Object([&] { write(row); });
    });
  };
  json.Object([&] {
    json.Member("kind", "profile");
    json.Member("title", content.title);
    json.Column("command", content.command, std::identity());
    json.Object("firstView", [&] { WriteFirstView(profile, content, json); });
    json.Object("kept", [&] { WriteKept(content.view, json); });
    objects("recordings", content.recordings, [&](const Recording& recording) {
      const std::span<const Thread> all = profile.threads;
      const auto threads = &recording == &content.recordings.back()
                               ? all.subspan(content.threads_before)
                               : all.first(content.threads_before);
      WriteRecording(recording, json);
      json.Array("caveats",
                 [&] { WriteCaveats(profile, recording, threads, json); });
    });
    objects("weightTypes", profile.weight_types, [&](const WeightType& weight) {
      json.Member("type", weight.type);
      json.Member("unit", weight.unit);
      json.Member("title", WeightTitle(weight));
    });
    objects("waitKinds", kWaitKinds, [&](const WaitKind& kind) {
      json.Member("category", Index(kind.category));
      json.Member("frame", kind.frame);
      json.Member("state", kind.state);
    });
    json.Array("labelSets",
               [&] { WriteLabelSets(profile, content.used, json); });
    json.Column("varianceColumns", content.variance_columns, std::identity());
    json.Member("normalizes", content.normalizes);
    json.Column("warnings", content.warnings, std::identity());
    json.Array("threads", [&] { WriteThreads(profile, content, json); });
    json.Member("fileFunctionCount", content.file_function_count);
    objects("sources", content.sources, [&](const SourceFile& source) {
      json.Member("file", Index(source.file));
      json.Member("text", source.text);
    });
    json.Array("strings", [&] {
      for (uint32_t id = 0; id < profile.strings.size(); ++id) {
        json.Value(content.used.strings[id] ? profile.strings[StringId{id}]
                                            : "");
      }
    });
  });
  return std::move(json).Finish();
}

void AddCodeColumns(const Profile& profile, const PageContent& content,
                    Payload& payload) {
  payload.AddIntegers(profile.resources, std::mem_fn(&Resource::name));
  payload.AddColumn(content.collapsed_functions);
  payload.AddIntegers(profile.functions, std::mem_fn(&Function::name));
  payload.AddIntegers(profile.functions, std::mem_fn(&Function::kind));
  payload.AddIntegers(profile.functions, std::mem_fn(&Function::resource));
  payload.AddIntegers(profile.functions, std::mem_fn(&Function::file));
  payload.AddIntegers(profile.functions, std::mem_fn(&Function::line));
  std::vector<uint32_t> columns(profile.functions.size());
  for (uint32_t id = 0; id < columns.size(); ++id)
    columns[id] = profile.ShownColumn(FunctionId{id});
  payload.AddColumn(columns);
  payload.AddIntegers(profile.frames, std::mem_fn(&Frame::function));
  payload.AddIntegers(profile.frames, std::mem_fn(&Frame::line));
  payload.AddIntegers(profile.frames, std::mem_fn(&Frame::category));
  payload.AddIntegers(profile.frames, std::mem_fn(&Frame::is_runtime_internal));
}

void AddStackColumns(const StackTable& stacks, Payload& payload) {
  std::vector<StackId> parents(stacks.size());
  std::vector<FrameId> frames(stacks.size());
  for (uint32_t row = 1; row < stacks.size(); ++row) {
    parents[row] = stacks.parent(StackId{row});
    frames[row] = stacks.frame(StackId{row});
  }
  payload.AddColumn(parents);
  payload.AddColumn(frames);
}

// One column of all threads' samples, end to end. A thread that lacks it, as
// one without times does, has zeros.
template <typename Value, typename ColumnOf>
std::vector<Value> JoinThreads(const Profile& profile, ColumnOf column_of) {
  std::vector<Value> joined;
  for (const Thread& thread : profile.threads) {
    if (thread.samples.size() == 0) continue;
    const auto& column = column_of(thread.samples);
    joined.insert(joined.end(), column.begin(), column.end());
    joined.resize(joined.size() + thread.samples.size() - column.size());
  }
  return joined;
}

void AddSampleColumns(const Profile& profile, Payload& payload) {
  payload.AddColumn(
      JoinThreads<StackId>(profile, std::mem_fn(&Samples::stacks)));
  payload.AddColumn(
      JoinThreads<uint32_t>(profile, std::mem_fn(&Samples::ticks)));
  payload.AddColumn(
      JoinThreads<StringId>(profile, std::mem_fn(&Samples::vm_states)));
  payload.AddColumn(
      JoinThreads<LabelSetId>(profile, std::mem_fn(&Samples::labels)));

  // The steps between times pack far better than the times.
  std::vector<double> steps =
      JoinThreads<double>(profile, std::mem_fn(&Samples::times_ns));
  for (size_t row = steps.size(); row > 1; --row) {
    steps[row - 1] -= steps[row - 2];
  }
  payload.AddColumn(steps);

  for (size_t type = 0; type < profile.weight_types.size(); ++type) {
    payload.AddColumn(JoinThreads<double>(
        profile, [&](const Samples& samples) -> const std::vector<double>& {
          return samples.weights[type];
        }));
  }
}

}  // namespace

Payload ProfilePayload(const Profile& profile, const PageContent& content) {
  Payload payload(HeaderJson(profile, content));
  AddCodeColumns(profile, content, payload);
  AddStackColumns(profile.stacks, payload);
  AddSampleColumns(profile, payload);
  return payload;
}

}  // namespace tickwell
