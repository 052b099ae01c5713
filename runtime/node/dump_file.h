// DumpFile takes the jitdump that V8 writes.
//
// V8 would buffer 2 MB of it, which a killed process would lose. Here it goes
// into a shared mapping, so each record is safe at once with no system call.
// The machine code is left out, and the file ends in zeros.
//
// Threads: one at a time; V8 writes under a lock.
// When the disk is full: later names are lost, and the program is not told.

#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace tickwell::node {

class DumpFile {
 public:
  explicit DumpFile(std::string path) : path_(std::move(path)) {}
  DumpFile(const DumpFile&) = delete;
  DumpFile& operator=(const DumpFile&) = delete;
  ~DumpFile();

  // Takes the stream in pieces of any size. May throw std::bad_alloc.
  void Write(std::string_view bytes);

 private:
  size_t BytesWanted() const;
  void EndRecordIfWhole();
  void Append(std::string_view bytes);
  bool MapNextWindow();

  const std::string path_;
  std::string record_;  // The one that is coming in.
  size_t bytes_to_skip_ = 0;
  void* window_ = nullptr;
  std::span<char> room_;
  size_t file_bytes_ = 0;
  bool has_failed_ = false;
};

}  // namespace tickwell::node
