// TwWriter encodes a growing Profile as one part of a .tw file
// (docs/file-format.md). It does no I/O: each call appends whole chunks to
// `out`, at a cost in proportion to what is new.
//
// Order: the header first and the end last. Samples and markers come after the
// call of AppendNewRows that covers the rows which they refer to.

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "profiler/model/profile.h"

namespace tickwell {

// What a profile has gained since its file was last written to.
struct ProfileUpdate {
  struct OfThread {
    uint32_t index = 0;
    bool has_names = false;  // Otherwise `thread` has only rows.
    Thread thread;
  };

  std::string new_rows;  // From TwWriter::AppendNewRows.
  std::vector<OfThread> threads;
  Recording recording;
};

class TwWriter {
 public:
  // Starts a part, in which no row has been written yet.
  void AppendHeader(std::string& out);

  // The rows of all tables, and the weight types, that `profile` has gained
  // since the last call. Appends nothing if there are none.
  void AppendNewRows(const Profile& profile, std::string& out);

  // A thread's names and ids, not its samples. `index` is any number that the
  // caller keeps for the thread. May be repeated; the last wins.
  static void AppendThread(uint32_t index, const Thread& thread,
                           std::string& out);

  // Adds rows [begin, end) to the thread. If any of a thread's rows have no
  // times, it is read without a timeline.
  static void AppendSamples(uint32_t thread_index, const Samples& samples,
                            size_t begin, size_t end, std::string& out);

  static void AppendMarkers(uint32_t thread_index,
                            std::span<const Marker> markers, std::string& out);

  // May be repeated; the last wins.
  static void AppendRecording(const Recording& recording, std::string& out);

  static void AppendUpdate(const ProfileUpdate& update, std::string& out);

  // Without it, a reader warns that the recording is unfinished.
  static void AppendEnd(std::string& out);

 private:
  // Each starts after the rows that every profile is born with.
  struct Written {
    uint32_t strings = 1;
    uint32_t resources = 1;
    uint32_t modules = 1;
    uint32_t functions = 0;
    uint32_t frames = 0;
    uint32_t label_sets = 1;
    uint32_t stacks = 1;
    uint32_t weight_types = 0;
    size_t default_weight = 0;
  };

  Written written_;
};

// A whole, finished file.
std::string EncodeTw(const Profile& profile);

}  // namespace tickwell
