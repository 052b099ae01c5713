#pragma once

namespace tickwell::preload {

// Loads the adapter of each language runtime that this process holds.
// Returns whether any will report its allocations.
bool AttachToRuntimes(bool wants_allocations);

}  // namespace tickwell::preload
