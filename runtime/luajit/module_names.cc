#include <deque>
#include <vector>

#include "runtime/luajit/names.h"

namespace tickwell::luajit {
namespace {

// Larger tables hold data. Each value looked at costs a system call or two.
constexpr uint32_t kMaxTableNodes = 8192;
constexpr size_t kMaxFieldsSearched = 4'000;
constexpr int kMaxNameParts = 3;

struct Scope {
  Address table;
  std::string prefix;
  int name_parts;
};

std::vector<TableNode> FieldsOf(Address address) {
  Table table;
  if (!lua::Memory().ReadObject(address, table) ||
      table.last_node >= kMaxTableNodes) {
    return {};
  }
  auto fields = lua::CopyArray<TableNode>(table.nodes, table.last_node + 1);
  std::erase_if(fields, [](const TableNode& field) {
    return field.key.As<String>() == 0 ||
           (field.value.As<Table>() == 0 && field.value.As<Function>() == 0);
  });
  return fields;
}

std::string KeyOf(const TableNode& field) {
  return TextOfString(field.key.As<String>());
}

bool Runs(Value value, Address target) {
  const Address address = value.As<Function>();
  Function function;
  if (address == 0 || !lua::Memory().ReadObject(address, function))
    return false;
  if (function.kind > Function::kC && function.kind == target) return true;
  Address own_target = function.code - sizeof(Prototype);
  return (function.kind == Function::kLua ||
          lua::Memory().Read(address + sizeof(Function), own_target)) &&
         own_target == target;
}

// The registry has package.loaded, and metatables under their types' names.
std::deque<Scope> OutermostScopes(Address registry) {
  std::deque<Scope> scopes;
  for (const TableNode& field : FieldsOf(registry)) {
    const std::string key = KeyOf(field);
    if (key == "_LOADED") {
      scopes.push_front({field.value.As<Table>(), "", 1});
    } else if (!key.starts_with('_')) {
      scopes.push_back({field.value.As<Table>(), key + ":", 2});
    }
  }
  return scopes;
}

}  // namespace

std::string NameFromLoadedModules(const Memory& memory, Address target,
                                  Address globals) {
  Value registry;
  if (!memory.Read(globals + memory.dialect().registry(), registry)) return {};
  std::deque<Scope> scopes = OutermostScopes(registry.As<Table>());
  // Breadth first, so that the shortest name wins.
  for (size_t searched = 0; !scopes.empty() && searched < kMaxFieldsSearched;
       scopes.pop_front()) {
    const Scope& scope = scopes.front();
    for (const TableNode& field : FieldsOf(scope.table)) {
      ++searched;
      if (Runs(field.value, target)) return scope.prefix + KeyOf(field);
      const Address table = field.value.As<Table>();
      if (table == 0 || table == scope.table ||
          scope.name_parts == kMaxNameParts) {
        continue;
      }
      const std::string key = KeyOf(field);
      const bool is_silent = key == "_G" || key == "__index";
      scopes.push_back({table, scope.prefix + (is_silent ? "" : key + "."),
                        scope.name_parts + 1});
    }
  }
  return {};
}

}  // namespace tickwell::luajit
