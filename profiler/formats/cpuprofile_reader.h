#pragma once

#include "profiler/formats/json.h"
#include "profiler/model/profile.h"

namespace tickwell {

// Reads V8's format, old or new. To be called by DecodeJson.
Profile ReadCpuprofile(Json root);

}  // namespace tickwell
