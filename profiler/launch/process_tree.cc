#include "profiler/launch/process_tree.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <algorithm>

#include "profiler/process/proc_files.h"
#include "profiler/record/os/linux_system.h"
#include "profiler/record/stream/tick.h"

namespace tickwell {
namespace {

constexpr int64_t kLookGapNs = 50 * kMillisecondNs;
// By then a new program that is going to connect has done so.
constexpr int64_t kStartUpNs = 100 * kMillisecondNs;
constexpr int64_t kInspectionGapNs = 20 * kMillisecondNs;
constexpr int64_t kSlowInspectionGapNs = kSecondNs;

int64_t CpuOfReapedChildrenNs() {
  rusage usage = {};
  getrusage(RUSAGE_CHILDREN, &usage);
  return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * kSecondNs +
         (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
}

void ReadCpuClock(TreeMember& member) {
  member.cpu_ns =
      std::max(member.cpu_ns, ReadClock(ProcessCpuClock(member.pid)));
}

}  // namespace

ProcessTree::ProcessTree(bool looks_for_causes)
    : events_(TreeEvents::Open()),
      looks_for_causes_(looks_for_causes),
      earlier_children_ns_(CpuOfReapedChildrenNs()) {
  // It gives orphans another parent than they expect, so only where it must be.
  if (events_ == nullptr) prctl(PR_SET_CHILD_SUBREAPER, 1);
  for (const int pid : ListNumbersIn("/proc")) outsiders_.insert(pid);
}

ProcessTree::ProcessTree(pid_t root)
    : is_attached_(true), earlier_children_ns_(CpuOfReapedChildrenNs()) {
  Add(root, ReadProcessStat(root).value_or(ProcessStat{}).name);
  LookThroughProc();
  for (const auto& [pid, member] : members_) {
    ReadCpuClock(*member);
    member->left_out_ns = member->cpu_ns;
    swept_cpu_ns_ -= member->cpu_ns;
    earlier_children_ns_ +=
        member->cpu_ns +
        ReadProcessStat(pid).value_or(ProcessStat{}).reaped_cpu_ns;
  }
}

std::shared_ptr<TreeMember> ProcessTree::FindOrAdd(pid_t pid) {
  if (std::shared_ptr<TreeMember> found = Find(pid)) return found;
  const auto ended = members_.find(pid);
  return ended != members_.end() ? ended->second : Add(pid, "");
}

void ProcessTree::AddCommand(pid_t pid, std::string name) {
  Add(pid, std::move(name));
}

std::shared_ptr<TreeMember> ProcessTree::Find(pid_t pid) {
  ReadEvents();
  const auto known = members_.find(pid);
  if (known != members_.end() && !known->second->has_ended)
    return known->second;
  return Adopt(pid);
}

void ProcessTree::Settle(TreeMember& member) {
  const int64_t gap_ns = std::max(member.cpu_ns, member.claimed_cpu_ns) -
                         member.sampled_ns - member.left_out_ns;
  const int64_t growth_ns =
      gap_ns - std::exchange(member.settled_gap_ns, gap_ns);
  if (growth_ns != 0 || member.unsampled) {
    account_.gaps[{member.name, member.unsampled}] += growth_ns;
  }
}

void ProcessTree::NoteExec(TreeMember& member, int64_t time_ns) {
  if (!member.unsampled) Settle(member);
  member.unsampled = Unsampled::kUnknown;
  member.unsampled_since_ns = time_ns;
  member.next_inspection_ns = 0;
  member.is_unreadable = false;
}

void ProcessTree::NoteLastWord(TreeMember& member, int64_t cpu_ns) {
  // It cannot have used more since its clock was last read.
  const int64_t most_ns = member.cpu_ns + kSecondNs;
  if (events_ == nullptr)
    member.claimed_cpu_ns =
        std::clamp(cpu_ns, member.claimed_cpu_ns,
                   std::max(member.claimed_cpu_ns, most_ns));
}

void ProcessTree::NoteEnd(pid_t pid) {
  const auto known = members_.find(pid);
  if (known != members_.end()) ReadCpuClock(*known->second);
}

void ProcessTree::Poll() {
  const int64_t now_ns = NowNs();
  if ((events_ == nullptr && now_ns >= next_look_ns_) ||
      must_look_through_proc_) {
    LookThroughProc();
    next_look_ns_ = now_ns + std::max(kLookGapNs, 50 * (NowNs() - now_ns));
  }
  ReadEvents();
  CheckLife();
  // All that the kernel says of the dead has been said by now.
  ReadEvents();
  for (const auto& [pid, member] : members_) Inspect(*member, now_ns);
}

void ProcessTree::Sweep() {
  std::erase_if(members_, [this](const auto& row) {
    TreeMember& member = *row.second;
    if (!member.has_ended) return false;
    Settle(member);
    swept_cpu_ns_ += member.cpu_ns;
    return true;
  });
}

std::vector<std::shared_ptr<TreeMember>> ProcessTree::Living() const {
  std::vector<std::shared_ptr<TreeMember>> living;
  for (const auto& [pid, member] : members_) {
    if (!member->has_ended) living.push_back(member);
  }
  std::ranges::sort(living, {}, &TreeMember::birth_order);
  return living;
}

CpuAccount ProcessTree::TakeAccount() {
  const int64_t total_ns = std::max(accounted_ns_, TotalCpuNs());
  account_.total_ns = total_ns - std::exchange(accounted_ns_, total_ns);
  account_.total_ns -=
      std::min(account_.total_ns, std::exchange(left_out_ns_, 0));
  for (const auto& [pid, member] : members_) {
    // One that is only starting is left to the next account.
    if (member->unsampled != Unsampled::kUnknown || member->has_ended ||
        NowNs() - member->unsampled_since_ns > kStartUpNs) {
      Settle(*member);
    }
  }
  return std::exchange(account_, {});
}

void ProcessTree::AddSampled(TreeMember& member, int64_t cpu_ns) {
  member.sampled_ns = std::min(member.sampled_ns + cpu_ns, kLatestTimeNs);
  // Nothing tells us of its last moments.
  if (is_attached_)
    member.cpu_ns =
        std::max(member.cpu_ns, member.left_out_ns + member.sampled_ns);
  account_.sampled_ns = std::min(account_.sampled_ns + cpu_ns, kLatestTimeNs);
}

void ProcessTree::LeaveOut(TreeMember& member, int64_t cpu_ns) {
  if (cpu_ns <= 0) return;
  // The figure is the host's word, so it can hide only the host's own gap.
  ReadCpuClock(member);
  cpu_ns = std::clamp<int64_t>(
      member.cpu_ns - member.sampled_ns - member.left_out_ns, 0, cpu_ns);
  member.left_out_ns += cpu_ns;
  left_out_ns_ += cpu_ns;
}

std::vector<int> ProcessTree::descriptors() const {
  return events_ != nullptr ? events_->descriptors() : std::vector<int>();
}

void ProcessTree::ReadEvents() {
  if (events_ == nullptr) return;
  using Kind = TreeEvent::Kind;
  for (TreeEvent& event : events_->Take()) {
    must_look_through_proc_ |= event.kind == Kind::kLost;
    // A process in a PID namespace above ours has no id here.
    if (event.pid <= 0) continue;
    const auto known = members_.find(event.pid);
    const bool is_new = known == members_.end() ||
                        (event.kind == Kind::kFork && known->second->has_ended);
    if (is_new && event.kind == Kind::kThreadExit) continue;
    TreeMember& member = is_new ? *Add(event.pid, event.name) : *known->second;
    if (event.kind == Kind::kFork) {
      const auto parent = members_.find(event.parent);
      if (!is_new || parent == members_.end()) continue;
      member.name = parent->second->name;
      member.unsampled =
          parent->second->unsampled.value_or(Unsampled::kUnknown);
    } else if (event.kind == Kind::kThreadExit) {
      member.cpu_ns =
          std::max(member.cpu_ns, member.ended_threads_ns += event.cpu_ns);
    } else if (static_cast<int64_t>(event.time_ns) > member.connected_ns) {
      if (event.kind == Kind::kExec) NoteExec(member, event.time_ns);
      if (member.unsampled) member.name = std::move(event.name);
    }
  }
}

std::shared_ptr<TreeMember> ProcessTree::Add(pid_t pid, std::string name) {
  std::shared_ptr<TreeMember>& member = members_[pid];
  if (member != nullptr) {
    Settle(*member);
    swept_cpu_ns_ += member->cpu_ns;
  }
  outsiders_.erase(pid);
  return member = std::make_shared<TreeMember>(
             TreeMember{.pid = pid,
                        .name = std::move(name),
                        .unsampled_since_ns = NowNs(),
                        .birth_order = ++births_});
}

// Adds it, and any ancestors that are missing, if they lead to the tree.
std::shared_ptr<TreeMember> ProcessTree::Adopt(pid_t pid) {
  constexpr size_t kMostGenerations = 1000;
  std::vector<std::pair<pid_t, std::string>> line;
  for (pid_t next = pid; line.size() < kMostGenerations;) {
    std::optional<ProcessStat> stat = ReadProcessStat(next);
    if (!stat || stat->is_zombie || next == getpid()) break;
    line.emplace_back(next, std::move(stat->name));
    const auto parent = members_.find(stat->parent);
    if (stat->parent == getpid()
            ? !is_attached_ && !outsiders_.contains(next)
            : parent != members_.end() && !parent->second->has_ended) {
      for (auto each = line.rbegin(); each != line.rend(); ++each)
        Add(each->first, each->second);
      return members_[pid];
    }
    next = stat->parent;
  }
  return nullptr;
}

void ProcessTree::LookThroughProc() {
  must_look_through_proc_ = false;
  std::set<pid_t> outsiders;
  for (const int pid : ListNumbersIn("/proc")) {
    if (outsiders_.contains(pid) ||
        (!members_.contains(pid) && Adopt(pid) == nullptr)) {
      outsiders.insert(pid);
    }
  }
  outsiders_ = std::move(outsiders);
}

void ProcessTree::CheckLife() {
  std::vector<pollfd> ends;
  std::vector<TreeMember*> watched;
  for (const auto& [pid, member] : members_) {
    if (member->has_ended) continue;
    // With perf, the time of the dead comes from their events.
    if (events_ == nullptr) ReadCpuClock(*member);
    if (!member->pidfd)
      member->pidfd = Descriptor(syscall(SYS_pidfd_open, pid, 0));
    if (member->pidfd) {
      ends.push_back({.fd = member->pidfd.get(), .events = POLLIN});
      watched.push_back(member.get());
    } else {
      const auto stat = errno != ESRCH ? ReadProcessStat(pid) : std::nullopt;
      member->has_ended = !stat || stat->is_zombie;
    }
  }
  if (poll(ends.data(), ends.size(), 0) <= 0) return;
  for (size_t i = 0; i < ends.size(); ++i)
    watched[i]->has_ended = ends[i].revents != 0;
}

void ProcessTree::Inspect(TreeMember& member, int64_t now_ns) {
  if (!looks_for_causes_ || member.has_ended ||
      member.unsampled != Unsampled::kUnknown ||
      now_ns < member.next_inspection_ns) {
    return;
  }
  const int64_t age_ns = now_ns - member.unsampled_since_ns;
  member.next_inspection_ns =
      now_ns + (age_ns < kSecondNs ? kInspectionGapNs : kSlowInspectionGapNs);
  member.unsampled = InspectUnsampled(member.pid, age_ns > kStartUpNs);
  if (const std::optional<ProcessStat> stat = ReadProcessStat(member.pid)) {
    member.name = stat->name;
  }
}

// Each of three ways misses something, so the largest is the nearest.
int64_t ProcessTree::TotalCpuNs() {
  int64_t by_parents_ns = CpuOfReapedChildrenNs() - earlier_children_ns_;
  // Parents first, so that a child which is waited for meanwhile is missed, and
  // not counted twice.
  for (const auto& member : Living()) {
    const std::optional<ProcessStat> stat = ReadProcessStat(member->pid);
    const int64_t cpu_ns = ReadClock(ProcessCpuClock(member->pid));
    member->cpu_ns = std::max(member->cpu_ns, cpu_ns);
    if (stat && cpu_ns >= 0) by_parents_ns += cpu_ns + stat->reaped_cpu_ns;
  }
  int64_t by_members_ns = swept_cpu_ns_;
  for (const auto& [pid, member] : members_) by_members_ns += member->cpu_ns;
  return std::max({by_parents_ns, by_members_ns,
                   events_ != nullptr ? events_->TotalCpuNs() : 0});
}

}  // namespace tickwell
