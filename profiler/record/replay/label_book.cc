#include "profiler/record/replay/label_book.h"

#include <algorithm>

namespace tickwell {
namespace {

constexpr size_t kMaxLabelsOfOwner = 64;

}  // namespace

bool LabelBook::Apply(SetLabel change) {
  const std::pair owner(change.owner.kind, change.owner.id);
  Labels& labels = owners_[owner];
  std::erase_if(labels, [&](const auto& label) {
    return !change.key || label.first == *change.key;
  });
  if (change.key && change.value) {
    if (labels.size() == kMaxLabelsOfOwner) return false;
    labels.emplace_back(std::move(*change.key), std::move(*change.value));
  }
  if (labels.empty()) owners_.erase(owner);
  return true;
}

void LabelBook::Repeat(EventSink sink) const {
  for (const auto& [owner, labels] : owners_) {
    for (const auto& [key, value] : labels) {
      sink({VmId::kNone, SetLabel{{owner.first, owner.second}, key, value}});
    }
  }
}

void LabelBook::RemoveCoroutinesOf(VmId vm) {
  erase_if(owners_,
           [vm](const auto& row) { return row.first.first == Index(vm); });
}

std::span<const LabelView> LabelBook::Find(std::span<const LabelOwner> inner,
                                           uint64_t thread_serial) {
  if (owners_.empty()) return {};
  found_.clear();
  for (const LabelOwner owner : inner) Gather(owner);
  Gather({LabelOwner::kThread, thread_serial});
  return found_;
}

void LabelBook::Gather(LabelOwner owner) {
  const auto row = owners_.find(std::pair(owner.kind, owner.id));
  if (row == owners_.end()) return;
  for (const auto& label : row->second) {
    const auto same_key = [&](LabelView view) {
      return view.key == label.first;
    };
    if (std::none_of(found_.begin(), found_.end(), same_key)) {
      found_.push_back({label.first, label.second});
    }
  }
}

}  // namespace tickwell
