// Redirects one module's calls of a library function, by way of its global
// offset table. All other code keeps calling the real one.

#pragma once

#include <initializer_list>

namespace tickwell {

struct ImportSlot {
  void** place = nullptr;  // Null if there is no such import.
  void* original = nullptr;
  bool is_read_only = false;
};

// The slot for `name` in the module that holds `address`.
ImportSlot FindImport(const void* address, const char* name);

// Returns false if there is no slot, or it cannot be written.
bool WriteSlot(const ImportSlot& slot, void* value);

// Points each of `names` that the module imports at `ours`, and returns whether
// there was one. A function's name differs with the module's compiler options.
template <typename Function>
bool Divert(const void* address, std::initializer_list<const char*> names,
            Function* ours) {
  bool is_diverted = false;
  for (const char* name : names) {
    is_diverted |=
        WriteSlot(FindImport(address, name), reinterpret_cast<void*>(ours));
  }
  return is_diverted;
}

}  // namespace tickwell
