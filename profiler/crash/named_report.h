// Puts names to the native frames of a crash report. This part runs in the
// `tickwell` process, never in a host.

#pragma once

#include <functional>
#include <string_view>

#include "profiler/symbolize/symbolizer.h"

namespace tickwell::crash {

// Gives `emit` each line of `report`, without its ending. A frame with a module
// and an offset becomes "#N function (file:line)", after one such line for each
// call inlined there; whatever a log put before the '#' stays. The last lines
// say which binaries could not be read. Returns the number of such frames.
size_t NameFrames(std::string_view report, const SymbolizerOptions& options,
                  const std::function<void(std::string_view line)>& emit);

}  // namespace tickwell::crash
