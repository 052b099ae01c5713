// Names native frames from inside the host, by the symbol tables alone.
#pragma once

#include "profiler/symbolize/frame_naming.h"

namespace tickwell::api {

// Reads files, so the caller must hold no lock.
Profile NameOwnFrames(Profile profile, Naming naming);

}  // namespace tickwell::api
