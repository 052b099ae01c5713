// Heap reads any version's objects into the forms of layout.h. What has been
// freed meanwhile comes back empty or wrong, but never faults.

#pragma once

#include <string>

#include "runtime/lua/dialect.h"
#include "runtime/lua/layout.h"

namespace tickwell::lua {

class Heap : public Memory {
 public:
  explicit Heap(const Dialect& dialect, tw_walk* walk = nullptr,
                Range readable = {})
      : Memory(walk, readable), dialect_(dialect) {}

  const Dialect& dialect() const { return dialect_; }

  // These are signal-safe.
  bool ReadState(Address address, State& state) const;
  bool ReadCall(Address address, const State& state, Call& call) const;
  bool ReadValue(Address address, Value& value) const;
  bool ReadPrototype(Address address, Prototype& prototype) const;
  bool ReadText(Address string, Text& text) const;
  // The Prototype or C function that `value` calls, or zero.
  Address TargetOf(const Value& value) const;
  uint8_t UpvalueCountOf(Address closure) const;
  Address UpvaluesOf(Address closure) const {
    return closure + dialect_.closure_target + sizeof(Address);
  }
  Address MainStateOf(Address globals) const;

  // These are not.
  std::string CopyString(Address address, size_t max_bytes = 256) const;
  std::string UpvalueName(const Prototype& prototype, uint32_t index) const;
  // Those whose keys are strings. `has_redis_flag`: Redis adds a field to 5.1's
  // tables.
  std::vector<Field> NamedFields(Address table, bool has_redis_flag) const;

 private:
  Tag ModernTag(Value value) const;

  const Dialect& dialect_;
};

}  // namespace tickwell::lua
