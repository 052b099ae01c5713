#pragma once

#include "profiler/formats/json.h"

namespace tickwell {

// Reads the CPU profiles that V8 has put among a trace's `events`, each as a
// thread. To be called by DecodeJson.
Profile ReadChromeTrace(Json events);

}  // namespace tickwell
