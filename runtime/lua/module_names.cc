#include "runtime/lua/module_names.h"

#include <algorithm>
#include <vector>

#include "runtime/lua/calls.h"
#include "runtime/lua/heap.h"

namespace tickwell::lua {
namespace {

constexpr size_t kMaxValuesSearched = 4'000;
constexpr int kMaxTableDepth = 3;

class ModuleSearch {
 public:
  ModuleSearch(const Heap& heap, Address target, bool has_redis_flag)
      : memory_(heap), target_(target), has_redis_flag_(has_redis_flag) {}

  std::string Run(Address registry) {
    const std::vector<Field> entries = NamedFields(registry);
    for (const Field& entry : entries) {
      if (memory_.CopyString(entry.key) == "_LOADED")
        AddModules(entry.value.pointer);
    }
    // Metatables of userdata are kept in the registry under their type's name.
    for (const Field& entry : entries) {
      const std::string name = memory_.CopyString(entry.key);
      if (entry.value.tag == Tag::kTable && !name.starts_with('_')) {
        AddTable(entry.value.pointer, name + ":", 1);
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

  std::vector<Field> NamedFields(Address table) const {
    return memory_.NamedFields(table, has_redis_flag_);
  }

  void AddModules(Address loaded) {
    Address globals = 0;
    for (const Field& module : NamedFields(loaded)) {
      const std::string name = memory_.CopyString(module.key);
      if (module.value.tag != Tag::kTable) {
        if (Matches(module.value)) name_ = name;
      } else if (name == "_G") {
        globals = module.value.pointer;
      } else {
        AddTable(module.value.pointer, name + ".", 1);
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
    for (const Field& field : NamedFields(place.table)) {
      if (field.value.tag == Tag::kTable && ++searched_ < kMaxValuesSearched) {
        const std::string key = memory_.CopyString(field.key);
        AddTable(field.value.pointer,
                 key == "__index" ? place.prefix : place.prefix + key + ".",
                 place.depth + 1);
      } else if (Matches(field.value)) {
        name_ = place.prefix + memory_.CopyString(field.key);
        return;
      }
    }
  }

  void SearchUpvalues(Address address) {
    Prototype prototype;
    if (searched_ >= kMaxValuesSearched ||
        !memory_.ReadPrototype(memory_.TargetOf({address, Tag::kLuaClosure}),
                               prototype))
      return;
    const auto upvalues = CopyArray<Address>(memory_.UpvaluesOf(address),
                                             memory_.UpvalueCountOf(address));
    for (uint32_t i = 0; i < upvalues.size() && name_.empty(); ++i) {
      Address place = 0;
      Value value;
      ++searched_;
      if (memory_.Read(upvalues[i] + memory_.dialect().upvalue_pointer,
                       place) &&
          memory_.ReadValue(place, value) && Matches(value)) {
        name_ = memory_.UpvalueName(prototype, i);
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
    return memory_.TargetOf(value) == target_;
  }

  const Heap& memory_;
  const Address target_;
  const bool has_redis_flag_;
  std::string name_;
  std::vector<Place> tables_;
  std::vector<Address> closures_;
  size_t searched_ = 0;
};

}  // namespace

std::string NameFromModules(const Heap& heap, Address target, Address globals) {
  Value registry;
  if (!heap.ReadValue(globals + heap.dialect().globals_registry, registry) ||
      registry.tag != Tag::kTable)
    return {};
  const bool has_redis_flag = heap.dialect().is_ancient() &&
                              heap.NamedFields(registry.pointer, false).empty();
  return ModuleSearch(heap, target, has_redis_flag).Run(registry.pointer);
}

}  // namespace tickwell::lua
