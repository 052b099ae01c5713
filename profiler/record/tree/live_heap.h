// LiveHeap holds a profile's sampled blocks until they are freed. A file can
// only be added to, so a free is a row of negative weight.
//
// Threads: one at a time.

#pragma once

#include <map>

#include "profiler/base/tables.h"
#include "profiler/record/stream/stream.h"
#include "profiler/record/tree/profile_builder.h"
#include "profiler/record/tree/sample_types.h"

namespace tickwell {

class LiveHeap {
 public:
  LiveHeap(ProfileBuilder& builder, SampleTypes& types)
      : builder_(builder), types_(types) {}

  void Add(uint32_t thread, const Sample& sample, const SampledBlock& block);
  // Both ignore what was not sampled.
  void Free(uint64_t serial);
  void Remap(const RemapRecord& change);

  size_t size() const { return blocks_.size() + maps_.size(); }

 private:
  struct Block {
    uint32_t thread;
    Sample sample;
    double bytes;
    double objects;
  };
  // Any part of one may be unmapped.
  struct MappedBlock {
    uint64_t end;
    Block block;
  };

  void Allocate(const Block& block);
  void Release(Block block);
  void AddMap(uint64_t start, uint64_t bytes, const Block& block);
  void Unmap(uint64_t start, uint64_t end);

  ProfileBuilder& builder_;
  SampleTypes& types_;
  Map<uint64_t, Block, "live blocks"> blocks_;
  std::map<uint64_t, MappedBlock> maps_;  // By start.
};

}  // namespace tickwell
