#include "profiler/formats/speedscope_writer.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "profiler/formats/json_writer.h"
#include "profiler/formats/writing.h"
#include "profiler/model/naming.h"

namespace tickwell {
namespace {

class SpeedscopeWriter {
 public:
  explicit SpeedscopeWriter(const Profile& profile)
      : profile_(profile), frame_numbers_(profile.functions.size(), kUnused) {}

  std::string Write() && {
    json_.Object([&] {
      json_.Member("$schema",
                   "https://www.speedscope.app/file-format-schema.json");
      json_.Member("exporter", "tickwell");
      if (!profile_.recording.title.empty()) {
        json_.Member("name", profile_.recording.title);
      }
      json_.Array("profiles", [&] {
        for (const Thread& thread : profile_.threads) {
          const std::vector<size_t> rows = WeighedRows(profile_, thread);
          if (!rows.empty()) json_.Object([&] { WriteThread(thread, rows); });
        }
      });
      json_.Object("shared", [&] {
        json_.Array("frames", [&] {
          for (const FunctionId id : used_) {
            json_.Object([&] { WriteFrame(profile_.functions[id]); });
          }
        });
      });
    });
    return std::move(json_).Finish();
  }

 private:
  static constexpr uint32_t kUnused = UINT32_MAX;

  void WriteThread(const Thread& thread, std::span<const size_t> rows) {
    const std::string unit = DefaultWeightType(profile_).unit;
    json_.Member("name", ThreadName(thread));
    json_.Member("unit",
                 unit == "nanoseconds" || unit == "bytes" ? unit : "none");
    // Only events have times, but they cannot weigh an empty stack.
    const auto is_interval = [&](size_t row) {
      return IsInterval(profile_, thread, row);
    };
    const auto is_empty = [&](size_t row) {
      return thread.samples.stacks[row] == StackId::kEmpty;
    };
    if (std::ranges::any_of(rows, is_interval) &&
        std::ranges::none_of(rows, is_empty)) {
      WriteEvents(thread, rows);
    } else {
      WriteSamples(thread, rows);
    }
  }

  void WriteSamples(const Thread& thread, std::span<const size_t> rows) {
    const std::span<const double> weights = DefaultWeights(profile_, thread);
    json_.Member("type", "sampled");
    json_.Member("startValue", 0);
    json_.Member("endValue",
                 std::accumulate(weights.begin(), weights.end(), 0.0));
    json_.Array("samples", [&] {
      for (const size_t row : rows) {
        json_.Array([&] {
          for (const uint32_t frame : FramesOf(thread.samples.stacks[row]))
            json_.Value(frame);
        });
      }
    });
    json_.Column("weights", rows, [&](size_t row) { return weights[row]; });
  }

  // Events must nest, so a row that begins within the one before it is moved to
  // that one's end.
  void WriteEvents(const Thread& thread, std::span<const size_t> rows) {
    const Samples& samples = thread.samples;
    double now = std::min<int64_t>(0, samples.times_ns[rows.front()]);
    json_.Member("type", "evented");
    json_.Member("startValue", now);
    std::vector<uint32_t> open;
    const auto event = [&](const char* type) {
      json_.Object([&] {
        json_.Member("type", type);
        json_.Member("frame", open.back());
        json_.Member("at", now);
      });
    };
    const auto close_down_to = [&](size_t depth) {
      for (; open.size() > depth; open.pop_back()) event("C");
    };
    json_.Array("events", [&] {
      for (const size_t row : rows) {
        if (samples.times_ns[row] > now) {
          close_down_to(0);
          now = samples.times_ns[row];
        }
        const std::vector<uint32_t>& frames = FramesOf(samples.stacks[row]);
        // The leaf opens anew, so that rows stay apart.
        close_down_to(std::mismatch(frames.begin(), frames.end() - 1,
                                    open.begin(), open.end())
                          .first -
                      frames.begin());
        while (open.size() < frames.size()) {
          open.push_back(frames[open.size()]);
          event("O");
        }
        now += DefaultWeights(profile_, thread)[row];
      }
      close_down_to(0);
    });
    json_.Member("endValue", now);
  }

  // From the root. A frame here is a function; one for each line would split
  // it.
  const std::vector<uint32_t>& FramesOf(StackId stack) {
    path_.clear();
    for (; stack != StackId::kEmpty; stack = profile_.stacks.parent(stack)) {
      path_.push_back(
          Index(profile_.frames[profile_.stacks.frame(stack)].function));
    }
    std::reverse(path_.begin(), path_.end());
    for (uint32_t& frame : path_) {
      uint32_t& number = frame_numbers_[frame];
      if (number == kUnused) {
        number = used_.size();
        used_.push_back(FunctionId{frame});
      }
      frame = number;
    }
    return path_;
  }

  void WriteFrame(const Function& function) {
    json_.Member("name", profile_.strings[function.name]);
    if (function.file == StringId::kEmpty) return;
    json_.Member("file", profile_.strings[function.file]);
    if (function.line != 0) json_.Member("line", function.line);
    if (function.column != 0) json_.Member("col", function.column);
    // Our own member: otherwise a frame with a file reads as a script's.
    if (function.kind != FunctionKind::kScript) json_.Member("native", true);
  }

  const Profile& profile_;
  JsonWriter json_;
  std::vector<uint32_t> frame_numbers_;
  std::vector<FunctionId> used_;
  std::vector<uint32_t> path_;
};

}  // namespace

Result<std::string> EncodeSpeedscope(const Profile& profile) {
  TW_RETURN_IF_ERROR(CheckNoNegativeWeights(profile, "speedscope"));
  const std::vector<uint32_t> depths = StackDepths(profile.stacks);
  double frames = 0;
  for (const Thread& thread : profile.threads) {
    for (const StackId stack : thread.samples.stacks) {
      frames += depths[Index(stack)];
    }
  }
  TW_RETURN_IF_ERROR(CheckOutputSize(frames * 2, "speedscope"));
  return SpeedscopeWriter(profile).Write();
}

}  // namespace tickwell
