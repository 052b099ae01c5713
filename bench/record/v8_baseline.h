// A call tree of the design of V8's CPU profiler: a std::map of code ranges,
// nodes on the heap, and a child map in each. It keeps what ours does: a node
// per function and line, with ticks and weight.

#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "bench/record/tick_sets.h"
#include "profiler/record/code/code_entry.h"

namespace tickwell::bench {

struct BaselineEntry {
  CodeEntry entry;
  uint64_t uid;  // Kept, to spare the baseline from hashing it again.
  const AddCode* code;
};

struct BaselineKey {
  const BaselineEntry* entry = nullptr;
  uint32_t line = 0;

  size_t Hash() const { return entry->uid + line; }
  bool operator==(const BaselineKey& other) const {
    return line == other.line &&
           (entry == other.entry || entry->entry.IsSameAs(other.entry->entry));
  }
};

class BaselineCodeMap {
 public:
  explicit BaselineCodeMap(const std::vector<AddCode>& code) {
    for (const AddCode& range : code) Add(range);
  }

  // `range` need last only as long as ticks may be in it.
  void Add(const AddCode& range) {
    const CodeEntry entry = {.name = range.function.name.c_str(),
                             .resource_name = range.function.resource.c_str(),
                             .line = range.function.line};
    by_start_.erase(by_start_.lower_bound(range.start),
                    by_start_.lower_bound(range.start + range.length));
    by_start_[range.start] = {entry, entry.GetCallUid(), &range};
  }

  BaselineKey Find(uintptr_t address) const {
    const auto& [start, entry] = *std::prev(by_start_.upper_bound(address));
    const std::vector<tw_line>& lines = entry.code->lines;
    const auto after =
        std::upper_bound(lines.begin(), lines.end(), address - start,
                         [](uintptr_t offset, const tw_line& row) {
                           return offset < row.offset;
                         });
    return {&entry, after == lines.begin() ? 0 : after[-1].line};
  }

 private:
  std::map<uintptr_t, BaselineEntry> by_start_;
};

// As in today's V8.
template <typename Node>
class StandardChildren {
 public:
  Node*& operator[](const BaselineKey& key) { return map_[key]; }

 private:
  struct Hasher {
    size_t operator()(const BaselineKey& key) const noexcept {
      return key.Hash();
    }
  };
  std::unordered_map<BaselineKey, Node*, Hasher> map_;
};

// As in earlier V8: linear probing, from 8 slots.
template <typename Node>
class OpenChildren {
 public:
  Node*& operator[](const BaselineKey& key) {
    if (5 * (used_ + 1) > 4 * slots_.size()) {
      const std::vector<Node*> old = std::exchange(
          slots_, std::vector<Node*>(std::max<size_t>(8, 2 * slots_.size())));
      for (Node* node : old) {
        if (node != nullptr) Probe(node->key) = node;
      }
    }
    Node*& slot = Probe(key);
    used_ += slot == nullptr;
    return slot;
  }

 private:
  Node*& Probe(const BaselineKey& key) {
    size_t at = key.Hash() & (slots_.size() - 1);
    while (slots_[at] != nullptr && slots_[at]->key != key) {
      at = (at + 1) & (slots_.size() - 1);
    }
    return slots_[at];
  }

  std::vector<Node*> slots_;
  size_t used_ = 0;
};

template <template <typename> class Children>
class BaselineTree {
 public:
  BaselineTree() { nodes_.push_back(std::make_unique<Node>()); }

  void Add(const BaselineCodeMap& code, std::span<const uintptr_t> stack,
           int64_t weight_ns) {
    Node* node = nodes_.front().get();
    for (auto address = stack.rbegin(); address != stack.rend(); ++address) {
      const BaselineKey key = code.Find(*address);
      Node*& child = node->children[key];
      if (child == nullptr) {
        child = nodes_.emplace_back(new Node{key, node}).get();
        node->child_list.push_back(child);
      }
      node = child;
    }
    ++node->ticks;
    node->weight_ns += weight_ns;
  }

  size_t size() const { return nodes_.size(); }

 private:
  struct Node {
    BaselineKey key;
    Node* parent = nullptr;
    uint32_t ticks = 0;
    int64_t weight_ns = 0;
    Children<Node> children;
    std::vector<Node*> child_list;
  };

  std::deque<std::unique_ptr<Node>> nodes_;
};

}  // namespace tickwell::bench
