#pragma once

#include "profiler/formats/json.h"

namespace tickwell {

// It has the same "head" as an old CPU profile.
bool IsHeapprofile(Json root);

// Reads V8's sampling heap profile. To be called by DecodeJson.
Profile ReadHeapprofile(Json root);

}  // namespace tickwell
