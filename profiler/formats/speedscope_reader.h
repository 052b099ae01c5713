#pragma once

#include "profiler/formats/json.h"
#include "profiler/model/profile.h"

namespace tickwell {

// Reads each sampled or evented profile as a thread. To be called by
// DecodeJson.
Profile ReadSpeedscope(Json root);

}  // namespace tickwell
