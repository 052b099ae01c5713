#include "profiler/formats/speedscope_reader.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "profiler/formats/reading.h"
#include "profiler/formats/running_lines.h"

namespace tickwell {
namespace {

class SpeedscopeReader {
 public:
  Profile Read(Json root) && {
    profile_.recording.title = root.StringOrEmpty("name");
    root["shared"]["frames"].ForEach([&](Json frame) { AddFrame(frame); });
    // Each unit gets a column, so all must be known before the first row.
    root["profiles"].ForEach([&](Json thread) { ColumnOf(thread["unit"]); });
    if (profile_.weight_types.empty()) {
      profile_.weight_types = {{"samples", "count"}};
    }
    root["profiles"].ForEach([&](Json thread) { AddThread(thread); });
    const std::string_view exporter = root.StringOrEmpty("exporter");
    if (exporter.starts_with("rbspy") ||
        (exporter.starts_with("py-spy") && HoldsRunningLines(profile_))) {
      return JoinRunningLines(std::move(profile_));
    }
    return std::move(profile_);
  }

 private:
  void AddFrame(Json frame) {
    const std::optional<Json> native = frame.Find("native");
    Function function = {
        .name = profile_.strings.Intern(frame["name"].String()),
        .file = profile_.strings.Intern(frame.StringOrEmpty("file")),
        .line = ToUint32(frame.NumberOr("line", 0)),
        .column = ToUint32(frame.NumberOr("col", 0))};
    if (function.file != StringId::kEmpty && !(native && native->Bool())) {
      function.kind = FunctionKind::kScript;
      function.resource = profile_.resources.Intern({.name = function.file});
    }
    frames_.push_back(profile_.frames.Intern(
        FrameOfFunction(InternForeignFunction(function, profile_), profile_)));
  }

  size_t ColumnOf(Json unit) {
    WeightType type = {"time", "nanoseconds"};
    if (unit.String() == "none") {
      type = {"samples", "count"};
    } else if (unit.String() == "bytes") {
      type = {"space", "bytes"};
    } else if (!NanosecondsPer(unit.String())) {
      unit.Reject("unknown unit " + Quoted(unit.String()));
    }
    return FindOrAddWeightType(type, profile_);
  }

  void AddThread(Json thread) {
    profile_.threads.push_back(
        {.name = std::string(thread.StringOrEmpty("name"))});
    column_ = ColumnOf(thread["unit"]);
    scale_ = NanosecondsPer(thread["unit"].String());
    weights_.assign(profile_.weight_types.size(), 0);
    const Json type = thread["type"];
    if (type.String() == "sampled") {
      ReadSampled(thread);
    } else if (type.String() == "evented") {
      ReadEvented(thread);
    } else {
      type.Reject("unknown type " + Quoted(type.String()));
    }
  }

  FrameId FrameOf(Json number) const {
    return frames_[number.Row(frames_.size(), "frame")];
  }

  void ReadSampled(Json thread) {
    const std::vector<Json> stacks = thread["samples"].Elements();
    const std::vector<Json> weights = thread["weights"].Elements(stacks.size());
    double elapsed = 0;
    for (size_t row = 0; row < stacks.size(); ++row) {
      StackId stack = StackId::kEmpty;
      stacks[row].ForEach([&](Json frame) {
        stack = profile_.stacks.Intern(stack, FrameOf(frame));
      });
      const double weight = weights[row].Number();
      if (weight < 0) weights[row].Reject("a weight cannot be negative");
      AddRow(stack, elapsed, weight);
      elapsed += weight;
    }
  }

  void ReadEvented(Json thread) {
    const double start = thread.NumberOr("startValue", 0);
    std::optional<double> now;
    StackId stack = StackId::kEmpty;
    thread["events"].ForEach([&](Json event) {
      const double at = event["at"].Number();
      if (now && at < *now) event.Reject("the events go back in time");
      if (stack != StackId::kEmpty && at > *now) {
        AddRow(stack, *now - start, at - *now);
      }
      now = at;
      const FrameId frame = FrameOf(event["frame"]);
      const std::string_view type = event["type"].String();
      if (type == "O") {
        stack = profile_.stacks.Intern(stack, frame);
      } else if (type != "C") {
        event.Reject("unknown type " + Quoted(type));
      } else if (stack == StackId::kEmpty ||
                 profile_.stacks.frame(stack) != frame) {
        event.Reject("closes a frame that is not the innermost open one");
      } else {
        stack = profile_.stacks.parent(stack);
      }
    });
    if (stack != StackId::kEmpty) {
      thread["events"].Reject("a frame is never closed");
    }
  }

  // `start` and `weight` are in the thread's unit.
  void AddRow(StackId stack, double start, double weight) {
    Sample sample = {.stack = stack};
    weights_[column_] = weight * scale_.value_or(1);
    if (scale_) {
      sample.time_ns = ToTimeNs(start * *scale_);
      int64_t& duration_ns = profile_.recording.duration_ns;
      duration_ns = std::max(duration_ns, ToTimeNs((start + weight) * *scale_));
    } else if (profile_.weight_types[column_].unit == "count") {
      sample.ticks = std::max(1U, ToUint32(weight));
    }
    profile_.threads.back().samples.Append(sample, weights_);
  }

  Profile profile_;
  std::vector<FrameId> frames_;

  // Of the thread that is being read.
  size_t column_ = 0;
  std::optional<double> scale_;  // To nanoseconds, if its unit is a time.
  std::vector<double> weights_;
};

}  // namespace

Profile ReadSpeedscope(Json root) { return SpeedscopeReader().Read(root); }

}  // namespace tickwell
