#pragma once

namespace tickwell::preload {

// Loads the adapter of each language runtime that this process holds.
void AttachToRuntimes();

}  // namespace tickwell::preload
