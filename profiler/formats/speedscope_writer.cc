#include "profiler/formats/speedscope_writer.h"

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
          if (thread.samples.size() == 0) continue;
          json_.Object([&] { WriteThread(thread); });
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

  void WriteThread(const Thread& thread) {
    const std::span<const double> weights = DefaultWeights(profile_, thread);
    const std::string unit = DefaultWeightType(profile_).unit;
    json_.Member("type", "sampled");
    json_.Member("name", ThreadName(thread));
    json_.Member("unit",
                 unit == "nanoseconds" || unit == "bytes" ? unit : "none");
    json_.Member("startValue", 0);
    json_.Member("endValue",
                 std::accumulate(weights.begin(), weights.end(), 0.0));
    json_.Array("samples", [&] {
      for (const StackId stack : thread.samples.stacks) WriteStack(stack);
    });
    json_.Column("weights", weights, [](double weight) { return weight; });
  }

  // A frame here is a function; one for each line would split it.
  void WriteStack(StackId stack) {
    path_.clear();
    for (; stack != StackId::kEmpty; stack = profile_.stacks.parent(stack)) {
      path_.push_back(profile_.frames[profile_.stacks.frame(stack)].function);
    }
    json_.Array([&] {
      for (auto function = path_.rbegin(); function != path_.rend();
           ++function) {
        uint32_t& number = frame_numbers_[Index(*function)];
        if (number == kUnused) {
          number = used_.size();
          used_.push_back(*function);
        }
        json_.Value(number);
      }
    });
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
  std::vector<FunctionId> path_;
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
