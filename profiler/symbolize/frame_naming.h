// Names a profile's native frames by whatever can read their binaries.
#pragma once

#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "profiler/base/result.h"
#include "profiler/model/profile.h"
#include "profiler/symbolize/address_namer.h"

namespace tickwell {

using OpenNamer = absl::FunctionRef<Result<std::unique_ptr<AddressNamer>>(
    const std::string& path, const std::string& build_id)>;

enum class Naming {
  kFinal,
  // Modules still need symbols, so that a later reader can add lines and
  // inlined frames. What is missing is left for it to say.
  kProvisional,
};

// See NameNativeFrames.
Profile NameFramesWith(Profile profile, OpenNamer open, Naming naming);

}  // namespace tickwell
