#include "runtime/lua/bytecode_names.h"

#include <algorithm>
#include <vector>

#include "runtime/lua/heap.h"

namespace tickwell::lua {
namespace {

constexpr size_t kMaxPrototypesSearched = 4096;

enum class Operation : uint8_t {
  kMove = 0,
  kGetUpvalue = 9,
  kSetUpvalue = 10,
  kGetUpvalueField = 11,
  kGetField = 14,
  kSetUpvalueField = 15,
  kSetField = 18,
  kClosure = 79,
};

struct Instruction {
  uint32_t bits;

  Operation operation() const { return static_cast<Operation>(bits & 0x7f); }
  uint32_t a() const { return bits >> 7 & 0xff; }
  bool c_is_constant() const { return (bits >> 15 & 1) != 0; }
  uint32_t b() const { return bits >> 16 & 0xff; }
  uint32_t c() const { return bits >> 24; }
  uint32_t bx() const { return bits >> 15; }
};

std::string Qualify(const std::string& table, char separator,
                    const std::string& key) {
  if (key.empty() || table.empty() || table == "_ENV") return key;
  return table + separator + key;
}

class Bytecode {
 public:
  explicit Bytecode(const Prototype& prototype)
      : prototype_(prototype),
        code_(CopyArray<Instruction>(prototype.code, prototype.code_count)),
        locals_(CopyArray<LocalVariable>(prototype.locals,
                                         prototype.local_count)) {}

  std::string NameOfChild(uint32_t child, bool is_method) const {
    for (uint32_t pc = 0; pc + 1 < code_.size(); ++pc) {
      if (code_[pc].operation() == Operation::kClosure &&
          code_[pc].bx() == child) {
        return NameOfClosure(pc, is_method ? ':' : '.');
      }
    }
    return {};
  }

 private:
  std::string NameOfClosure(uint32_t pc, char separator) const {
    const uint32_t closure = code_[pc].a();
    // In `local a, b = function...`, the names start after the last value.
    uint32_t after = pc + 1;
    while (after + 1 < code_.size() &&
           code_[after].operation() == Operation::kClosure) {
      ++after;
    }
    if (std::string local = LocalName(closure, after); !local.empty())
      return local;
    const Instruction next = code_[pc + 1];
    const bool stores_it = !next.c_is_constant() && next.c() == closure;
    switch (next.operation()) {
      case Operation::kMove:
        return next.b() == closure ? LocalName(next.a(), pc + 1) : "";
      case Operation::kSetUpvalue:
        return next.a() == closure ? UpvalueName(prototype_, next.b()) : "";
      case Operation::kSetUpvalueField:
        return stores_it ? Qualify(UpvalueName(prototype_, next.a()), separator,
                                   Constant(next.b()))
                         : "";
      case Operation::kSetField:
        return stores_it ? Qualify(TableName(next.a(), pc), separator,
                                   Constant(next.b()))
                         : "";
      default:
        return {};
    }
  }

  // Follows the field reads that end just before `pc` back to a variable.
  std::string TableName(uint32_t reg, uint32_t pc) const {
    std::string path;
    const auto within = [&path](const std::string& table) {
      return path.empty() ? table : Qualify(table, '.', path);
    };
    while (true) {
      if (const std::string local = LocalName(reg, pc); !local.empty()) {
        return within(local);
      }
      if (pc == 0 || code_[--pc].a() != reg) return path;
      const Instruction load = code_[pc];
      if (load.operation() == Operation::kGetUpvalue) {
        return within(UpvalueName(prototype_, load.b()));
      }
      if (load.operation() == Operation::kGetUpvalueField) {
        path = within(Constant(load.c()));
        return within(UpvalueName(prototype_, load.b()));
      }
      if (load.operation() != Operation::kGetField) return path;
      path = within(Constant(load.c()));
      reg = load.b();
    }
  }

  // Live locals occupy the registers in order.
  std::string LocalName(uint32_t reg, uint32_t pc) const {
    for (const LocalVariable& local : locals_) {
      if (local.start_pc <= pc && pc < local.end_pc && reg-- == 0) {
        const std::string name = CopyString(local.name);
        return name.starts_with('(') ? "" : name;  // Such as "(for state)".
      }
    }
    return {};
  }

  std::string Constant(uint32_t index) const {
    Value value;
    if (index >= prototype_.constant_count ||
        !Memory().Read(prototype_.constants + index * sizeof(Value), value) ||
        value.tag != Tag::kShortString) {
      return {};
    }
    return CopyString(value.pointer);
  }

  Prototype prototype_;
  std::vector<Instruction> code_;
  std::vector<LocalVariable> locals_;
};

bool IsMethod(const Prototype& prototype) {
  LocalVariable first;
  return prototype.parameter_count != 0 && prototype.local_count != 0 &&
         Memory().Read(prototype.locals, first) &&
         CopyString(first.name) == "self";
}

}  // namespace

std::string NameFromBytecode(Address address,
                             std::span<const Address> candidates) {
  Prototype wanted;
  if (!Memory().ReadObject(address, wanted)) return {};
  std::vector<Address> queue(candidates.begin(), candidates.end());
  for (size_t i = 0; i < std::min(queue.size(), kMaxPrototypesSearched); ++i) {
    Prototype outer;
    if (queue[i] == 0 || !Memory().ReadObject(queue[i], outer) ||
        (outer.first_line != 0 && (outer.first_line > wanted.first_line ||
                                   outer.last_line < wanted.last_line))) {
      continue;
    }
    const auto children = CopyArray<Address>(outer.children, outer.child_count);
    const auto child = std::find(children.begin(), children.end(), address);
    if (child != children.end()) {
      return Bytecode(outer).NameOfChild(child - children.begin(),
                                         IsMethod(wanted));
    }
    queue.insert(queue.end(), children.begin(), children.end());
  }
  return {};
}

}  // namespace tickwell::lua
