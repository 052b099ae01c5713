// DumpFile takes the jitdump that V8 writes, and hands it on a record at a
// time.
//
// V8 would buffer 2 MB of it, which a killed process would lose. The machine
// code is left out.
//
// Threads: one at a time; V8 writes under a lock.

#pragma once

#include <string>
#include <string_view>

#include "runtime/include/preload_protocol.h"

namespace tickwell::node {

class DumpFile {
 public:
  explicit DumpFile(const preload::Hooks& hooks) : hooks_(hooks) {}

  // Takes the stream in pieces of any size. May throw std::bad_alloc.
  void Write(std::string_view bytes);

 private:
  size_t BytesWanted() const;
  void EndRecordIfWhole();

  const preload::Hooks& hooks_;
  std::string record_;  // The one that is coming in.
  size_t bytes_to_skip_ = 0;
  bool has_failed_ = false;
};

}  // namespace tickwell::node
