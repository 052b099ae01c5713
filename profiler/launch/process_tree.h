// ProcessTree knows which processes descend from the command, and what CPU time
// the kernel has charged to them, whether or not they are being sampled.
//
// With perf, the kernel reports each of them. Without it, `tickwell` adopts the
// orphans, so that none can leave the tree, and looks through /proc. It then
// misses the time of children whose parent ignores SIGCHLD.
//
// Threads: one, which also starts the command.

#pragma once

#include <map>
#include <memory>
#include <set>

#include "profiler/launch/tree_events.h"
#include "profiler/launch/unsampled.h"

namespace tickwell {

struct TreeMember {
  pid_t pid = 0;
  std::string name;
  // Nothing while it is being sampled.
  std::optional<Unsampled> unsampled = Unsampled::kUnknown;
  int64_t unsampled_since_ns = 0;
  int64_t connected_ns = 0;
  int64_t cpu_ns = 0;
  int64_t sampled_ns = 0;
  bool has_ended = false;
  bool is_unreadable = false;  // From outside, in its present program.

  // The tree's.
  Descriptor pidfd;
  int64_t ended_threads_ns = 0;
  int64_t claimed_cpu_ns = 0;
  int64_t left_out_ns = 0;
  int64_t settled_gap_ns = 0;
  int64_t next_inspection_ns = 0;
  size_t birth_order = 0;
};

class ProcessTree {
 public:
  // Before the command starts, and after any other child of ours.
  // `looks_for_causes` is for processes that are to sample themselves.
  explicit ProcessTree(bool looks_for_causes);
  // A running process and its descendants, from now on.
  explicit ProcessTree(pid_t root);
  void AddCommand(pid_t pid, std::string name);

  // For one that is known to belong, even if it has ended already.
  std::shared_ptr<TreeMember> FindOrAdd(pid_t pid);

  // Null for a stranger.
  std::shared_ptr<TreeMember> Find(pid_t pid);
  // It is not sampled until its new program has connected.
  void NoteExec(TreeMember& member, int64_t time_ns);
  // What a process says that it has used counts only where the kernel does not
  // tell, and only towards whose time it was.
  void NoteLastWord(TreeMember& member, int64_t cpu_ns);
  // For a child of ours, just before it is waited for.
  void NoteEnd(pid_t pid);

  // Marks the members that have ended. They stay until Sweep.
  void Poll();
  // Has the next Poll find every new process, however much that costs.
  void LookAgain() { next_look_ns_ = 0; }
  void Sweep();
  std::vector<std::shared_ptr<TreeMember>> Living() const;

  // Since the last call. Poll first.
  CpuAccount TakeAccount();
  void AddSampled(TreeMember& member, int64_t cpu_ns);
  // Time of our own thread in it, which is not the program's.
  void LeaveOut(TreeMember& member, int64_t cpu_ns);

  // When one is readable, ReadEvents is overdue.
  std::vector<int> descriptors() const;
  void ReadEvents();

 private:
  std::shared_ptr<TreeMember> Add(pid_t pid, std::string name);
  std::shared_ptr<TreeMember> Adopt(pid_t pid);
  // Charges its time so far as it stands, before it is called something else.
  void Settle(TreeMember& member);
  void LookThroughProc();
  void CheckLife();
  void Inspect(TreeMember& member, int64_t now_ns);
  int64_t TotalCpuNs();

  std::unique_ptr<TreeEvents> events_;
  const bool looks_for_causes_ = false;
  const bool is_attached_ = false;
  bool must_look_through_proc_ = false;
  int64_t next_look_ns_ = 0;
  std::set<pid_t> outsiders_;
  std::map<pid_t, std::shared_ptr<TreeMember>> members_;
  size_t births_ = 0;
  int64_t earlier_children_ns_ = 0;
  int64_t swept_cpu_ns_ = 0;
  int64_t accounted_ns_ = 0;
  int64_t left_out_ns_ = 0;  // Since the last account.
  CpuAccount account_;
};

}  // namespace tickwell
