// Switchboard is what the command's processes can reach of `tickwell`: its
// sockets, the board, and the memory that it hands to each.
//
// Threads: one, besides one of its own that listens for the bell.

#pragma once

#include <sys/socket.h>

#include <atomic>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "profiler/base/result.h"
#include "profiler/process/descriptor.h"
#include "profiler/record/stream/stream.h"

namespace tickwell {

class Switchboard {
 public:
  Switchboard() = default;
  Switchboard(const Switchboard&) = delete;
  Switchboard& operator=(const Switchboard&) = delete;
  ~Switchboard() { Close(); }

  // `folder` gets a socket, and must be one that every user can enter.
  Status Open(const std::string& folder, size_t stream_bytes);
  // Processes cannot change it.
  preload::Board& board() { return *board_; }
  // For preload::kCollectorVariable.
  const std::string& address() const { return address_; }

  // Once the command has been forked, and before the first Accept.
  void Start();
  // Ends the recording in every process.
  void Close();

  // When one is readable, a process is calling.
  std::vector<int> sockets() const;
  // Readable once a process has rung the bell, until it is read.
  int bell() const { return bell_.get(); }

  struct Call {
    Descriptor socket;
    ucred peer;
  };
  // Nothing if nobody is waiting.
  std::optional<Call> Accept(int socket) const;
  // Null if the system refuses.
  Mapping<StreamHeader> SendStream(const Call& call, bool is_read_from_outside);

 private:
  Result<Descriptor> MakeStreamMemory() const;
  void HoldBoardAndListen();

  std::string key_;
  std::string address_;
  size_t stream_bytes_ = 0;
  std::vector<Descriptor> sockets_;
  Descriptor board_file_;
  Mapping<preload::Board> board_;
  Descriptor perf_alias_;
  Descriptor bell_;
  std::thread listener_;
};

}  // namespace tickwell
