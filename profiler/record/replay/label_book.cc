#include "profiler/record/replay/label_book.h"

#include <algorithm>

namespace tickwell {
namespace {

constexpr size_t kMaxLabelsOfOwner = 64;

}  // namespace

bool LabelBook::Apply(SetLabel change) {
  Owners& owners = kinds_[change.owner.kind];
  Labels& labels = owners[change.owner.id];
  std::erase_if(labels, [&](const auto& label) {
    return !change.key || label.first == *change.key;
  });
  if (change.key && change.value) {
    if (labels.size() == kMaxLabelsOfOwner) return false;
    labels.emplace_back(std::move(*change.key), std::move(*change.value));
  }
  if (labels.empty()) owners.erase(change.owner.id);
  if (owners.empty()) kinds_.erase(change.owner.kind);
  return true;
}

void LabelBook::Repeat(EventSink sink) const {
  for (const auto& [kind, owners] : kinds_) {
    for (const auto& [id, labels] : owners) {
      for (const auto& [key, value] : labels) {
        sink({VmId::kNone, SetLabel{{kind, id}, key, value}});
      }
    }
  }
}

void LabelBook::RemoveCoroutinesOf(VmId vm) {
  kinds_.erase(uint64_t{Index(vm)});
}

std::span<const LabelView> LabelBook::Find(std::span<const LabelOwner> inner,
                                           uint64_t thread_serial) {
  if (kinds_.empty()) return {};
  found_.clear();
  for (const LabelOwner owner : inner) Gather(owner);
  Gather({LabelOwner::kThread, thread_serial});
  return found_;
}

void LabelBook::Gather(LabelOwner owner) {
  const auto owners = kinds_.find(owner.kind);
  if (owners == kinds_.end()) return;
  const auto row = owners->second.find(owner.id);
  if (row == owners->second.end()) return;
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
