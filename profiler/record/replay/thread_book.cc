#include "profiler/record/replay/thread_book.h"

#include <fmt/format.h>

#include <algorithm>

#include "profiler/record/os/linux_system.h"

namespace tickwell {
namespace {

constexpr int64_t kFirstNameCheckNs = 10 * kMillisecondNs;
constexpr int64_t kLastNameCheckNs = 2 * kSecondNs;

ThreadIdentity Nameless(ThreadKey key) {
  return {key.serial, key.tid, fmt::format("thread {}", key.tid)};
}

}  // namespace

const ThreadIdentity& ThreadBook::Identify(ThreadKey key, int64_t now_ns) {
  // Nothing says when such a thread has ended, so none is remembered.
  if ((key.serial & ThreadKey::kStrangerBit) != 0)
    return stranger_ = Nameless(key);
  Sampled& thread = Find(key);
  if (now_ns >= thread.next_name_check_ns) {
    thread.name_check_gap_ns = std::clamp(2 * thread.name_check_gap_ns,
                                          kFirstNameCheckNs, kLastNameCheckNs);
    thread.next_name_check_ns = NowNs() + thread.name_check_gap_ns;
    Refresh(thread.identity);
  }
  return thread.identity;
}

void ThreadBook::Apply(NameThread event) {
  if (event.name.empty()) {
    given_names_.erase(event.serial);
  } else {
    given_names_[event.serial] = std::move(event.name);
  }
  const auto found = sampled_.find(event.serial);
  if (found != sampled_.end()) Refresh(found->second->identity);
}

void ThreadBook::RefreshNames() {
  for (const auto& [serial, thread] : sampled_) Refresh(thread->identity);
}

void ThreadBook::End(uint64_t serial, std::string_view last_name) {
  const auto found = sampled_.find(serial);
  if (found == sampled_.end()) return;
  if (!given_names_.contains(serial))
    Rename(found->second->identity, last_name);
  sampled_.erase(found);
}

void ThreadBook::KeepBlocked(const Tick& tick) {
  Sampled& thread = Find(tick.header.thread);
  thread.blocked_frames.assign(tick.frames.begin(), tick.frames.end());
  thread.blocked_label_owners.assign(tick.label_owners.begin(),
                                     tick.label_owners.end());
}

bool ThreadBook::RecallBlocked(Tick& tick) {
  const auto found = sampled_.find(tick.header.thread.serial);
  if (found == sampled_.end()) return false;
  const Sampled& thread = *found->second;
  tick.frames = thread.blocked_frames;
  tick.label_owners = thread.blocked_label_owners;
  return true;
}

void ThreadBook::Repeat(EventSink sink) const {
  for (const auto& [serial, name] : given_names_) {
    sink({VmId::kNone, NameThread{serial, name}});
  }
}

ThreadBook::Sampled& ThreadBook::Find(ThreadKey key) {
  const auto found = sampled_.find(key.serial);
  if (found != sampled_.end()) return *found->second;
  auto thread = std::make_unique<Sampled>(Sampled{Nameless(key)});
  return *sampled_.try_emplace(key.serial, std::move(thread)).first->second;
}

void ThreadBook::Refresh(ThreadIdentity& thread) {
  const auto given = given_names_.find(thread.serial);
  Rename(thread, given != given_names_.end()
                     ? given->second
                     : host_.SystemNameOf({thread.serial, thread.tid}));
}

void ThreadBook::Rename(ThreadIdentity& thread, std::string_view name) {
  if (name.empty() || name == thread.name) return;
  thread.name = name;
  on_rename_(thread);
}

}  // namespace tickwell
