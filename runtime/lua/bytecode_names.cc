#include "runtime/lua/bytecode_names.h"

#include <algorithm>
#include <vector>

#include "runtime/lua/heap.h"

namespace tickwell::lua {
namespace {

constexpr size_t kMaxPrototypesSearched = 4096;

// Numbered as from 5.4.
enum class Operation : uint8_t {
  kMove = 0,
  kGetUpvalue = 9,
  kSetUpvalue = 10,
  kGetUpvalueField = 11,
  kGetField = 14,
  kSetUpvalueField = 15,
  kSetField = 18,
  kClosure = 79,
  kOther = UINT8_MAX,
};

// In place of a register or an upvalue.
constexpr uint32_t kNowhere = UINT32_MAX;

// A field's key is a constant's number. A closure's function is `b`.
struct Instruction {
  Operation operation;
  uint32_t a, b, c;
};

Instruction DecodeModern(uint32_t bits) {
  const auto operation = static_cast<Operation>(bits & 0x7f);
  const bool c_is_constant = (bits >> 15 & 1) != 0;
  const bool stores = operation == Operation::kSetField ||
                      operation == Operation::kSetUpvalueField;
  return {operation, bits >> 7 & 0xff,
          operation == Operation::kClosure ? bits >> 15 : bits >> 16 & 0xff,
          stores && c_is_constant ? kNowhere : bits >> 24};
}

Instruction DecodeOld(uint32_t bits, bool is_ancient) {
  using enum Operation;
  constexpr Operation kFrom4[][7] = {
      {kOther, kGetUpvalue, kGetUpvalueField, kGetField, kSetUpvalueField,
       kSetUpvalue, kSetField},
      {kGetUpvalue, kGetUpvalueField, kGetField, kSetUpvalueField, kSetUpvalue,
       kSetField, kOther}};
  const uint32_t opcode = bits & 0x3f;
  const uint32_t a = bits >> 6 & 0xff;
  const uint32_t b = bits >> 23;
  const uint32_t c = bits >> 14 & 0x1ff;
  const auto key = [](uint32_t operand) {
    return operand >= 256 ? operand - 256 : kNowhere;
  };
  if (opcode == (is_ancient ? 36 : 44)) return {kClosure, a, bits >> 14};
  const Operation operation = opcode == 0      ? kMove
                              : opcode - 4 < 7 ? kFrom4[is_ancient][opcode - 4]
                                               : kOther;
  // 5.1's globals are in no upvalue.
  if (is_ancient && operation == kGetUpvalueField)
    return {operation, a, kNowhere, bits >> 14};
  if (is_ancient && operation == kSetUpvalueField)
    return {operation, kNowhere, bits >> 14, a};
  if (operation == kGetField || operation == kGetUpvalueField)
    return {operation, a, b, key(c)};
  if (operation == kSetField || operation == kSetUpvalueField)
    return {operation, a, key(b), c};
  return {operation, a, b, c};
}

std::string Qualify(const std::string& table, char separator,
                    const std::string& key) {
  if (key.empty() || table.empty() || table == "_ENV") return key;
  return table + separator + key;
}

class Bytecode {
 public:
  Bytecode(const Heap& heap, const Prototype& prototype)
      : heap_(heap),
        prototype_(prototype),
        code_(CopyArray<uint32_t>(prototype.code, prototype.code_count)),
        locals_(CopyArray<LocalVariable>(prototype.locals,
                                         prototype.local_count)) {}

  std::string NameOfChild(uint32_t child, bool is_method,
                          uint32_t upvalue_count) const {
    for (uint32_t pc = 0; pc + 1 < code_.size(); ++pc) {
      if (At(pc).operation == Operation::kClosure && At(pc).b == child) {
        // 5.1 has a word for each upvalue after it.
        return NameOfClosure(
            pc, pc + 1 + (heap_.dialect().is_ancient() ? upvalue_count : 0),
            is_method ? ':' : '.');
      }
    }
    return {};
  }

 private:
  Instruction At(uint32_t pc) const {
    if (pc >= code_.size()) return {Operation::kOther, kNowhere};
    const Dialect& dialect = heap_.dialect();
    return dialect.is_old() ? DecodeOld(code_[pc], dialect.is_ancient())
                            : DecodeModern(code_[pc]);
  }

  std::string NameOfClosure(uint32_t pc, uint32_t next_pc,
                            char separator) const {
    const uint32_t closure = At(pc).a;
    // In `local a, b = function...`, the names start after the last value.
    uint32_t after = next_pc;
    while (after + 1 < code_.size() &&
           At(after).operation == Operation::kClosure) {
      ++after;
    }
    if (std::string local = LocalName(closure, after); !local.empty())
      return local;
    const Instruction next = At(next_pc);
    const bool stores_it = next.c == closure;
    switch (next.operation) {
      case Operation::kMove:
        return next.b == closure ? LocalName(next.a, next_pc) : "";
      case Operation::kSetUpvalue:
        return next.a == closure ? heap_.UpvalueName(prototype_, next.b) : "";
      case Operation::kSetUpvalueField:
        return stores_it ? Qualify(heap_.UpvalueName(prototype_, next.a),
                                   separator, Constant(next.b))
                         : "";
      case Operation::kSetField:
        return stores_it
                   ? Qualify(TableName(next.a, pc), separator, Constant(next.b))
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
      if (pc == 0 || At(--pc).a != reg) return path;
      const Instruction load = At(pc);
      if (load.operation == Operation::kGetUpvalue) {
        return within(heap_.UpvalueName(prototype_, load.b));
      }
      if (load.operation == Operation::kGetUpvalueField) {
        path = within(Constant(load.c));
        return within(heap_.UpvalueName(prototype_, load.b));
      }
      if (load.operation != Operation::kGetField) return path;
      path = within(Constant(load.c));
      reg = load.b;
    }
  }

  // Live locals occupy the registers in order.
  std::string LocalName(uint32_t reg, uint32_t pc) const {
    for (const LocalVariable& local : locals_) {
      if (local.start_pc <= pc && pc < local.end_pc && reg-- == 0) {
        const std::string name = heap_.CopyString(local.name);
        return name.starts_with('(') ? "" : name;  // Such as "(for state)".
      }
    }
    return {};
  }

  std::string Constant(uint32_t index) const {
    Value value;
    if (index >= prototype_.constant_count ||
        !heap_.ReadValue(prototype_.constants + index * sizeof(Value), value) ||
        value.tag != Tag::kShortString) {
      return {};
    }
    return heap_.CopyString(value.pointer);
  }

  const Heap& heap_;
  Prototype prototype_;
  std::vector<uint32_t> code_;
  std::vector<LocalVariable> locals_;
};

bool IsMethod(const Heap& heap, const Prototype& prototype) {
  LocalVariable first;
  return prototype.parameter_count != 0 && prototype.local_count != 0 &&
         heap.Read(prototype.locals, first) &&
         heap.CopyString(first.name) == "self";
}

}  // namespace

std::string NameFromBytecode(const Heap& heap, Address address,
                             std::span<const Address> candidates) {
  Prototype wanted;
  if (!heap.ReadPrototype(address, wanted)) return {};
  std::vector<Address> queue(candidates.begin(), candidates.end());
  for (size_t i = 0; i < std::min(queue.size(), kMaxPrototypesSearched); ++i) {
    Prototype outer;
    if (queue[i] == 0 || !heap.ReadPrototype(queue[i], outer) ||
        (outer.first_line != 0 && (outer.first_line > wanted.first_line ||
                                   outer.last_line < wanted.last_line))) {
      continue;
    }
    const auto children = CopyArray<Address>(outer.children, outer.child_count);
    const auto child = std::find(children.begin(), children.end(), address);
    if (child != children.end()) {
      return Bytecode(heap, outer)
          .NameOfChild(child - children.begin(), IsMethod(heap, wanted),
                       wanted.upvalue_count);
    }
    queue.insert(queue.end(), children.begin(), children.end());
  }
  return {};
}

}  // namespace tickwell::lua
