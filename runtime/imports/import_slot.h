// Redirects one module's calls of a library function, by way of its global
// offset table. All other code keeps calling the real one.

#pragma once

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

}  // namespace tickwell
