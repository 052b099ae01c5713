#include "runtime/lua/module_names.h"

#include <algorithm>
#include <vector>

#include "runtime/lua/calls.h"
#include "runtime/lua/heap.h"

namespace tickwell::lua {
namespace {

// Larger tables hold data. Each value looked at costs a system call or two.
constexpr int kLargestTableLog2 = 13;
constexpr size_t kMaxValuesSearched = 4'000;
constexpr int kMaxTableDepth = 3;

std::vector<TableNode> NamedFields(Address address) {
  Table table;
  if (!Memory().ReadObject(address, table) ||
      table.log2_node_count > kLargestTableLog2) {
    return {};
  }
  auto nodes = CopyArray<TableNode>(table.nodes, 1U << table.log2_node_count);
  std::erase_if(nodes, [](const TableNode& node) {
    return node.key_tag != Tag::kShortString;
  });
  return nodes;
}

class ModuleSearch {
 public:
  explicit ModuleSearch(Address target) : target_(target) {}

  std::string Run(Address registry) {
    const std::vector<TableNode> entries = NamedFields(registry);
    for (const TableNode& entry : entries) {
      if (CopyString(entry.key) == "_LOADED") AddModules(entry.value);
    }
    // Metatables of userdata are kept in the registry under their type's name.
    for (const TableNode& entry : entries) {
      const std::string name = CopyString(entry.key);
      if (entry.value_tag == Tag::kTable && !name.starts_with('_')) {
        AddTable(entry.value, name + ":", 1);
      }
    }
    // Breadth first, so that the shortest path wins.
    for (size_t i = 0; i < tables_.size() && name_.empty(); ++i) {
      SearchTable(Place(tables_[i]));
    }
    for (size_t i = 0; i < closures_.size() && name_.empty(); ++i) {
      SearchUpvalues(closures_[i]);
    }
    return name_;
  }

 private:
  struct Place {
    Address table;
    std::string prefix;
    int depth;
  };

  void AddModules(Address loaded) {
    Address globals = 0;
    for (const TableNode& module : NamedFields(loaded)) {
      const std::string name = CopyString(module.key);
      if (module.value_tag != Tag::kTable) {
        if (Matches({module.value, module.value_tag})) name_ = name;
      } else if (name == "_G") {
        globals = module.value;
      } else {
        AddTable(module.value, name + ".", 1);
      }
    }
    AddTable(globals, "", 1);
  }

  void AddTable(Address table, std::string prefix, int depth) {
    const bool is_known =
        std::any_of(tables_.begin(), tables_.end(),
                    [&](const Place& place) { return place.table == table; });
    if (!is_known && depth <= kMaxTableDepth) {
      tables_.push_back({table, std::move(prefix), depth});
    }
  }

  void SearchTable(const Place& place) {
    if (searched_ >= kMaxValuesSearched) return;
    for (const TableNode& field : NamedFields(place.table)) {
      if (field.value_tag == Tag::kTable && ++searched_ < kMaxValuesSearched) {
        const std::string key = CopyString(field.key);
        AddTable(field.value,
                 key == "__index" ? place.prefix : place.prefix + key + ".",
                 place.depth + 1);
      } else if (Matches({field.value, field.value_tag})) {
        name_ = place.prefix + CopyString(field.key);
        return;
      }
    }
  }

  void SearchUpvalues(Address address) {
    Closure closure;
    Prototype prototype;
    if (searched_ >= kMaxValuesSearched || !memory_.Read(address, closure) ||
        !memory_.ReadObject(closure.target, prototype)) {
      return;
    }
    const auto upvalues = CopyArray<Address>(address + Closure::kUpvaluesOffset,
                                             closure.upvalue_count);
    for (uint32_t i = 0; i < upvalues.size() && name_.empty(); ++i) {
      Address place = 0;
      Value value;
      ++searched_;
      if (memory_.Read(upvalues[i] + Upvalue::kValuePointerOffset, place) &&
          memory_.Read(place, value) && Matches(value)) {
        name_ = UpvalueName(prototype, i);
      }
    }
  }

  bool Matches(const Value& value) {
    if (value.tag == Tag::kLuaClosure) {
      if (std::count(closures_.begin(), closures_.end(), value.pointer) != 0) {
        return false;
      }
      closures_.push_back(value.pointer);
      ++searched_;
    }
    return TargetOf(memory_, value) == target_;
  }

  const Memory memory_;
  const Address target_;
  std::string name_;
  std::vector<Place> tables_;
  std::vector<Address> closures_;
  size_t searched_ = 0;
};

}  // namespace

std::string NameFromModules(Address target, Address globals_address) {
  Globals globals;
  if (!Memory().Read(globals_address, globals) ||
      globals.registry.tag != Tag::kTable) {
    return {};
  }
  return ModuleSearch(target).Run(globals.registry.pointer);
}

}  // namespace tickwell::lua
