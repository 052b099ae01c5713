// TwPart builds a Profile from the chunks of one part of a .tw file.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "profiler/base/result.h"
#include "profiler/model/profile.h"
#include "profiler/model/protobuf.h"
#include "profiler/model/tw_format.h"

namespace tickwell {

class TwPart {
 public:
  // After a failure the part is of no use.
  Status ReadChunk(tw::ChunkType type, std::string_view payload);

  bool has_ended() const { return has_ended_; }
  void Warn(std::string warning) { warnings_.push_back(std::move(warning)); }

  Profile Finish() &&;

 private:
  // These throw protozero::exception.
  void ReadTables(std::string_view payload);
  void ReadResource(std::string_view message);
  void ReadModule(std::string_view message);
  void ReadFunction(std::string_view message);
  void ReadFrame(std::string_view message);
  void ReadLabelSet(std::string_view message);
  void ReadStacks(ProtoFields& fields);
  void ReadThread(std::string_view payload);
  void ReadSamples(std::string_view payload);
  void ReadMarkers(std::string_view payload);
  StringId ReadString(ProtoFields& fields) const;
  Thread& ThreadOf(std::string_view payload);

  Profile profile_;
  bool has_ended_ = false;
  std::vector<std::string> warnings_;

  // From row numbers in the file, where rows may repeat, to ids.
  std::vector<StringId> strings_ = {StringId::kEmpty};
  std::vector<ResourceId> resources_ = {ResourceId::kNone};
  std::vector<ModuleId> modules_ = {ModuleId::kNone};
  std::vector<FunctionId> functions_;
  std::vector<FrameId> frames_;
  std::vector<LabelSetId> label_sets_ = {LabelSetId::kNone};
  std::vector<StackId> stacks_ = {StackId::kEmpty};
  Map<uint64_t, size_t, "threads of a .tw file"> threads_;
};

}  // namespace tickwell
