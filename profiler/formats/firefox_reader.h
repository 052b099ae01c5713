#pragma once

#include "profiler/formats/json.h"
#include "profiler/model/profile.h"

namespace tickwell {

// Reads the processed format. To be called by DecodeJson.
Profile ReadFirefox(Json root);

}  // namespace tickwell
