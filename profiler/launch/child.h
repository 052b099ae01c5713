// Runs a command as if the user had run it directly.

#pragma once

#include <functional>
#include <string>
#include <vector>

#include "profiler/launch/executable.h"

namespace tickwell {

// Returns its exit code, or 128 + N if signal N ended it. It inherits streams,
// descriptors and signal settings, and gets the signals that are sent to us;
// those stay blocked afterwards, so that a second Ctrl-C cannot lose the
// profile. `prepare` runs in the child, before exec, and `meanwhile` here,
// ten times a second, if it is given.
tl::expected<int, NotRunnable> RunChild(const std::string& path,
                                        const std::vector<std::string>& words,
                                        const std::function<void()>& prepare,
                                        const std::function<void()>& meanwhile);

}  // namespace tickwell
